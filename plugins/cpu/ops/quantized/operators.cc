// Convolutions and matrix products of 8-bit integers.

#include "plugins/cpu/ops/matmul.h"
#include "plugins/cpu/ops/quantized/bytes.h"
#include "plugins/cpu/ops/quantized/product.h"
#include "plugins/cpu/ops/sliding.h"
#include "plugins/cpu/ops/window_rows.h"
#include "tenon/sdk/ops/matmul.h"
#include "tenon/sdk/ops/quantize.h"
#include "tenon/sdk/patterns/quantized_unit.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

using enum sdk::Binary;

WeightForm MatrixForm(const Simd& simd, const sdk::Call& call) {
  const size_t index = sdk::WeightsInput(call.node);

  const sdk::Layout matrices = sdk::RightMatrices(call.node, sdk::Layout::Dense(call[index].shape));
  return IntegerWeights(simd, call, index, matrices, matrices.rank() - 2, matrices.shape.end()[-2]);
}

// How many elements of a window are adjacent in a channels-last input.
int64_t RunOf(const sdk::Node& node, const sdk::Shape& weights) {
  const sdk::Shape dilations = node.Ints("dilations");
  const bool joins_taps =
      sdk::ConvGroups(node) == 1 && (dilations.empty() || dilations.back() == 1);
  return weights[1] * (joins_taps ? weights.back() : 1);
}

// Its sums must be exact in float32.
bool Slides(const sdk::Node& node, const sdk::Shape& weights) {
  return IsDepthwise(node, weights) && sdk::ElementCount(weights) <= 256 * weights[0];
}

WeightForm ConvForm(const Simd& simd, const sdk::Call& call) {
  const size_t index = sdk::WeightsInput(call.node);
  const sdk::Shape& shape = call[index].shape;
  const sdk::Layout matrices = GroupMatrices(call.node, sdk::Layout::Dense(shape));
  if (!Slides(call.node, shape))
    return IntegerWeights(simd, call, index, matrices, 1, RunOf(call.node, shape));
  const Packing packing = DepthwisePacking(matrices);
  return {"floats, " + packing.recipe(),
          packing.element_count() * static_cast<int64_t>(sizeof(float)),
          [=](std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool) {
            packing.Run(inputs[index].Floats().data(), reinterpret_cast<float*>(result), pool);
          }};
}

// A copy with some bytes after it, unless its runs need none.
Tensor WithSlack(Planner& planner, const Tensor& x, const sdk::Axes& order, int64_t run) {
  if (run % 4 == 0) return planner.Dense(x, order);
  Tensor copy = planner.New(x.type, {x.count() + 3}).With(sdk::Layout::Dense(x.shape(), order));
  planner.Copy(x, copy);
  return copy;
}

// All of a product that does not depend on its geometry, with `a` as the node has it.
IntegerProduct OperandsOf(Planner& planner, const sdk::Node& node) {
  const auto input = [&](size_t index) -> std::optional<Tensor> {
    const std::optional<Tensor> tensor = planner.GetOptional(node.Input(index));
    return tensor ? std::optional(planner.Reshape(*tensor, {tensor->count()})) : std::nullopt;
  };
  const auto required = [&](size_t index) {
    return planner.Reshape(planner.Input(node, index), {planner.CallOf(node)[index].count()});
  };
  const auto only = [&](size_t index) {
    sdk::Require(required(index).count() == 1, "input ", index, " has shape ",
                 planner.CallOf(node)[index].shape, ", expected one scale");
    return required(index);
  };
  IntegerProduct product{.a = planner.Input(node, 0),
                         .b = planner.Formed(node),
                         .b_type = planner.CallOf(node)[sdk::WeightsInput(node)].type};
  if (node.op_type.ends_with("Integer")) {
    product.a_zero = input(2);
    product.b_zero = input(3);
  } else if (node.op_type == "DynamicQuantizeMatMul") {
    const Quantized a = QuantizeDynamically(planner, product.a);
    std::tie(product.a, product.a_zero, product.b_zero, product.biases) =
        std::tuple{a.bytes, a.zero_point, input(3), input(4)};
    product.scales = planner.Combine(kMul, a.scale, required(2));
  } else if (node.op_type == "MatMulIntegerToFloat") {
    std::tie(product.a_zero, product.b_zero, product.biases) =
        std::tuple{input(4), input(5), input(6)};
    product.scales = planner.Combine(kMul, only(2), required(3));
  } else {
    std::tie(product.a_zero, product.b_zero, product.c_zero) =
        std::tuple{input(2), input(5), input(7)};
    product.scales = planner.Combine(kDiv, planner.Combine(kMul, only(1), required(4)), only(6));
    product.offsets = input(8);
    if (product.offsets && product.offsets->type == TENON_FLOAT32) {
      product.biases = planner.Combine(kDiv, *product.offsets, only(6));
      product.offsets.reset();
    }
    product.has_relu = sdk::HasFusedRelu(node);
  }
  product.a_type = product.a.type;
  return product;
}

void PlanIntegerMatMul(Planner& planner, const sdk::Node& node) {
  IntegerProduct product = OperandsOf(planner, node);
  Tensor& a = product.a;
  a.layout = sdk::LeftMatrices(node, a.layout);
  product.run = a.shape().back();
  a = WithSlack(planner, AsUnsigned(planner, a), sdk::AllAxes(a.rank()), product.run);
  const sdk::Shape right =
      sdk::RightMatrices(node,
                         sdk::Layout::Dense(planner.CallOf(node)[sdk::WeightsInput(node)].shape))
          .shape;
  sdk::Shape shape = sdk::ProductShape(a.shape(), right);
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor y = planner.New(info.type, info.shape);
  const int64_t columns = std::exchange(shape.back(), a.shape().back());
  a = a.BroadcastTo(shape);
  // With one B for all, the batch is only more rows.
  const sdk::Layout batch = sdk::Layout::Dense({right.begin(), right.end() - 2});
  if (sdk::ElementCount(batch.shape) != 1)
    product.batch = batch.BroadcastTo({shape.begin(), shape.end() - 2});
  const int64_t matrices = sdk::ElementCount(product.batch.shape);
  product.row_rank = a.rank() - 1 - product.batch.rank();
  product.c = y.With(sdk::Layout::Dense({matrices, y.count() / matrices / columns, columns}));
  PlanIntegerProduct(planner, product);
  planner.Set(node.outputs[0], y);
}

// False for 8-bit floats, and where the model shows scales that vary with more than the column.
bool IsPlainlyQuantized(const sdk::Graph& graph, const sdk::Node& node) {
  const auto is_byte = [&](size_t input) {
    return !sdk::Contains(sdk::kFloat8s, graph.values[node.inputs[input]].type.element_type);
  };
  const auto is_single = [&](size_t input, size_t free_axes) {
    const sdk::Dims shape = graph.values[node.inputs[input]].type.shape;
    return std::ranges::all_of(shape.first(shape.size() - std::min(free_axes, shape.size())),
                               [](int64_t size) { return size == 1; });
  };
  return is_byte(0) && is_byte(3) && is_byte(7) && is_single(1, 0) && is_single(4, 1) &&
         is_single(6, 0);
}

void PlanLinearMatMul(Planner& planner, const sdk::Node& node) {
  if (IsPlainlyQuantized(planner.graph(), node)) return PlanIntegerMatMul(planner, node);
  const sdk::Call call = planner.CallOf(node);
  const sdk::ElementType type = planner.TypeInModel(node.outputs[0]);
  // A list of scales is for the rows, except in B.
  const auto operand = [&](size_t input) {
    const Tensor x = planner.Cast(planner.Input(node, input), TENON_FLOAT64);
    if (input == 0 || input == 3)
      return x.With((input == 0 ? sdk::LeftMatrices : sdk::RightMatrices)(node, x.layout));
    return x.rank() == 1 && input / 3 != 1 ? planner.Reshape(x, {x.count(), 1}) : x;
  };
  const auto real = [&](size_t input) {
    sdk::Require(sdk::BroadcastsTo(operand(input + 1).shape(), operand(input).shape()),
                 "the scale ", call[input + 1].shape, " does not fit ", call[input].shape);
    return planner.Combine(kMul, planner.Combine(kSub, operand(input), operand(input + 2)),
                           operand(input + 1));
  };

  Tensor y = planner.Combine(kDiv, Multiply(planner, real(0), real(3)), operand(6));
  const bool is_integer = sdk::Contains(kBytes, type);
  if (is_integer) {
    y = sdk::Map(planner, y, y.type,
                 sdk::EachElement<double>([](double x) { return std::nearbyint(x); }));
  }
  y = planner.Cast(planner.Combine(kAdd, y, operand(7)), TENON_FLOAT32);
  if (!is_integer) {
    y = planner.Activate({sdk::Unary::kClamp, sdk::RangeOf(type).first, sdk::RangeOf(type).second},
                         y);
  }
  planner.Set(node.outputs[0],
              planner.Reshape(planner.Cast(y, type), planner.Info(node.outputs[0]).shape));
}

void PlanDepthwise(Planner& planner, const sdk::Node& node, const IntegerProduct& product,
                   const sdk::Shape& shape) {
  const int64_t channels = shape[0];
  const auto row = [&](const Tensor& list) {
    sdk::Require(list.count() == 1 || list.count() == channels, "a scale, bias or zero point has ",
                 list.count(), " elements, expected 1 or ", channels);
    return planner.Cast(list, TENON_FLOAT32).BroadcastTo({channels});
  };
  Tensor weights{TENON_FLOAT32, product.b.buffer,
                 sdk::Layout::Dense({sdk::ElementCount(shape) / channels, channels})};
  if (product.b_zero) weights = planner.Dense(planner.Combine(kSub, weights, row(*product.b_zero)));
  if (!product.scales) {
    Tensor x = planner.Cast(product.a, TENON_FLOAT32);
    if (product.a_zero) x = planner.Combine(kSub, x, planner.Cast(*product.a_zero, TENON_FLOAT32));
    return planner.Set(
        node.outputs[0],
        planner.Cast(PlanSliding(planner, node, x, WindowOp::kConvolve, weights), TENON_INT32));
  }
  EpilogueTensors epilogue{.scale = planner.Dense(row(*product.scales))};
  if (product.biases) epilogue.bias = planner.Dense(row(*product.biases));
  if (product.offsets)
    epilogue.bias = planner.Dense(planner.Combine(kMul, row(*product.offsets), *epilogue.scale));
  if (!product.a_zero || !product.c_zero || product.c_zero->count() != 1)
    sdk::Fail(TENON_INVALID_ARGUMENT, "the input and the result need one zero point each");
  planner.Set(node.outputs[0],
              PlanSliding(planner, node, product.a, WindowOp::kConvolve, weights, epilogue,
                          {{planner.Cast(*product.a_zero, product.a.type), *product.c_zero,
                            product.has_relu}}));
}

void PlanIntegerConv(Planner& planner, const sdk::Node& node) {
  IntegerProduct product = OperandsOf(planner, node);
  const sdk::Shape& weights = planner.Info(node.inputs[sdk::WeightsInput(node)]).shape;
  sdk::Require(!product.a_zero || product.a_zero->count() == 1,
               "the input has more than one zero point");
  if (Slides(node, weights)) return PlanDepthwise(planner, node, product, weights);
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const int64_t groups = sdk::ConvGroups(node);
  const Tensor zero = product.a_zero
                          ? planner.Cast(planner.Reshape(*product.a_zero, {}), product.a.type)
                          : planner.Scalar(0, product.a.type);
  product.run = RunOf(node, weights);
  const Tensor x = WithSlack(
      planner,
      PaddedInput(planner, AsUnsigned(planner, product.a), window, AsUnsigned(planner, zero)),
      sdk::ChannelsLast(weights.size()), product.run);
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const Tensor y = planner.New(info.type, info.shape, sdk::ChannelsLast(x.rank()));

  product.a = x.With(WindowRows(x.layout, window, groups));
  product.row_rank = 1 + window.size();
  product.batch = sdk::Layout::Dense({groups});
  product.c = y.With(GroupResults(info.shape, groups));
  product.is_grouped = true;
  PlanIntegerProduct(planner, product);
  planner.Set(node.outputs[0], y);
}

const KernelFamily kFamily{
    {.op_type = "com.microsoft.DynamicQuantizeMatMul",
     .types = kFloat32,
     .plan = PlanIntegerMatMul,
     .packer = {.form = MatrixForm, .form_inputs = 0b10}},
    {.op_type = "com.microsoft.MatMulIntegerToFloat",
     .types = kBytes,
     .plan = PlanIntegerMatMul,
     .packer = {.form = MatrixForm, .form_inputs = 0b10}},
    {.op_type = "ConvInteger",
     .types = kBytes,
     .plan = PlanIntegerConv,
     .packer = {.form = ConvForm, .form_inputs = 0b10}},
    {.op_type = "MatMulInteger",
     .types = kBytes,
     .plan = PlanIntegerMatMul,
     .packer = {.form = MatrixForm, .form_inputs = 0b10}},
    {.op_type = "QLinearConv",
     .types = kBytes,
     .plan = PlanIntegerConv,
     .typed_inputs = 0b10000001,
     .packer = {.form = ConvForm, .form_inputs = 0b1000}},
    {.op_type = "QLinearMatMul",
     .types = kBytes | sdk::kFloat8s,
     .plan = PlanLinearMatMul,
     .typed_inputs = 0b10000001,
     .packer = {.form = MatrixForm, .form_inputs = 0b1000, .suits = IsPlainlyQuantized}},
};

}  // namespace
}  // namespace tenon::cpu
