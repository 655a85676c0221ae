#include "plugins/cpu/ops/ml/common.h"

#include <numbers>

#include "tenon/sdk/strings.h"

namespace tenon::cpu {
namespace {

// The inverse of the normal distribution, by Newton's method on its logarithm.
double Probit(double p) {
  if (std::isnan(p) || p <= 0 || p >= 1) return p == 0 ? -HUGE_VAL : p == 1 ? HUGE_VAL : NAN;
  if (p > 0.5) return -Probit(1 - p);
  double x = -std::sqrt(-2 * std::log(p));
  for (int i = 0; i < 8; ++i) {
    const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
    x -= std::log(below / p) * below * std::sqrt(2 * std::numbers::pi) * std::exp(x * x / 2);
  }
  return x;
}

}  // namespace

Column::Column(const Planner& planner, const sdk::Node& node,
               std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_first_of(node.attributes, names, {}, &sdk::Attribute::name);
  if (found == node.attributes.end()) return;
  const auto take = [&](sdk::ElementType given, const void* data, size_t count) {
    const Array array{type = given, {}, data};
    for (size_t i = 0; i < count; ++i)
      elements.emplace_back(array.Element(static_cast<int64_t>(i)));
  };
  if (const auto* ints = std::get_if<std::vector<int64_t>>(&found->values))
    take(TENON_INT64, ints->data(), ints->size());
  if (const auto* floats = std::get_if<std::vector<float>>(&found->values))
    take(TENON_FLOAT32, floats->data(), floats->size());
  if (const auto* texts = std::get_if<std::vector<std::string>>(&found->values))
    std::tie(type, elements) = std::pair{TENON_STRING, *texts};
  if (const auto* weights = std::get_if<std::vector<sdk::Weight>>(&found->values);
      weights != nullptr && !weights->empty()) {
    const sdk::Weight& weight = weights->front();
    const void* bytes = planner.constants().pinned().Find(weight);
    const size_t count = sdk::ElementCount(weight.shape());
    take(weight.type(),
         weight.type() == TENON_STRING ? sdk::UnpackStrings(bytes, count).data() : bytes, count);
  }
}

std::vector<double> Column::Doubles() const {
  std::string bytes;
  for (const std::string& element : elements) bytes += element;
  return elements.empty() ? std::vector<double>{} : Array{type, {size()}, bytes.data()}.Doubles();
}

std::vector<double> NumbersOf(const Planner& planner, const sdk::Node& node,
                              const std::string& name) {
  return Column(planner, node, {name, name + "_as_tensor"}).Doubles();
}

Features::Features(const Array& x) : values(x.Doubles()) {
  sdk::Require(x.rank() == 1 || x.rank() == 2, "the input has shape ", x.shape,
               ", expected [rows, features]");
  rows = x.rank() == 2 ? x.shape[0] : 1;
  width = x.shape.back();
}

int64_t IndexAmong(std::string_view name, std::initializer_list<std::string_view> choices) {
  const auto* const found = std::ranges::find(choices, name);
  sdk::Require(found != choices.end(), "'", name, "' is none of: ", sdk::Join(choices));
  return found - choices.begin();
}

// TreeEnsemble gives it by number, in this order.
Transform::Transform(const sdk::Node& node)
    : kind_(node.op_type == "TreeEnsemble"
                ? node.Int("post_transform", 0)
                : IndexAmong(node.String("post_transform", "NONE"),
                             {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"})) {}

void Transform::operator()(std::span<double> scores) const {
  if (IsNone() || scores.empty()) return;
  if (kind_ == 2 || kind_ == 4) {
    for (double& score : scores) score = kind_ == 2 ? 1 / (1 + std::exp(-score)) : Probit(score);
    return;
  }
  const double largest = std::ranges::max(scores);
  double total = 0;
  for (double& score : scores)
    total += score = kind_ == 3 && std::abs(score) <= 1e-7 ? 0 : std::exp(score - largest);
  for (double& score : scores) score /= total;
}

void ReturnClasses(const Eager& op, const Column& labels, std::span<const int64_t> winners,
                   std::span<const double> scores, int64_t width) {
  std::vector<std::string_view> chosen(winners.size());
  for (size_t i = 0; i < winners.size(); ++i) chosen[i] = labels.elements[winners[i]];
  op.ReturnElements(0, labels.type, {std::ssize(winners)}, chosen);
  op.Return(1, TENON_FLOAT32, {std::ssize(winners), width}, scores);
}

}  // namespace tenon::cpu
