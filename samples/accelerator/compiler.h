#ifndef TENON_SAMPLES_ACCELERATOR_COMPILER_H_
#define TENON_SAMPLES_ACCELERATOR_COMPILER_H_

#include <chrono>

#include "program.h"
#include "tenon/sdk/graph.h"

namespace simulated {

// Turns a graph of accepted nodes with fixed shapes into a program. It spends `effort` on each
// instruction, as a real compiler's search would.
std::string Compile(const tenon::sdk::Context& context, const tenon::sdk::Graph& graph,
                    const Chip& chip, std::chrono::milliseconds effort);

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_COMPILER_H_
