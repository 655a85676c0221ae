#ifndef TENON_SDK_PLANNING_PLANNER_H_
#define TENON_SDK_PLANNING_PLANNER_H_

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tenon/sdk/memory_planner.h"
#include "tenon/sdk/ops/binary.h"
#include "tenon/sdk/ops/reduce.h"
#include "tenon/sdk/ops/resize.h"
#include "tenon/sdk/ops/unary.h"
#include "tenon/sdk/planning/pinned_weights.h"
#include "tenon/sdk/planning/plan.h"
#include "tenon/sdk/stage.h"

namespace tenon::sdk {

// A view of a buffer, while planning.
struct Tensor {
  ElementType type = TENON_UNDEFINED;
  BufferId buffer = kNoBuffer;
  Layout layout;

  const Shape& shape() const { return layout.shape; }
  size_t rank() const { return layout.rank(); }
  int64_t count() const { return ElementCount(layout.shape); }

  Tensor With(Layout other) const { return {type, buffer, std::move(other)}; }
  Tensor BroadcastTo(const Shape& target) const { return With(layout.BroadcastTo(target)); }
};

// A dense tensor as [outer, reduced, inner].
struct Extents {
  int64_t outer = 1;
  int64_t reduced = 1;
  int64_t inner = 1;
};

// Dense rows to normalise. The optional tensors are float32: two rows, and two results per row.
struct RowNorm {
  // Rows without elements still have their statistics.
  int64_t count() const {
    return mean                ? mean->count()
           : inverse_deviation ? inverse_deviation->count()
                               : x.count() / width;
  }
  Tensor x;
  Tensor y;
  int64_t width;
  float epsilon;
  std::optional<Tensor> scale;
  std::optional<Tensor> bias;
  std::optional<Tensor> mean;
  std::optional<Tensor> inverse_deviation;
};

// What kernels build a Plan with. A value stays in whatever layout its producer found best, and is
// copied only for a consumer that cannot read it so. That keeps images channels-last from one
// convolution to the next, and makes most transposes free.
//
// A provider derives from it and supplies the float loops that the portable kernels rest on. If it
// `widens`, kernels see every value in its WideType, and its Cast must convert from and to those.
class Planner {
 public:
  Planner(const Stage& stage, std::span<const tenon_tensor> inputs, const PinnedWeights& pinned,
          int64_t thread_count, bool widens = false);
  Planner(const Planner&) = delete;
  Planner& operator=(const Planner&) = delete;
  virtual ~Planner() = default;

  const Stage& stage() const { return stage_; }
  const Graph& graph() const { return graph_; }
  int64_t thread_count() const { return thread_count_; }
  std::span<const TensorInfo> values() const { return values_; }
  const TensorInfo& Info(ValueId value) const { return values_[value]; }
  ElementType TypeInModel(ValueId value) const { return model_types_[value]; }
  Call CallOf(const Node& node) const { return {node, values_}; }

  // The provider's loops. A float tensor here may be of a narrower type that the provider made.
  virtual Tensor Activate(const Activation& function, const Tensor& x) = 0;
  virtual void Softmax(const Tensor& x, const Tensor& y, int64_t width) = 0;
  virtual void Normalize(const RowNorm& rows) = 0;
  // These have portable versions for every type. Combine's operands broadcast.
  virtual Tensor Combine(Binary op, const Tensor& a, const Tensor& b);
  virtual void Reduce(Reduction op, const Extents& extents, const Tensor& x, const Tensor& y);
  virtual Tensor Cast(const Tensor& x, ElementType type);
  // Both are dense, in one order.
  virtual void Resample(Resampling table, float outside, const Tensor& x, const Tensor& y);

  // Starts the steps of a node. Whatever they use stays allocated until the next call.
  void Begin(const Node& node);
  const Node& node() const { return *node_; }

  // A value as its producer left it, which for a float32 may be in a narrower type.
  Tensor Stored(ValueId value);
  // The same for a kernel that only moves elements, so a 16-bit float is not widened.
  Tensor Raw(ValueId value);
  // A value in its own type.
  Tensor Get(ValueId value) { return Cast(Stored(value), Info(value).type); }
  Tensor Input(const Node& node, size_t index) { return Get(node.inputs[index]); }
  std::optional<Tensor> GetOptional(ValueId value);
  void Set(ValueId value, Tensor tensor);

  // Dense and uninitialised. `order` lists the axes from the outermost.
  Tensor New(ElementType type, const Shape& shape, Dims order);
  Tensor New(ElementType type, const Shape& shape);

  // The same for a changed copy of a dense operand. Where the caller donates that operand, both
  // have one address in a run, and the step need only write its changes.
  Tensor NewVersion(const Tensor& old);

  Tensor Constant(const Weight& weight);
  // Memory that outlives the plan, such as a packed weight.
  Tensor Fixed(ElementType type, Layout layout, const void* data);
  // A copy of known contents, which the plan keeps.
  Tensor Literal(const TensorInfo& info);
  Tensor Scalar(float value);
  // The same in any type. Zero is also the empty string.
  Tensor Scalar(double value, ElementType type);

  // The tensor itself if it is dense in this order, or else a copy that is.
  Tensor Dense(const Tensor& tensor, Dims order);
  Tensor Dense(const Tensor& tensor) { return Dense(tensor, AllAxes(tensor.rank())); }

  // A view if strides allow one, or else a copy.
  Tensor Reshape(const Tensor& tensor, const Shape& shape);

  // Adds a step that copies `from`, broadcast, into `to`.
  virtual void Copy(const Tensor& from, const Tensor& to);

  // The address of a tensor's first element, for the current node's steps.
  template <class T>
  Ref<T> Use(const Tensor& tensor) {
    buffers_[tensor.buffer].life.last = moment_;
    return {tensor.buffer, tensor.layout.offset * static_cast<int64_t>(ElementSize(tensor.type))};
  }
  template <class T>
  Ref<T> Use(const std::optional<Tensor>& tensor) {
    return tensor ? Use<T>(*tensor) : Ref<T>{};
  }

  // A step runs on the host, so a planner for a device refuses it.
  virtual void AddStep(std::function<void(const Frame&)> run);

  Plan Finish() &&;

 private:
  struct Buffer {
    BufferPlace place;
    BufferLife life;
    std::vector<std::pair<Layout, Tensor>> dense_copies;  // Of views of this buffer.
    BufferId replaces = kNoBuffer;
  };

  Tensor AddBuffer(ElementType type, Layout layout, BufferPlace place);

  void Widen(TensorInfo& info);
  void BindOutput(size_t index, ValueId value);

  const Stage& stage_;
  const Graph& graph_;
  const PinnedWeights& pinned_;
  int64_t thread_count_;
  std::vector<TensorInfo> values_;
  std::vector<ElementType> model_types_;
  std::vector<Tensor> tensors_;
  std::map<ValueId, Tensor> widened_;
  std::vector<Buffer> buffers_;
  const Node* node_ = nullptr;
  size_t moment_ = 0;
  Plan plan_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_PLANNER_H_
