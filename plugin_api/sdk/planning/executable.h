// Each stage of a subgraph is planned once per set of input shapes, and a run is that plan's steps
// over one arena.
#ifndef TENON_SDK_PLANNING_EXECUTABLE_H_
#define TENON_SDK_PLANNING_EXECUTABLE_H_

#include <functional>
#include <memory>

#include "tenon/sdk/device_memory.h"
#include "tenon/sdk/executable.h"
#include "tenon/sdk/host.h"
#include "tenon/sdk/planning/plan.h"
#include "tenon/sdk/stage.h"

namespace tenon::sdk {

// Any thread may call it. It owns whatever its plans point to.
using PlanMaker = std::function<Plan(std::span<const tenon_tensor> inputs)>;

// `prepare` packs a stage's weights now. The stage outlives the PlanMaker that it returns. With
// `memory`, the inputs and outputs of a frame may be on the device.
std::unique_ptr<Executable> CompileStages(const Context& context, const Host& host, Graph graph,
                                          const std::function<PlanMaker(const Stage&)>& prepare,
                                          DeviceMemory* memory = nullptr);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_EXECUTABLE_H_
