// Shapes are planned before a run, yet a shape can depend on data. A graph is therefore cut into
// stages, in each of which all shapes follow from the inputs before any kernel runs. Most models
// are one stage. A node that the SDK does not define ends its stage, and its kernel gives the
// shapes of its outputs as it runs.

#ifndef TENON_SDK_STAGE_H_
#define TENON_SDK_STAGE_H_

#include <memory_resource>
#include <span>
#include <vector>

#include "tenon/sdk/operator.h"
#include "tenon/sdk/wiring.h"

namespace tenon::sdk {

class Stage {
 public:
  // `graph` is as compile gets it. The stages are to run in order.
  static std::vector<Stage> Split(const Context& context, Graph graph);

  const Subgraph& subgraph() const { return subgraph_; }
  const Graph& graph() const { return subgraph_.graph; }
  const Wiring& wiring() const { return wiring_; }

  // Whether a node is shape arithmetic, which Specialize computes and no kernel need run.
  bool IsEvaluated(NodeId node) const { return evaluated_[node]; }

  // Whether only the run shows a value's type and shape. Specialize leaves it an undefined scalar.
  bool IsLate(ValueId value) const {
    return wiring_.producer[value] != kNoNode &&
           FindOperator(graph().nodes[wiring_.producer[value]]) == nullptr;
  }
  // Whether Specialize reads a value's contents.
  bool DecidesShape(ValueId value) const { return decides_shape_[value]; }

  // All that Specialize reads of these inputs. Equal keys can share a plan.
  std::pmr::vector<int64_t> KeyOf(std::span<const tenon_tensor> inputs,
                                  std::pmr::memory_resource* memory) const;

  // The type and shape of every value, for these inputs.
  std::vector<TensorInfo> Specialize(std::span<const tenon_tensor> inputs) const;

 private:
  Stage(const Context& context, Subgraph subgraph, std::optional<Wiring> wiring = {});

  Subgraph subgraph_;
  Wiring wiring_;
  std::vector<const Operator*> operators_;
  std::vector<bool> evaluated_;
  std::vector<bool> decides_shape_;
  std::vector<TensorInfo> constants_;
};

// Shape arithmetic on more elements than this is refused.
inline constexpr int64_t kMaxEvaluatedElements = int64_t{1} << 16;

// Runs a node's shape rule, checks the result and stores it in `values`.
void InferNode(const Operator& op, const Node& node, std::span<TensorInfo> values);

}  // namespace tenon::sdk

#endif  // TENON_SDK_STAGE_H_
