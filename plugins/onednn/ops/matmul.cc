#include "tenon/sdk/ops/matmul.h"

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/ops/fused.h"
#include "plugins/onednn/ops/quantized.h"

namespace tenon::onednn {
namespace {

DescribeProduct Describer(const dnnl::engine& engine, const Arithmetic& arithmetic) {
  return [engine, arithmetic](const Desc& x, const Desc& weights, const Desc& bias, const Desc& y,
                              const dnnl::post_ops& post_ops) -> dnnl::primitive_desc {
    return dnnl::matmul::primitive_desc(engine, x, weights, bias, y,
                                        arithmetic.AttributesWith(post_ops),
                                        /*allow_empty=*/true);
  };
}

// Whether a stack of matrices holds only one.
bool IsSingle(const sdk::Layout& matrices) {
  return sdk::ElementCount(matrices.SelectRange(0, matrices.rank() - 2).shape) == 1;
}

sdk::Layout LastTwo(const sdk::Layout& matrices) {
  return matrices.SelectRange(matrices.rank() - 2, matrices.rank());
}

// oneDNN's kernel takes its blocked layout for any number of rows.
std::optional<Reordering> ChooseMatrixLayout(const Machine& machine, const sdk::Graph& graph,
                                             const sdk::Node& node) {
  constexpr int64_t kTypicalRows = 128;
  const sdk::Layout matrices = sdk::RightMatrices(
      node,
      sdk::Layout::Dense(graph.values[node.inputs[sdk::WeightsInput(node)]].constant.shape()));
  if (!IsSingle(matrices)) return std::nullopt;
  const sdk::Layout matrix = LastTwo(matrices);
  const Arithmetic arithmetic(machine, graph, node);
  const auto rows_of = [&](sdk::ElementType type, int64_t width) {
    return DescOf(type, sdk::Layout::Dense({kTypicalRows, width}));
  };
  const auto describe = [&](const Desc& weights) {
    return Describer(machine.engine, arithmetic)(rows_of(arithmetic.x, matrix.shape[0]), weights,
                                                 {}, rows_of(arithmetic.y, matrix.shape[1]), {});
  };
  // With narrow vectors, panels half as wide as oneDNN's choice stay in the cache, and gain a
  // tenth.
  dnnl::primitive_desc descriptor;
  if (!machine.has_wide_vectors && arithmetic.weights == TENON_FLOAT32) {
    descriptor =
        describe({matrix.shape, dnnl::memory::data_type::f32, dnnl::memory::format_tag::BA16a32b});
  }
  if (!IsFast(descriptor)) descriptor = describe(AnyDesc(arithmetic.weights, matrix.shape));
  if (!descriptor) return std::nullopt;
  return {{DescOf(arithmetic.source, sdk::Layout::Dense(matrix.shape, matrix.Order())),
           descriptor.weights_desc(0)}};
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanMatMul(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {.op_type = "Gemm",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = ChooseMatrixLayout},
    {.op_type = "MatMul",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = ChooseMatrixLayout},
    {.op_type = "QLinearMatMul",
     .types = sdk::SetOf(TENON_INT8, TENON_UINT8),
     .plan = PlanAlone,
     .objection = UnlessFused,
     .packer = ChooseMatrixLayout},
};

}  // namespace

void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  Tensor a = planner.Stored(node.inputs[0]);
  a.layout = sdk::LeftMatrices(node, a.layout);
  const sdk::ValueId weights = node.inputs[sdk::WeightsInput(node)];
  const sdk::Layout right =
      sdk::RightMatrices(node, sdk::Layout::Dense(planner.Info(weights).shape));
  const sdk::Shape shape = sdk::ProductShape(a.shape(), right.shape);
  const int64_t depth = a.shape().back();
  const int64_t batch = sdk::ElementCount(sdk::Dims(shape).first(shape.size() - 2));

  // With one B for all, the batch is only more rows. Otherwise it becomes one axis.
  const bool is_single = IsSingle(right);
  const auto stacked = [&](const Tensor& matrices) {
    sdk::Shape full = shape;
    std::copy(matrices.shape().end() - 2, matrices.shape().end(), full.end() - 2);
    const int64_t count = IsSingle(matrices.layout) ? 1 : batch;
    const Tensor dense = planner.Factor(count == 1 ? matrices : matrices.BroadcastTo(full),
                                        sdk::AllAxes(count == 1 ? matrices.rank() : full.size()));
    const sdk::Shape sizes = LastTwo(matrices.layout).shape;
    return planner.Dense(planner.Reshape(dense, is_single ? sdk::Shape{count * sizes[0], sizes[1]}
                                                          : sdk::Shape{count, sizes[0], sizes[1]}));
  };
  Product product{
      .describe = Describer(planner.engine(), {planner.machine(), planner.graph(), node}),
      .x = stacked(a),
      .reordered = planner.weights().Find(node),
      .type = planner.TypeFor(match.output),
      .shape = is_single ? sdk::Shape{batch * shape.end()[-2], shape.back()}
                         : sdk::Shape{batch, shape.end()[-2], shape.back()},
      .is_convolution = false};
  if (node.Is("QLinearMatMul")) {
    AddQuantization(planner, node, product);
  } else {
    product.epilogue = sdk::ProductEpilogue(planner, match);
  }
  product.order = sdk::AllAxes(product.shape.size());
  product.channel_axis = product.shape.size() - 1;
  if (product.reordered == nullptr && depth != 0) {
    const Tensor b = planner.Stored(weights);
    product.weights = stacked(b.With(sdk::RightMatrices(node, b.layout)));
  }
  planner.Set(match.output,
              planner.Reshape(PlanProduct(planner, product), planner.Info(match.output).shape));
}

}  // namespace tenon::onednn
