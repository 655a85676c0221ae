#include "plugins/onednn/planner.h"

namespace tenon::onednn {

Planner::Planner(const Machine& machine, const Weights& weights, const sdk::Stage& stage,
                 std::span<const tenon_tensor> inputs)
    : sdk::Planner(stage, inputs, weights.pinned(), machine.pool.thread_count()),
      machine_(machine),
      weights_(weights) {
  DescribeForThreads(thread_count());
}

sdk::ElementType Planner::TypeFor(sdk::ValueId output) const {
  return stage().wiring().is_output[output] ? TENON_FLOAT32 : machine_.type;
}

void Planner::AddPrimitive(const dnnl::primitive_desc_base& descriptor,
                           const std::vector<Operand>& operands, int64_t repeats) {
  std::vector<int> arguments;
  std::map<int, Desc> parameters;
  std::vector<std::pair<sdk::Ref<std::byte>, int64_t>> places;  // With the bytes between repeats.
  for (const auto& [argument, tensor, is_per_image] : operands) {
    arguments.push_back(argument);
    if ((argument & (DNNL_ARG_ATTR_SCALES | DNNL_ARG_ATTR_ZERO_POINTS)) != 0)
      parameters[argument] = DescOf(tensor.type, sdk::Layout::Dense({tensor.count()}));
    places.emplace_back(
        Use<std::byte>(tensor),
        is_per_image ? tensor.layout.strides[0] * sdk::ElementSize(tensor.type) : 0);
  }
  Primitive primitive(descriptor, std::move(arguments), parameters);
  places.emplace_back(
      Use<std::byte>(New(TENON_UINT8, {static_cast<int64_t>(primitive.scratchpad_size())})), 0);
  AddStep([primitive = std::move(primitive), places = std::move(places),
           repeats](const sdk::Frame& frame) {
    std::vector<void*> pointers(places.size());
    for (int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (size_t i = 0; i < places.size(); ++i)
        pointers[i] = frame[places[i].first] + repeat * places[i].second;
      primitive.Run(pointers, frame.pool);
    }
  });
}

Tensor Planner::Reorder(const Tensor& source, const Desc& from, const Desc& to) {
  if (from == to) return source;
  Tensor result = New(TENON_UINT8, {static_cast<int64_t>(to.get_size())});
  AddPrimitive(dnnl::reorder::primitive_desc(engine(), from, engine(), to, Attributes()),
               {{DNNL_ARG_FROM, source}, {DNNL_ARG_TO, result}});
  return result;
}

Tensor Planner::Cast(const Tensor& x, sdk::ElementType type) {
  if (x.type == type) return x;
  if (x.type != TENON_BFLOAT16 && type != TENON_BFLOAT16) return sdk::Planner::Cast(x, type);
  const sdk::Axes order = x.layout.Order();
  Tensor y = New(type, x.shape(), order);
  if (x.count() == 0) return y;
  const sdk::Layout flat = sdk::Layout::Dense({x.count()});
  AddPrimitive(dnnl::reorder::primitive_desc(engine(), DescOf(x.type, flat), engine(),
                                             DescOf(type, flat), Attributes()),
               {{DNNL_ARG_FROM, Dense(x, order)}, {DNNL_ARG_TO, y}});
  return y;
}

}  // namespace tenon::onednn
