// The operators that the core runs itself. They decide what runs and hold values, and compute
// nothing.

#ifndef TENON_CORE_RUNTIME_FLOW_CORE_STEP_H_
#define TENON_CORE_RUNTIME_FLOW_CORE_STEP_H_

#include <functional>

#include "core/runtime/step.h"

namespace tenon::core {

// One run of such a node. Its inputs are on the host, and null where they are left out.
struct CoreCall {
  const Tensor& operator[](size_t index) const;
  bool Has(size_t index) const { return index < inputs.size() && inputs[index] != nullptr; }

  Context& context;
  const Allocators& allocators;
  const sdk::Node& node;
  std::span<const Tensor* const> inputs;
};

// Its results own their memory.
using CoreOperation = std::function<std::vector<Tensor>(const CoreCall&)>;

// The step takes and gives only the values that the node does not leave out.
std::unique_ptr<Step> MakeCoreStep(Context& context, const sdk::Node& node, const Scope& scope);

// If, Loop and Scan.
CoreOperation ControlOperation(Context& context, const sdk::Node& node, const Scope& scope);
// Both give the node's only result.
Tensor RunSequenceOperator(const CoreCall& call);
Tensor RunMapOperator(const CoreCall& call);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_FLOW_CORE_STEP_H_
