// How one partition runs.
#ifndef TENON_CORE_RUNTIME_STEP_H_
#define TENON_CORE_RUNTIME_STEP_H_

#include "core/partition/placement.h"
#include "core/runtime/partition_run.h"

namespace tenon::core {

// What the graphs of a model are compiled with.
struct Scope {
  std::span<Provider* const> candidates;
  std::span<const sdk::Graph> bodies;
  std::vector<NodeReport>* nested_reports = nullptr;  // Gets the nodes of each body.
};

class Step {
 public:
  virtual ~Step() = default;

  virtual void Run(Context& context, const Allocators& allocators,
                   std::span<const Tensor* const> inputs,
                   std::span<const OutputSlot> outputs) const = 0;
  // Whether it needs an input on the host, wherever it runs.
  virtual bool ReadsOnHost(size_t /*input*/) const { return false; }
  // Why the latest shapes that its provider refused went to another, or "".
  virtual std::string Refusal() const { return ""; }
};

// Compiles a subgraph on the first of the candidates: now, or as each new shape comes if that takes
// only fixed ones. The context's services must last as long as the step.
std::unique_ptr<Step> CompileStep(Context& context, sdk::Graph graph,
                                  std::span<Provider* const> candidates);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_STEP_H_
