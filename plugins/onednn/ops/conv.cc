#include "plugins/onednn/kernel.h"
#include "plugins/onednn/ops/fused.h"
#include "plugins/onednn/ops/quantized.h"
#include "plugins/onednn/ops/window.h"

namespace tenon::onednn {
namespace {

// As oneDNN orders their axes: [groups, if several, outputs, inputs, taps...].
sdk::Layout GroupedWeights(const sdk::Node& node, sdk::Layout weights) {
  const int64_t groups = sdk::ConvGroups(node);
  weights.shape[0] /= groups;
  const int64_t group_stride = weights.shape[0] * weights.strides[0];
  if (node.Is("ConvTranspose")) {
    std::swap(weights.shape[0], weights.shape[1]);
    std::swap(weights.strides[0], weights.strides[1]);
  }
  if (groups == 1) return weights;
  weights.shape.insert(weights.shape.begin(), groups);
  weights.strides.insert(weights.strides.begin(), group_stride);
  return weights;
}

DescribeProduct Describer(const dnnl::engine& engine, const sdk::Call& call,
                          const Arithmetic& arithmetic) {
  return [engine, arithmetic, window = Window(sdk::WindowOf(call)),
          is_transposed = call.node.Is("ConvTranspose")](
             const Desc& x, const Desc& weights, const Desc& bias, const Desc& y,
             const dnnl::post_ops& post_ops) -> dnnl::primitive_desc {
    const auto describe = [&]<class Kind>(dnnl::algorithm algorithm) {
      return typename Kind::primitive_desc(
          engine, dnnl::prop_kind::forward_inference, algorithm, x, weights, bias, y,
          window.strides, window.gaps, window.before, window.after,
          arithmetic.AttributesWith(post_ops), /*allow_empty=*/true);
    };
    if (is_transposed) {
      return describe.template operator()<dnnl::deconvolution_forward>(
          dnnl::algorithm::deconvolution_direct);
    }
    return describe.template operator()<dnnl::convolution_forward>(
        dnnl::algorithm::convolution_direct);
  };
}

// The best kernels, on batched matrix products, block their weights by the image's size. They are
// used where the model fixes that size, and oneDNN's direct kernels, with one layout, elsewhere.
std::optional<Reordering> ChooseConvLayout(const Machine& machine, const sdk::Graph& graph,
                                           const sdk::Node& node) try {
  const sdk::Shape weights = graph.values[node.inputs[sdk::WeightsInput(node)]].constant.shape();
  const Arithmetic arithmetic(machine, graph, node);
  sdk::Require(weights.size() >= 3, "the weights have shape ", weights,
               ", expected at least 3 axes");
  sdk::Shape image = graph.values[node.inputs[0]].type.shape;
  image.resize(weights.size(), TENON_DYNAMIC);
  const bool is_fixed =
      std::all_of(image.begin() + 2, image.end(), [](int64_t size) { return size > 0; });
  const sdk::Shape dilations = node.Ints("dilations", sdk::Shape(weights.size() - 2, 1));
  for (size_t axis = 2; axis < image.size() && !is_fixed; ++axis)
    image[axis] = 28 + weights[axis] * dilations.at(axis - 2);
  image[0] = 1;
  image[1] = node.Is("ConvTranspose") ? weights[0] : weights[1] * sdk::ConvGroups(node);

  sdk::Node typical = node;
  if (node.Is("QLinearConv")) typical.op_type = "Conv";
  typical.inputs = {0, 1};
  const std::array<sdk::TensorInfo, 2> operands{{{TENON_FLOAT32, image}, {TENON_FLOAT32, weights}}};
  const sdk::Call call{typical, operands};
  const auto desc_of = [&](sdk::ElementType type, const sdk::Shape& shape) {
    return DescOf(type, sdk::Layout::Dense(shape, sdk::ChannelsLast(shape.size())));
  };
  const sdk::Shape result = sdk::FindOperator(typical)->infer(call)[0].shape;
  const sdk::Layout source = GroupedWeights(node, sdk::Layout::Dense(weights));
  dnnl::primitive_desc descriptor = Describer(machine.engine, call, arithmetic)(
      desc_of(arithmetic.x, image), AnyDesc(arithmetic.weights, source.shape), {},
      desc_of(arithmetic.y, result), {});
  if (!descriptor || sdk::ElementCount(result) == 0) return std::nullopt;

  Desc chosen = descriptor.weights_desc(0);
  // With narrow vectors the direct kernels are also the quicker ones for these.
  const bool is_thin = weights[1] <= 4 || sdk::ElementCount(sdk::Dims(weights).subspan(2)) == 1;
  if (!is_fixed || (is_thin && !machine.has_wide_vectors)) {
    const auto is_named = [&](const char* part) {
      return std::string_view(descriptor.impl_info_str()).find(part) != std::string_view::npos;
    };
    bool exists = true;
    while (exists && (is_named("brg") || is_named("brdgmm"))) exists = descriptor.next_impl();
    if (exists && IsFast(descriptor) && !(is_fixed && is_named("gemm")))
      chosen = descriptor.weights_desc(0);
  }
  return {{DescOf(arithmetic.source, source), chosen}};
} catch (const sdk::Error&) {
  // The typical image may not suit a valid node. A run says what is wrong with an invalid one.
  return std::nullopt;
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanConv(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Conv",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = ChooseConvLayout},
    {.op_type = "ConvTranspose",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = ChooseConvLayout},
    {.op_type = "QLinearConv",
     .types = sdk::SetOf(TENON_INT8, TENON_UINT8),
     .plan = PlanAlone,
     .objection = UnlessFused,
     .packer = ChooseConvLayout},
};

}  // namespace

void PlanConv(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const sdk::Shape& shape = planner.Info(match.output).shape;
  const sdk::Axes order = sdk::ChannelsLast(shape.size());
  const Arithmetic arithmetic(planner.machine(), planner.graph(), node);
  Product product{.describe = Describer(planner.engine(), planner.CallOf(node), arithmetic),
                  .x = planner.Factor(planner.Stored(node.inputs[0]), order),
                  .reordered = planner.weights().Find(node),
                  .type = planner.TypeFor(match.output),
                  .shape = shape,
                  .order = order,
                  .channel_axis = 1,
                  .is_convolution = true};
  if (node.Is("QLinearConv")) {
    AddQuantization(planner, node, product);
  } else {
    product.epilogue = sdk::ConvEpilogue(planner, match);
  }
  if (product.reordered == nullptr) {
    const Tensor weights = planner.Dense(planner.Stored(node.inputs[sdk::WeightsInput(node)]));
    product.weights = weights.With(GroupedWeights(node, weights.layout));
  }
  planner.Set(match.output, PlanProduct(planner, product));
}

}  // namespace tenon::onednn
