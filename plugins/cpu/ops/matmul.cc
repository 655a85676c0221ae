#include "plugins/cpu/ops/matmul.h"

#include "tenon/sdk/ops/matmul.h"

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/staged_weights.h"

namespace tenon::cpu {
namespace {

// For the types that have no vector kernel. Both are dense stacks of equally many matrices.
Tensor MultiplyPlainly(Planner& planner, const Tensor& a, const Tensor& b,
                       const sdk::Shape& shape) {
  Tensor c = planner.New(a.type, shape);
  sdk::VisitNumber(a.type, [&]<class T>(T) {
    planner.AddStep([count = c.count() / shape.back(), rows = shape.end()[-2],
                     columns = shape.back(), depth = a.shape().back(),
                     left = planner.Use<const T>(a), right = planner.Use<const T>(b),
                     result = planner.Use<T>(c)](const Frame& frame) {
      frame.pool.ForRanges(count, depth * columns, [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          T* __restrict sums = frame[result] + row * columns;
          std::fill_n(sums, columns, 0);
          for (int64_t k = 0; k < depth; ++k) {
            const T factor = frame[left][row * depth + k];
            const T* terms = frame[right] + (row / rows * depth + k) * columns;
            for (int64_t i = 0; i < columns; ++i) {
              sums[i] = sdk::Apply<sdk::Binary::kAdd>(
                  sums[i], sdk::Apply<sdk::Binary::kMul>(factor, terms[i]));
            }
          }
        }
      });
    });
  });
  return c;
}

// For float32. `b` is in panels or staged, and `right` is the shape that it had.
Tensor MultiplyPacked(Planner& planner, Tensor a, const Tensor& b, const sdk::Shape& right,
                      const EpilogueTensors& epilogue = {}, bool is_staged = false) {
  if (a.layout.strides.back() != 1) a = planner.Dense(a);
  const sdk::Shape shape = sdk::ProductShape(a.shape(), right);
  Tensor result = planner.New(TENON_FLOAT32, shape);
  Product product{.epilogue = epilogue, .is_staged = is_staged};
  if (b.count() == 1) {
    // With one B for all, the batch is only more rows.
    product.a = a;
    product.row_rank = a.rank() - 1;
    product.b = b.With({});
    product.c = planner.Reshape(result, {result.count() / shape.back(), shape.back()});
  } else {
    sdk::Shape left = shape;
    left.back() = a.shape().back();
    product.a = a.BroadcastTo(left);
    product.row_rank = 1;
    product.b = b.BroadcastTo({shape.begin(), shape.end() - 2});
    product.c = planner.Reshape(result, shape);
  }
  PlanProduct(planner, product);
  return result;
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  if (info.type == TENON_FLOAT32)
    return PlanMatMul(planner, {.head = &node, .output = node.outputs[0]});
  const Tensor a = planner.Input(node, 0);
  const Tensor b = planner.Input(node, 1);
  const sdk::GemmAttributes gemm(node);
  const auto scaled = [&](const Tensor& x, float factor) {
    return factor == 1
               ? x
               : planner.Cast(planner.Combine(sdk::Binary::kMul, planner.Cast(x, TENON_FLOAT64),
                                              planner.Scalar(factor, TENON_FLOAT64)),
                              x.type);
  };
  Tensor y = scaled(Multiply(planner, a.With(sdk::LeftMatrices(node, a.layout)),
                             b.With(sdk::RightMatrices(node, b.layout))),
                    gemm.alpha);
  if (node.Input(2) != sdk::kNoValue)
    y = planner.Combine(sdk::Binary::kAdd, y, scaled(planner.Input(node, 2), gemm.beta));
  planner.Set(node.outputs[0], planner.Reshape(y, info.shape));
}

const KernelFamily kFamily{
    {.op_type = "Gemm",
     .types = kNumbers,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackRight, TransformRight}},
    {.op_type = "MatMul",
     .types = kNumbers,
     .plan = PlanAlone,
     .typed_inputs = 0b11,
     .packer = {PackRight, TransformRight}},
};

}  // namespace

Packing PackRight(const Simd& simd, const sdk::Node& node, const sdk::Layout& weights) {
  const sdk::Layout matrices = sdk::RightMatrices(node, weights);
  return Packing::Panels(simd.gemm, matrices, matrices.rank() - 2);
}

std::optional<WeightTransform> TransformRight(const Simd& simd, const sdk::Graph& graph,
                                              const sdk::Node& node) {
  const sdk::Layout matrices = sdk::RightMatrices(
      node, sdk::Layout::Dense(graph.values[node.inputs[kPackedInput]].constant.shape()));
  const sdk::Layout matrix = matrices.SelectRange(matrices.rank() - 2, matrices.rank());
  if (sdk::ElementCount(matrix.shape) != sdk::ElementCount(matrices.shape)) return std::nullopt;
  return StagedWeights(simd, matrix.BroadcastTo({1, matrix.shape[0], matrix.shape[1]}));
}

Tensor MultiplyByRight(Planner& planner, const Tensor& a, const sdk::Node& node,
                       const EpilogueTensors& epilogue) {
  const sdk::Shape right =
      sdk::RightMatrices(node, sdk::Layout::Dense(planner.Info(node.inputs[kPackedInput]).shape))
          .shape;
  const std::optional<Tensor> staged = planner.Transformed(node);
  return MultiplyPacked(planner, a, staged ? *staged : planner.Packed(node), right, epilogue,
                        staged.has_value());
}

Tensor Multiply(Planner& planner, const Tensor& a, const Tensor& b) {
  const sdk::Shape shape = sdk::ProductShape(a.shape(), b.shape());
  if (sdk::ElementCount(shape) == 0) return planner.New(a.type, shape);
  if (a.type == TENON_FLOAT32) {
    return MultiplyPacked(
        planner, a, planner.Pack(Packing::Panels(planner.simd().gemm, b.layout, b.rank() - 2), b),
        b.shape());
  }
  const auto stacked = [&](const Tensor& matrices) {
    sdk::Shape full = shape;
    std::copy(matrices.shape().end() - 2, matrices.shape().end(), full.end() - 2);
    return planner.Dense(matrices.BroadcastTo(full));
  };
  return MultiplyPlainly(planner, stacked(a), stacked(b), shape);
}

void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  if (!node.domain.empty()) return PlanNBits(planner, match);
  Tensor a = planner.Input(node, 0);
  a.layout = sdk::LeftMatrices(node, a.layout);
  const Tensor result = MultiplyByRight(planner, a, node, sdk::ProductEpilogue(planner, match));
  planner.Set(match.output, planner.Reshape(result, planner.Info(match.output).shape));
}

}  // namespace tenon::cpu
