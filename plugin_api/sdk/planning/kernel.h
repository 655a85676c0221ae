// Registries of kernels. A provider's own come first, and the portable ones in kernels/ after them.
#ifndef TENON_SDK_PLANNING_KERNEL_H_
#define TENON_SDK_PLANNING_KERNEL_H_

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "tenon/sdk/planning/planner.h"
#include "tenon/sdk/provider.h"

namespace tenon::sdk {

inline constexpr TypeSet kFloat32 = SetOf(TENON_FLOAT32);
inline constexpr TypeSet kBool = SetOf(TENON_BOOL);

// `Packer` is whatever the provider needs to know to pack a node's weights.
template <class PlannerType, class Packer = std::monostate>
struct Kernel {
  std::string_view op_type;
  TypeSet types;
  // Adds the node's steps to a plan. The shape rule has passed, and some output has elements.
  void (*plan)(PlannerType& planner, const Node& node);
  // Bit i is set if input i must have one of `types`. The shape rule constrains the others.
  uint32_t typed_inputs = 1;
  // Why a node's attributes rule it out, or "".
  std::string (*objection)(const Node& node) = nullptr;
  Packer packer{};
  // Why its other operands or its results rule it out, or "".
  std::string (*type_objection)(const Graph& graph, const Node& node) = nullptr;

  // Whether it gives the shapes of its outputs as it runs, for an operator that the SDK lacks.
  bool sizes_late = false;

  // Why this type rules out input `index`, or "". An undefined type passes until the run.
  std::string TypeObjection(size_t index, ElementType type) const {
    const bool is_typed = index < 32 && ((typed_inputs >> index) & 1) != 0;
    if (!is_typed || type == TENON_UNDEFINED || Contains(types, type)) return "";
    std::vector<std::string_view> names;
    for (ElementType known = 0; known < 64; ++known) {
      if (Contains(types, known)) names.emplace_back(TypeName(known));
    }
    return StrCat("input ", index, " is ", TypeName(type), ", but the ", op_type, " kernel takes ",
                  Join(names));
  }
};

// Define one at namespace scope to register kernels.
template <class KernelType>
class KernelFamily {
 public:
  KernelFamily(std::initializer_list<KernelType> kernels) {
    for (const KernelType& kernel : kernels) Registry().emplace(kernel.op_type, kernel);
  }

  // Null if there is none.
  static const KernelType* Find(const Node& node) {
    const auto found = Registry().find(node.QualifiedOp());
    return found != Registry().end() ? &found->second : nullptr;
  }

  // Calls `visit` with the node's kernel from this registry, or else the portable one. False if
  // there is neither.
  template <class Visitor>
  static bool Visit(const Node& node, const Visitor& visit) {
    if (const KernelType* own = Find(node)) return visit(*own), true;
    const auto* portable = KernelFamily<Kernel<Planner>>::Find(node);
    return portable != nullptr && (visit(*portable), true);
  }

  // `widens` is as for the provider's Planner.
  static Verdict Claim(const Graph& graph, const Node& node, bool widens = false) {
    std::string objection = StrCat("no kernel for ", node.op_type);
    Visit(node, [&](const auto& kernel) { objection = ObjectionOf(kernel, graph, node, widens); });
    return objection.empty() ? Verdict::Accept() : Verdict::Decline(objection);
  }

 private:
  // Filled while the library loads, and constant from then on.
  static std::map<std::string_view, KernelType>& Registry() {
    static std::map<std::string_view, KernelType> registry;
    return registry;
  }

  static std::string ObjectionOf(const auto& kernel, const Graph& graph, const Node& node,
                                 bool widens) {
    if (FindOperator(node) == nullptr && !kernel.sizes_late)
      return StrCat("no kernel for ", node.op_type, " as of opset ", node.version);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoValue) continue;
      const Type& type = graph.values[node.inputs[i]].type;
      if (type.kind != TENON_KIND_TENSOR && type.kind != TENON_KIND_UNKNOWN)
        return StrCat("input ", i, " is ", type.Text(), ", not a tensor");
      std::string objection =
          kernel.TypeObjection(i, widens ? WideType(type.element_type) : type.element_type);
      if (!objection.empty()) return objection;
    }
    if (kernel.type_objection != nullptr) return kernel.type_objection(graph, node);
    return kernel.objection != nullptr ? kernel.objection(node) : "";
  }
};

using PortableKernels = KernelFamily<Kernel<Planner>>;

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_KERNEL_H_
