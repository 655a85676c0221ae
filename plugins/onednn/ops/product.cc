#include "plugins/onednn/ops/product.h"

#include "plugins/onednn/ops/activation.h"

namespace tenon::onednn {
namespace {

// How one attempt asks oneDNN for the product.
struct Form {
  bool fuses;
  bool is_per_image;
  bool keeps_layout;
};

// oneDNN's preferred layout for weights moves with the batch. A kernel that refuses the fixed one
// for a whole batch still takes it image by image. Only as a last resort are they reordered again.
constexpr Form kForms[] = {{true, false, true}, {true, true, true},   {false, false, true},
                           {false, true, true}, {true, false, false}, {false, false, false}};

Tensor PerChannel(const Product& product, const Tensor& row) {
  sdk::Shape shape(product.shape.size(), 1);
  shape[product.channel_axis] = row.count();
  sdk::Layout layout = sdk::Layout::Dense(shape, product.order);
  layout.offset = row.layout.offset;
  return row.With(layout);
}

Tensor Residual(const Product& product, const Tensor& residual) {
  sdk::Layout layout = sdk::Layout::Dense(product.shape, product.order);
  layout.offset = residual.layout.offset;
  return residual.With(layout);
}

// The part of the epilogue that a primitive has not done.
Tensor Finish(Planner& planner, const Product& product, const sdk::EpilogueTensors& rest,
              Tensor y) {
  if (rest.scale) y = planner.Combine(sdk::Binary::kMul, y, PerChannel(product, *rest.scale));
  if (rest.bias) y = planner.Combine(sdk::Binary::kAdd, y, PerChannel(product, *rest.bias));
  if (rest.residual) y = planner.Combine(sdk::Binary::kAdd, y, Residual(product, *rest.residual));
  return planner.Activate(rest.activation, y);
}

// Bytes carry sums of their columns after them, and oneDNN makes those only from a plain layout.
Tensor Reordered(Planner& planner, const Tensor& weights, const Desc& from, const Desc& to) {
  if (from == to || from.get_data_type() != dnnl::memory::data_type::s8)
    return planner.Reorder(weights, from, to);
  const Desc plain = DescOf(TENON_INT8, sdk::Layout::Dense(from.get_dims()));
  return planner.Reorder(planner.Reorder(weights, from, plain), plain, to);
}

std::optional<Tensor> TryForm(Planner& planner, const Product& product, const Form& form) {
  const auto desc_of = [&](sdk::ElementType type, const sdk::Layout& layout) {
    return DescOf(type, form.is_per_image ? layout.Slice(0, 0, 1) : layout);
  };
  std::vector<Operand> operands{{DNNL_ARG_SRC, product.x, form.is_per_image}};
  operands.insert(operands.end(), product.parameters.begin(), product.parameters.end());
  sdk::EpilogueTensors rest = product.epilogue;
  Desc bias;
  if (rest.bias && !rest.scale) {
    bias = DescOf(product.is_convolution ? *rest.bias : PerChannel(product, *rest.bias));
    operands.push_back({DNNL_ARG_BIAS, *rest.bias});
    rest.bias.reset();
  }
  dnnl::post_ops post_ops;
  const auto fuse = [&](dnnl::algorithm algorithm, const Tensor& operand, bool is_per_image) {
    operands.push_back(
        {DNNL_ARG_ATTR_MULTIPLE_POST_OP(post_ops.len()) | DNNL_ARG_SRC_1, operand, is_per_image});
    post_ops.append_binary(algorithm, desc_of(operand.type, operand.layout));
  };
  if (form.fuses) {
    if (rest.scale) fuse(dnnl::algorithm::binary_mul, PerChannel(product, *rest.scale), false);
    if (rest.bias) fuse(dnnl::algorithm::binary_add, PerChannel(product, *rest.bias), false);
    if (rest.residual)
      fuse(dnnl::algorithm::binary_add, Residual(product, *rest.residual), form.is_per_image);
    // Only the planner's own Exp passes NaN on.
    const std::optional<Eltwise> eltwise =
        rest.activation.kind != sdk::Unary::kExp ? EltwiseOf(rest.activation) : std::nullopt;
    if (eltwise) post_ops.append_eltwise(eltwise->algorithm, eltwise->alpha, eltwise->beta);
    rest = {.activation = eltwise ? sdk::Activation{} : rest.activation};
  }

  const Desc given =
      product.reordered != nullptr ? product.reordered->desc : DescOf(product.weights);
  const Desc wanted =
      form.keeps_layout
          ? given
          : AnyDesc(product.parameters.empty() ? product.x.type : TENON_INT8, given.get_dims());
  const dnnl::primitive_desc descriptor = product.describe(
      desc_of(product.x.type, product.x.layout), wanted, bias,
      desc_of(product.type, sdk::Layout::Dense(product.shape, product.order)), post_ops);
  const bool is_last_resort = !form.fuses && !form.keeps_layout;
  if (!(is_last_resort ? static_cast<bool>(descriptor) : IsFast(descriptor))) return std::nullopt;

  const Tensor weights = product.reordered != nullptr
                             ? planner.Fixed(TENON_UINT8, {}, product.reordered->bytes.get())
                             : product.weights;
  operands.push_back(
      {DNNL_ARG_WEIGHTS, Reordered(planner, weights, given, descriptor.weights_desc(0))});
  const Tensor y = planner.New(product.type, product.shape, product.order);
  operands.push_back({DNNL_ARG_DST, y, form.is_per_image});
  planner.AddPrimitive(descriptor, operands, form.is_per_image ? product.shape[0] : 1);
  return Finish(planner, product, rest, y);
}

}  // namespace

Tensor PlanProduct(Planner& planner, const Product& product) {
  if (product.x.count() == 0) {  // Each result is a sum of nothing.
    const Tensor zeros = planner.New(TENON_FLOAT32, product.shape, product.order);
    planner.Copy(planner.Scalar(0), zeros);
    return Finish(planner, product, product.epilogue, zeros);
  }
  for (const Form& form : kForms) {
    if (form.is_per_image && (!product.is_convolution || product.shape[0] == 1)) continue;
    // A convolution by a tensor of this run is far quicker for reordering that first.
    if (form.keeps_layout && product.is_convolution && product.reordered == nullptr) continue;
    if (const std::optional<Tensor> y = TryForm(planner, product, form)) return *y;
  }
  sdk::Fail(TENON_UNSUPPORTED, "oneDNN has no kernel that makes ", product.shape, " of ",
            product.x.shape());
}

}  // namespace tenon::onednn
