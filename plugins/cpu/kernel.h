// The kernels that need vector loops or packed weights. Each file in ops/ registers one family.
#ifndef TENON_PLUGINS_CPU_KERNEL_H_
#define TENON_PLUGINS_CPU_KERNEL_H_

#include "plugins/cpu/planner.h"
#include "tenon/sdk/planning/kernel.h"

namespace tenon::cpu {

using sdk::kFloat32;

inline constexpr size_t kPackedInput = 1;

struct Packer {
  // How the kernel wants input kPackedInput arranged.
  Packing (*pack)(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) = nullptr;
  // What it would rather have if that input is constant. Not used with optimisation off.
  std::optional<WeightTransform> (*transform)(const Simd& simd, const sdk::Graph& graph,
                                              const sdk::Node& node) = nullptr;
};

using KernelFamily = sdk::KernelFamily<sdk::Kernel<Planner, Packer>>;

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_KERNEL_H_
