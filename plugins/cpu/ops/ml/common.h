// What the operators of ai.onnx.ml share.

#ifndef TENON_PLUGINS_CPU_OPS_ML_COMMON_H_
#define TENON_PLUGINS_CPU_OPS_ML_COMMON_H_

#include "plugins/cpu/eager.h"

namespace tenon::cpu {

// An attribute's elements, each as Array::Element gives it.
struct Column {
  // From the first of these attributes that the node has, as a list or as a tensor. It is empty if
  // there is none.
  Column(const Planner& planner, const sdk::Node& node,
         std::initializer_list<std::string_view> names);

  int64_t size() const { return std::ssize(elements); }
  std::vector<double> Doubles() const;

  sdk::ElementType type = TENON_UNDEFINED;
  std::vector<std::string> elements;
};

// The attribute of this name, or else that with "_as_tensor" after it.
std::vector<double> NumbersOf(const Planner& planner, const sdk::Node& node,
                              const std::string& name);

// The input as [rows, features]. A vector is one row.
struct Features {
  explicit Features(const Array& x);
  std::span<const double> operator[](int64_t row) const {
    return std::span(values).subspan(row * width, width);
  }

  int64_t rows;
  int64_t width;
  std::vector<double> values;
};

// The node's post_transform, on one row of scores.
class Transform {
 public:
  explicit Transform(const sdk::Node& node);
  bool IsNone() const { return kind_ == 0; }
  void operator()(std::span<double> scores) const;

 private:
  int64_t kind_;
};

// The place of `name` among `choices`.
int64_t IndexAmong(std::string_view name, std::initializer_list<std::string_view> choices);

inline int64_t Best(std::span<const double> scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

// A classifier's two outputs. `scores` are [rows, width].
void ReturnClasses(const Eager& op, const Column& labels, std::span<const int64_t> winners,
                   std::span<const double> scores, int64_t width);

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_ML_COMMON_H_
