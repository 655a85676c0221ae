// The kernels on oneDNN's primitives. Each file in ops/ registers one family.
#ifndef TENON_PLUGINS_ONEDNN_KERNEL_H_
#define TENON_PLUGINS_ONEDNN_KERNEL_H_

#include "plugins/onednn/planner.h"
#include "tenon/sdk/planning/kernel.h"

namespace tenon::onednn {

using sdk::kFloat32;

// The layout in which a node's constant weights are kept, for all input shapes. Nothing to
// keep them as they are.
using ChooseLayout = std::optional<Reordering> (*)(const Machine& machine, const sdk::Graph& graph,
                                                   const sdk::Node& node);

using KernelFamily = sdk::KernelFamily<sdk::Kernel<Planner, ChooseLayout>>;

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_KERNEL_H_
