#ifndef TENON_PLUGINS_CPU_PLANNER_H_
#define TENON_PLUGINS_CPU_PLANNER_H_

#include <optional>
#include <span>
#include <vector>

#include "plugins/cpu/constants.h"
#include "plugins/cpu/packing.h"
#include "plugins/cpu/plan.h"
#include "tenon/sdk/memory_planner.h"
#include "tenon/sdk/stage.h"

namespace tenon::cpu {

// A view of a buffer, while planning.
struct Tensor {
  sdk::ElementType type = TENON_UNDEFINED;
  BufferId buffer = kNoBuffer;
  sdk::Layout layout;

  const sdk::Shape& shape() const { return layout.shape; }
  size_t rank() const { return layout.rank(); }
  int64_t count() const { return sdk::ElementCount(layout.shape); }

  Tensor With(sdk::Layout other) const { return {type, buffer, std::move(other)}; }
  Tensor BroadcastTo(const sdk::Shape& target) const { return With(layout.BroadcastTo(target)); }
};

// What kernels build a Plan with. A value stays in whatever layout its producer found best, and is
// copied only for a consumer that cannot read it so. That keeps images channels-last from one
// convolution to the next, and makes most transposes free.
class Planner {
 public:
  Planner(const Machine& machine, const Constants& constants, const sdk::Stage& stage,
          std::span<const sdk::TensorInfo> values);

  const Simd& simd() const { return machine_.simd; }
  const sdk::Graph& graph() const { return graph_; }
  int64_t thread_count() const { return machine_.pool.thread_count(); }
  const sdk::TensorInfo& Info(sdk::ValueId value) const { return values_[value]; }
  sdk::Call CallOf(const sdk::Node& node) const { return {node, values_}; }

  // Starts the steps of a node. Whatever they use stays allocated until the next call.
  void Begin(const sdk::Node& node);

  Tensor Get(sdk::ValueId value);
  Tensor Input(const sdk::Node& node, size_t index) { return Get(node.inputs[index]); }
  std::optional<Tensor> GetOptional(sdk::ValueId value);
  void Set(sdk::ValueId value, Tensor tensor);

  // Dense and uninitialised. `order` lists the axes from the outermost.
  Tensor New(sdk::ElementType type, const sdk::Shape& shape, sdk::Dims order);
  Tensor New(sdk::ElementType type, const sdk::Shape& shape);

  Tensor Constant(const sdk::Weight& weight);
  Tensor Scalar(float value);

  // The tensor itself if it is dense in this order, or else a copy that is.
  Tensor Dense(const Tensor& tensor, sdk::Dims order);
  Tensor Dense(const Tensor& tensor) { return Dense(tensor, sdk::AllAxes(tensor.rank())); }

  // A view if strides allow one, or else a copy.
  Tensor Reshape(const Tensor& tensor, const sdk::Shape& shape);

  // Input kPackedInput of a node as its kernel's `pack` arranges it. The layout is
  // Packing::batch().
  Tensor Packed(const sdk::Node& node);

  // The same input as the kernel's `transform` made it, if it did.
  std::optional<Tensor> Transformed(const sdk::Node& node);

  // Adds a step that copies `from`, broadcast, into `to`.
  void Copy(const Tensor& from, const Tensor& to);

  // The address of a tensor's first element, for the current node's steps.
  template <class T>
  Ref<T> Use(const Tensor& tensor) {
    buffers_[tensor.buffer].life.last = moment_;
    return {tensor.buffer,
            tensor.layout.offset * static_cast<int64_t>(sdk::ElementSize(tensor.type))};
  }
  template <class T>
  Ref<T> Use(const std::optional<Tensor>& tensor) {
    return tensor ? Use<T>(*tensor) : Ref<T>{};
  }

  void AddStep(std::function<void(const Frame&)> run);

  Plan Finish() &&;

 private:
  struct Buffer {
    BufferPlace place;
    sdk::BufferLife life;
    std::vector<std::pair<sdk::Layout, Tensor>> dense_copies;  // Of views of this buffer.
  };

  Tensor AddBuffer(sdk::ElementType type, sdk::Layout layout, BufferPlace place);
  Tensor Literal(const sdk::TensorInfo& info);
  void BindOutput(size_t index, sdk::ValueId value);

  const Machine& machine_;
  const Constants& constants_;
  const sdk::Graph& graph_;
  std::span<const sdk::TensorInfo> values_;
  std::vector<Tensor> tensors_;
  std::vector<Buffer> buffers_;
  const sdk::Node* node_ = nullptr;
  size_t moment_ = 0;
  Plan plan_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_PLANNER_H_
