#include "plugins/cpu/kernel.h"

#include <map>

namespace tenon::cpu {
namespace {

// Filled while the library loads, and constant from then on.
std::map<std::string_view, Kernel>& Registry() {
  static std::map<std::string_view, Kernel> registry;
  return registry;
}

}  // namespace

std::string Kernel::TypeObjection(size_t index, sdk::ElementType type) const {
  const bool is_typed = index < 32 && ((typed_inputs >> index) & 1) != 0;
  if (!is_typed || type == TENON_UNDEFINED || sdk::Contains(types, type)) return "";
  std::vector<std::string_view> names;
  for (sdk::ElementType known = 0; known < 64; ++known) {
    if (sdk::Contains(types, known)) names.emplace_back(sdk::TypeName(known));
  }
  return sdk::StrCat("input ", index, " is ", sdk::TypeName(type), ", but the ", op_type,
                     " kernel takes ", sdk::Join(names));
}

const Kernel* FindKernel(const sdk::Node& node) {
  const auto found = Registry().find(node.op_type);
  return node.domain.empty() && found != Registry().end() ? &found->second : nullptr;
}

KernelFamily::KernelFamily(std::initializer_list<Kernel> kernels) {
  for (const Kernel& kernel : kernels) Registry().emplace(kernel.op_type, kernel);
}

}  // namespace tenon::cpu
