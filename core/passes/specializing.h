#ifndef TENON_CORE_PASSES_SPECIALIZING_H_
#define TENON_CORE_PASSES_SPECIALIZING_H_

#include <optional>

#include "core/base/context.h"
#include "tenon/sdk/stage.h"

namespace tenon::core {

// Makes copies of a graph for fixed input shapes. Any thread may use it.
class Specializer {
 public:
  // It reads the constants that decide shapes now.
  Specializer(Context& context, sdk::Graph graph);

  const sdk::Graph& graph() const { return graph_; }
  // Whether a copy depends on the contents of an input, which must then be on the host.
  bool ReadsInput(size_t index) const {
    return stage_ && stage_->DecidesShape(graph_.inputs[index]);
  }
  // The inputs as the graph declares them, if that is all that a copy depends on.
  std::optional<std::vector<tenon_tensor>> DeclaredInputs() const;

  // Equal keys give equal copies.
  std::vector<int64_t> KeyOf(std::span<const tenon_tensor> inputs) const;
  // It has the same inputs and outputs. Without the contents that it reads, only the inputs' shapes
  // are fixed.
  sdk::Graph Specialize(std::span<const tenon_tensor> inputs) const;

 private:
  sdk::Graph graph_;
  std::optional<sdk::Stage> stage_;  // If all shapes follow from the inputs.
};

}  // namespace tenon::core

#endif  // TENON_CORE_PASSES_SPECIALIZING_H_
