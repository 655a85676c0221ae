// The simplest way to run a subgraph: one kernel per node, on dense tensors in the host's memory.
#ifndef TENON_SDK_NODE_BY_NODE_H_
#define TENON_SDK_NODE_BY_NODE_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "tenon/sdk/executable.h"
#include "tenon/sdk/graph.h"

namespace tenon::sdk {

// One node's operands in one run.
class NodeRun {
 public:
  virtual ~NodeRun() = default;

  virtual const tenon_tensor& input(size_t index) const = 0;
  // Call it once for each output that the node has. The memory is uninitialised.
  virtual void* AllocateOutput(size_t index, ElementType type, const Shape& shape) = 0;

  Shape InputShape(size_t index) const {
    return {input(index).dims, input(index).dims + input(index).rank};
  }
  template <class T>
  const T* Input(size_t index) const {
    return static_cast<const T*>(input(index).data);
  }
  float* FloatOutput(size_t index, const Shape& shape) {
    return static_cast<float*>(AllocateOutput(index, TENON_FLOAT32, shape));
  }
};

struct NodeKernel {
  std::function<void(NodeRun&)> run;
  // Bit i is set if the kernel keeps its own form of the constant input i. A run then gives it only
  // that input's type and shape, and no second copy is kept.
  uint32_t packed_inputs = 0;
};

// Calls `make_kernel` once for each node. The executable may run concurrently if the kernels may.
std::unique_ptr<Executable> CompileNodeByNode(
    const Context& context, const Graph& graph,
    const std::function<NodeKernel(const Node&)>& make_kernel);

}  // namespace tenon::sdk

#endif  // TENON_SDK_NODE_BY_NODE_H_
