#ifndef TENON_SAMPLES_ACCELERATOR_SILICON_H_
#define TENON_SAMPLES_ACCELERATOR_SILICON_H_

#include <functional>

#include "program.h"

namespace simulated {

// What the chip does in one instruction, with int8 products and int32 sums. `find` gives the memory
// behind an operand.
void Execute(const Instruction& instruction, const std::function<void*(const Operand&)>& find);

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_SILICON_H_
