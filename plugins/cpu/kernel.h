// The kernels that need vector loops or packed weights. Each file in ops/ registers one family.
#ifndef TENON_PLUGINS_CPU_KERNEL_H_
#define TENON_PLUGINS_CPU_KERNEL_H_

#include "plugins/cpu/planner.h"
#include "tenon/sdk/planning/kernel.h"

namespace tenon::cpu {

using sdk::kFloat32;
using sdk::kIntegers;
using sdk::kNumbers;
using sdk::kReals;
using sdk::kWholeByteTypes;

inline constexpr size_t kPackedInput = 1;

struct Packer {
  // How the kernel wants input kPackedInput arranged.
  Packing (*pack)(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) = nullptr;
  // What it would rather have if that input is constant. Not used with optimisation off.
  std::optional<WeightTransform> (*transform)(const Simd& simd, const sdk::Graph& graph,
                                              const sdk::Node& node) = nullptr;
  // For weights that are no floats, in place of both.
  WeightForm (*form)(const Simd& simd, const sdk::Call& call) = nullptr;
  uint32_t form_inputs = 0;  // A mask of those that it is made of. It reads only their shapes.
  // Whether a node uses that form. Without this, all do.
  bool (*suits)(const sdk::Graph& graph, const sdk::Node& node) = nullptr;
};

// Plans a node as the SDK does. A kernel that takes more types than the portable one ends in this.
inline void PlanPortable(Planner& planner, const sdk::Node& node) {
  sdk::PortableKernels::Find(node)->plan(planner, node);
}

using KernelFamily = sdk::KernelFamily<sdk::Kernel<Planner, Packer>>;

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_KERNEL_H_
