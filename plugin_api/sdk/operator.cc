#include "tenon/sdk/operator.h"

#include <map>

namespace tenon::sdk {
namespace {

// Filled while the library loads, and constant from then on.
std::map<std::string_view, Operator>& Registry() {
  static std::map<std::string_view, Operator> registry;
  return registry;
}

}  // namespace

std::optional<std::vector<int64_t>> Call::IntsFrom(size_t input, std::string_view attribute) const {
  if (Has(input)) return (*this)[input].Ints();
  if (const auto* list = node.Find<int64_t>(attribute)) return *list;
  return std::nullopt;
}

void Call::RequireSameTypes(size_t first) const {
  const ElementType type = (*this)[first].type;
  for (size_t i = first + 1; i < node.inputs.size(); ++i) {
    if (!Has(i)) continue;
    Require((*this)[i].type == type, "input ", i, " is ", TypeName((*this)[i].type), ", but input ",
            first, " is ", TypeName(type));
  }
}

const Operator* FindOperator(const Node& node) {
  const auto found = Registry().find(node.QualifiedOp());
  if (found == Registry().end()) return nullptr;
  const Operator& op = found->second;
  return node.version >= op.oldest_version && node.version <= kNewestOpset ? &op : nullptr;
}

OperatorFamily::OperatorFamily(std::initializer_list<Operator> operators) {
  for (const Operator& op : operators) Registry().emplace(op.op_type, op);
}

}  // namespace tenon::sdk
