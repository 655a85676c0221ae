// Kernels that are one function on dense operands. That suits an operator whose shapes depend on
// data, or that gains nothing from a plan.

#ifndef TENON_PLUGINS_CPU_EAGER_H_
#define TENON_PLUGINS_CPU_EAGER_H_

#include <functional>

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

// One run of such a kernel. All types are wide, but for those that an update only moves.
class Eager {
 public:
  using Allocator =
      std::function<void*(size_t output, sdk::ElementType type, const sdk::Shape& shape)>;

  Eager(const sdk::Node& source, const Frame& memory, std::vector<Array> inputs, Allocator allocate)
      : node(source), frame(memory), inputs_(std::move(inputs)), allocate_(std::move(allocate)) {}

  size_t input_count() const { return inputs_.size(); }
  bool Has(size_t input) const { return node.Input(input) != sdk::kNoValue; }
  const Array& operator[](size_t input) const {
    sdk::Require(Has(input), "input ", input, " is missing");
    return inputs_[input];
  }

  // Give each output in one of these ways, even if the node leaves it out.
  template <class T = void>
  T* Allocate(size_t output, sdk::ElementType type, const sdk::Shape& shape) const {
    return static_cast<T*>(allocate_(output, type, shape));
  }
  void Return(size_t output, sdk::ElementType type, const sdk::Shape& shape,
              std::span<const double> values) const;
  void Return(size_t output, const sdk::Shape& shape, std::span<const int64_t> values) const;
  // Each is as Array::Element gives it.
  void ReturnElements(size_t output, sdk::ElementType type, const sdk::Shape& shape,
                      std::span<const std::string_view> elements) const;
  void ReturnStrings(size_t output, const sdk::Shape& shape,
                     std::span<const std::string> strings) const;

  // Zeros that count toward the session's memory limit, for a size that the model chooses.
  std::span<double> Zeros(const sdk::Shape& shape) const;

  const sdk::Node& node;
  const Frame& frame;

 private:
  std::vector<Array> inputs_;
  Allocator allocate_;
};

using EagerBody = std::function<void(const Eager&)>;

// If the node `updates`, its output is a Planner::NewVersion of its first input.
void PlanEager(Planner& planner, const sdk::Node& node, EagerBody body, bool updates = false);

// For an operator that the SDK may or may not define.
template <void (*kBody)(const Eager&), bool kUpdates = false>
sdk::Kernel<Planner, Packer> EagerKernel(std::string_view op_type, sdk::TypeSet types,
                                         uint32_t typed_inputs = 1) {
  return {.op_type = op_type,
          .types = types,
          .plan = [](Planner& planner,
                     const sdk::Node& node) { PlanEager(planner, node, kBody, kUpdates); },
          .typed_inputs = typed_inputs,
          .sizes_late = true};
}

// The same for a class that is made once from the node, and is then called for each run.
template <class State>
sdk::Kernel<Planner, Packer> StatefulKernel(std::string_view op_type, sdk::TypeSet types) {
  const auto plan = [](Planner& planner, const sdk::Node& node) {
    const auto state = planner.constants().StateOf(node, [&] { return State(planner, node); });
    PlanEager(planner, node, [state](const Eager& op) { (*state)(op); });
  };
  return {.op_type = op_type, .types = types, .plan = plan, .sizes_late = true};
}

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_EAGER_H_
