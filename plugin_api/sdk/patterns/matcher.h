// What all patterns share: walking back from a value and collecting the nodes on the way.

#ifndef TENON_SDK_PATTERNS_MATCHER_H_
#define TENON_SDK_PATTERNS_MATCHER_H_

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tenon/sdk/stage.h"

namespace tenon::sdk {

// A cheap value: copy it to try an alternative, and assign the copy back if that matched.
class Matcher {
 public:
  // `values` come from stage.Specialize. Nodes flagged in `taken` belong to other matches.
  Matcher(const Stage& stage, std::span<const TensorInfo> values, const std::vector<bool>& taken)
      : stage_(&stage), values_(values), taken_(&taken) {}

  const std::vector<NodeId>& nodes() const { return nodes_; }
  const TensorInfo& Info(ValueId value) const { return values_[value]; }
  bool IsConstant(ValueId value) const {
    return static_cast<bool>(stage_->graph().values[value].constant);
  }
  Call CallOf(const Node& node) const { return {node, values_}; }

  // The free node that produces `value` as its only output, or null.
  const Node* Producer(ValueId value) const;

  // Collects and returns the producer of `value`, if it is this operator.
  const Node* Take(ValueId value, std::string_view op_type);

  // If `value` is `x OP scalar`, or `scalar OP x` for Add and Mul, and has the shape of x: collects
  // the node, and returns x and the scalar.
  std::optional<std::pair<ValueId, float>> TakeWithScalar(ValueId value, std::string_view op_type);

  // The same for one given scalar. Returns x, or kNoValue.
  ValueId TakeWithScalar(ValueId value, std::string_view op_type, float scalar);

  // The value of a float32 constant with one element.
  std::optional<float> Scalar(ValueId value) const;

  // Whether a collected node produces `value`, which therefore cannot be an operand of the match.
  bool Collects(ValueId value) const;

  // Whether nothing but the collected nodes needs their results, `output` aside. Only then may one
  // kernel replace them.
  bool IsClosed(ValueId output) const;

 private:
  const Stage* stage_;
  std::span<const TensorInfo> values_;
  const std::vector<bool>* taken_;
  std::vector<NodeId> nodes_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PATTERNS_MATCHER_H_
