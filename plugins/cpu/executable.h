#ifndef TENON_PLUGINS_CPU_EXECUTABLE_H_
#define TENON_PLUGINS_CPU_EXECUTABLE_H_

#include <memory>

#include "plugins/cpu/plan.h"
#include "tenon/sdk/executable.h"
#include "tenon/sdk/weight_cache.h"

namespace tenon::cpu {

// Packs the weights now. Everything that depends on shapes waits for the first run with them.
std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context, const Machine& machine,
                                         const sdk::WeightCache& cache, sdk::Graph graph);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_EXECUTABLE_H_
