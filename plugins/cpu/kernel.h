// The registry of kernels. Each file in ops/ registers those of one family.

#ifndef TENON_PLUGINS_CPU_KERNEL_H_
#define TENON_PLUGINS_CPU_KERNEL_H_

#include <initializer_list>
#include <string>
#include <string_view>

#include "plugins/cpu/packing.h"
#include "plugins/cpu/planner.h"

namespace tenon::cpu {

inline constexpr sdk::TypeSet kFloat32 = sdk::SetOf(TENON_FLOAT32);
inline constexpr sdk::TypeSet kBool = sdk::SetOf(TENON_BOOL);
inline constexpr size_t kPackedInput = 1;

struct Kernel {
  std::string_view op_type;
  sdk::TypeSet types;

  // Adds the node's steps to a plan. The shape rule has passed, and some output has elements.
  void (*plan)(Planner& planner, const sdk::Node& node);

  // Bit i is set if input i must have one of `types`. The shape rule constrains the others.
  uint32_t typed_inputs = 1;

  // Why a node's attributes rule it out, or "".
  std::string (*objection)(const sdk::Node& node) = nullptr;

  // How the kernel wants input kPackedInput arranged.
  Packing (*pack)(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) = nullptr;

  // What it would rather have if that input is constant. Not used with optimisation off.
  std::optional<WeightTransform> (*transform)(const Simd& simd, const sdk::Graph& graph,
                                              const sdk::Node& node) = nullptr;

  // Why this type rules out input `index`, or "". An undefined type passes until the run.
  std::string TypeObjection(size_t index, sdk::ElementType type) const;
};

// Null if there is none.
const Kernel* FindKernel(const sdk::Node& node);

// Define one at namespace scope to register kernels.
struct KernelFamily {
  KernelFamily(std::initializer_list<Kernel> kernels);
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_KERNEL_H_
