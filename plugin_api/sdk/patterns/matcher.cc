#include "tenon/sdk/patterns/matcher.h"

#include <algorithm>
#include <cmath>

#include "tenon/sdk/half.h"

namespace tenon::sdk {

const Node* Matcher::Producer(ValueId value) const {
  if (value == kNoValue) return nullptr;
  const NodeId id = stage_->wiring().producer[value];
  if (id == kNoNode || (*taken_)[id] || stage_->IsEvaluated(id)) return nullptr;
  const Node& node = stage_->graph().nodes[id];
  return node.outputs.size() == 1 ? &node : nullptr;
}

const Node* Matcher::Take(ValueId value, std::string_view op_type) {
  const Node* node = Producer(value);
  if (node == nullptr ||
      !(node->domain.empty() ? node->Is(op_type) : node->QualifiedOp() == op_type))
    return nullptr;
  nodes_.push_back(stage_->wiring().producer[value]);
  return node;
}

std::optional<std::pair<ValueId, float>> Matcher::TakeWithScalar(ValueId value,
                                                                 std::string_view op_type) {
  const Node* node = Producer(value);
  if (node == nullptr || !node->Is(op_type)) return std::nullopt;
  const bool commutes = op_type == "Add" || op_type == "Mul";
  for (size_t side = 0; side < (commutes ? 2 : 1); ++side) {
    const ValueId operand = node->inputs[side];
    const std::optional<float> scalar = Scalar(node->inputs[1 - side]);
    if (!scalar || Info(operand).shape != Info(value).shape) continue;
    Take(value, op_type);
    return {{operand, *scalar}};
  }
  return std::nullopt;
}

ValueId Matcher::TakeWithScalar(ValueId value, std::string_view op_type, float scalar) {
  // Exporters round constants such as the root of 2 differently in the last bit.
  constexpr float kLastBit = 1.2e-7F;
  Matcher attempt = *this;
  const auto found = attempt.TakeWithScalar(value, op_type);
  if (!found) return kNoValue;
  if (stage_->graph().values[value].type.element_type == TENON_FLOAT16)
    scalar = FromHalf(ToHalf(scalar));
  if (!(std::abs(found->second - scalar) <= kLastBit * std::abs(scalar))) return kNoValue;
  *this = attempt;
  return found->first;
}

std::optional<float> Matcher::Scalar(ValueId value) const {
  const TensorInfo& info = Info(value);
  if (info.type != TENON_FLOAT32 || !info.contents || info.count() != 1) return std::nullopt;
  return static_cast<float>(info.Doubles()[0]);
}

bool Matcher::Collects(ValueId value) const {
  return value != kNoValue &&
         std::find(nodes_.begin(), nodes_.end(), stage_->wiring().producer[value]) != nodes_.end();
}

bool Matcher::IsClosed(ValueId output) const {
  const Wiring& wiring = stage_->wiring();
  // Shape arithmetic has already read all that it needs.
  const auto is_inside = [&](NodeId user) {
    return stage_->IsEvaluated(user) ||
           std::find(nodes_.begin(), nodes_.end(), user) != nodes_.end();
  };
  return std::all_of(nodes_.begin(), nodes_.end(), [&](NodeId id) {
    const ValueId value = stage_->graph().nodes[id].outputs[0];
    const std::vector<NodeId>& users = wiring.users[value];
    return value == output ||
           (!wiring.is_output[value] && std::all_of(users.begin(), users.end(), is_inside));
  });
}

}  // namespace tenon::sdk
