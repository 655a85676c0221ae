// Which parts of a graph the accelerator can run.
#ifndef TENON_SAMPLES_ACCELERATOR_UNITS_H_
#define TENON_SAMPLES_ACCELERATOR_UNITS_H_

#include "tenon/sdk/patterns/quantized_unit.h"
#include "tenon/sdk/provider.h"

namespace simulated {

// One verdict per node: whole int8 units, and the conversions from and to float beside them.
std::vector<tenon::sdk::Verdict> JudgeNodes(const tenon::sdk::Context& context,
                                            const tenon::sdk::Graph& graph,
                                            const std::vector<bool>& is_offered);

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_UNITS_H_
