// ONNX Runtime's fused normalisations and activations.

#include <cstring>
#include "plugins/cpu/kernel.h"
#include "tenon/sdk/half.h"
#include "tenon/sdk/ops/indexing.h"
#include "tenon/sdk/ops/normalization.h"
#include "tenon/sdk/planning/kernels/reduce.h"

namespace tenon::cpu {
namespace {

using enum sdk::Binary;

Tensor Plus(Planner& planner, const Tensor& x, const sdk::Node& node, size_t input) {
  return node.Input(input) != sdk::kNoValue ? planner.Combine(kAdd, x, planner.Input(node, input))
                                            : x;
}

void PlanGelu(Planner& planner, const sdk::Node& node) {
  const sdk::Unary kind = node.op_type == "FastGelu" ? sdk::Unary::kGeluTanh : sdk::Unary::kGelu;
  planner.Set(node.outputs[0],
              planner.Activate({kind}, node.op_type == "Gelu"
                                           ? planner.Input(node, 0)
                                           : Plus(planner, planner.Input(node, 0), node, 1)));
}

void PlanQuickGelu(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  planner.Set(
      node.outputs[0],
      planner.Combine(
          kMul, x,
          planner.Activate({sdk::Unary::kSigmoid},
                           planner.Combine(kMul, x, planner.Scalar(node.Float("alpha", 1.702F))))));
}

// Sets the first output, and gives the inverse of each row's root mean square.
Tensor Simplified(Planner& planner, const sdk::Node& node, const Tensor& x, const Tensor& scale,
                  float epsilon) {
  std::vector<bool> axes(x.rank());
  std::fill(axes.begin() + sdk::NormalizeAxis(node.Int("axis", -1), x.rank()), axes.end(), true);
  const Tensor square =
      sdk::ReduceAxes(planner, sdk::Reduction::kMean, planner.Combine(kMul, x, x), axes);
  Tensor inverse =
      planner.Activate({sdk::Unary::kReciprocal},
                       planner.Activate({sdk::Unary::kSqrt},
                                        planner.Combine(kAdd, square, planner.Scalar(epsilon))));
  planner.Set(node.outputs[0], planner.Combine(kMul, planner.Combine(kMul, x, inverse), scale));
  return inverse;
}

void PlanSimplified(Planner& planner, const sdk::Node& node) {
  planner.Set(node.Output(1), Simplified(planner, node, planner.Input(node, 0),
                                         planner.Input(node, 1), sdk::Epsilon(node)));
}

// Over the last axis, into the first output. The scale and the bias are two inputs in a row.
void Normalize(Planner& planner, const sdk::Node& node, const Tensor& x, size_t scale_input,
               bool gives_statistics) {
  sdk::RowNorm rows{planner.Dense(x), planner.New(TENON_FLOAT32, x.shape()), x.shape().back(),
                    node.Float("epsilon", 1e-12F), planner.Dense(planner.Input(node, scale_input))};
  if (node.Input(scale_input + 1) != sdk::kNoValue)
    rows.bias = planner.Dense(planner.Input(node, scale_input + 1));
  for (const size_t output : {1, 2}) {
    if (!gives_statistics || node.Output(output) == sdk::kNoValue) continue;
    planner.Set(node.outputs[output],
                (output == 1 ? rows.mean : rows.inverse_deviation)
                    .emplace(planner.New(TENON_FLOAT32, planner.Info(node.outputs[output]).shape)));
  }
  if (rows.width != 0) planner.Normalize(rows);
  planner.Set(node.outputs[0], rows.y);
}

void PlanSkip(Planner& planner, const sdk::Node& node) {
  const bool is_simplified = node.op_type != "SkipLayerNormalization";
  const Tensor sum =
      Plus(planner, Plus(planner, planner.Input(node, 0), node, 1), node, is_simplified ? 3 : 4);
  planner.Set(node.Output(3), sum);
  if (!is_simplified) return Normalize(planner, node, sum, 2, /*gives_statistics=*/true);
  const Tensor inverse =
      Simplified(planner, node, sum, planner.Input(node, 2), node.Float("epsilon", 1e-12F));
  planner.Set(node.Output(1), planner.Scalar(0).BroadcastTo(inverse.shape()));
  planner.Set(node.Output(2), inverse);
}

// The table is not widened, but only the rows that are read.
Tensor LookUp(Planner& planner, const Tensor& table, const Tensor& ids) {
  sdk::Shape shape = ids.shape();
  shape.push_back(table.shape()[1]);
  const Tensor rows = planner.New(table.type, shape);
  planner.AddStep([count = ids.count(), entries = table.shape()[0],
                   size = shape.back() * sdk::ElementSize(table.type),
                   from = planner.Use<const char>(planner.Dense(table)),
                   at = planner.Use<const int64_t>(planner.Dense(planner.Cast(ids, TENON_INT64))),
                   to = planner.Use<char>(rows)](const Frame& frame) {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(frame[to] + i * size,
                  frame[from] + sdk::CheckedIndex(frame[at][i], entries) * size, size);
    }
  });
  return planner.Cast(rows, TENON_FLOAT32);
}

void PlanEmbed(Planner& planner, const sdk::Node& node) {
  const Tensor ids = planner.Input(node, 0);
  sdk::TensorInfo counting{TENON_INT64, {ids.shape()[1]}};
  counting.SetInts(sdk::AllAxes(ids.shape()[1]));
  const Tensor positions =
      node.Input(8) != sdk::kNoValue ? planner.Input(node, 8) : planner.Literal(counting);
  Tensor sum = planner.Combine(kAdd, LookUp(planner, planner.Raw(node.inputs[2]), ids),
                               LookUp(planner, planner.Raw(node.inputs[3]), positions));
  if (node.Input(1) != sdk::kNoValue && node.Input(4) != sdk::kNoValue) {
    sum = planner.Combine(kAdd, sum,
                          LookUp(planner, planner.Raw(node.inputs[4]), planner.Input(node, 1)));
  }
  Normalize(planner, node, sum, 5, /*gives_statistics=*/false);
  const Tensor mask = node.Input(7) != sdk::kNoValue
                          ? planner.Cast(planner.Input(node, 7), TENON_INT32)
                          : planner.Scalar(0, TENON_INT32).BroadcastTo(ids.shape());
  planner.Set(node.Output(1),
              planner.Reshape(sdk::ReduceAxes(planner, sdk::Reduction::kSum, mask, {false, true}),
                              {ids.shape()[0]}));
  planner.Set(node.Output(2), sum);
}

std::string EmbedObjection(const sdk::Node& node) {
  return node.Input(3) == sdk::kNoValue ? "it has no position_embedding" : "";
}

const KernelFamily kFamily{
    {"com.microsoft.BiasGelu", kFloat32, PlanGelu},
    {"com.microsoft.EmbedLayerNormalization", kFloat32, PlanEmbed, 0b1111100, EmbedObjection},
    {"com.microsoft.FastGelu", kFloat32, PlanGelu},
    {"com.microsoft.Gelu", kReals, PlanGelu},
    {"com.microsoft.QuickGelu", kFloat32, PlanQuickGelu},
    {"com.microsoft.SkipLayerNormalization", kFloat32, PlanSkip},
    {"com.microsoft.SkipSimplifiedLayerNormalization", kFloat32, PlanSkip},
    {"SimplifiedLayerNormalization", kFloat32, PlanSimplified, 0b11},
};

}  // namespace
}  // namespace tenon::cpu
