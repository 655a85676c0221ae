#include "tenon/sdk/ops/matmul.h"

#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/ops/fused.h"
#include "plugins/vulkan/ops/product.h"

namespace tenon::vulkan {
namespace {

Arrangement ArrangeMatrices(const sdk::Node& node, const sdk::Layout& weights) {
  // A stack may have to be copied, which only floats can be.
  return {sdk::RightMatrices(node, weights), /*may_be_half=*/weights.rank() <= 2};
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanMatMul(planner, {.head = &node, .output = node.outputs[0]});
}

const KernelFamily kFamily{
    {"Gemm", sdk::kFloat32, PlanAlone, 0b11, nullptr, ArrangeMatrices},
    {"MatMul", sdk::kFloat32, PlanAlone, 0b11, nullptr, ArrangeMatrices},
};

}  // namespace

void PlanMatMul(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  Tensor a = planner.Input(node, 0);
  a.layout = sdk::LeftMatrices(node, a.layout);
  Tensor b = planner.Arranged(node);
  const sdk::Shape shape = sdk::ProductShape(a.shape(), b.shape());
  int64_t batch = sdk::ElementCount(sdk::Dims(shape).first(shape.size() - 2));

  // Makes a stack dense, with one matrix for all of the batch or one for each. Gives their
  // distance.
  const auto stack = [&](Tensor& matrices) -> int64_t {
    const sdk::Dims sizes = matrices.shape();
    const bool is_single = sdk::ElementCount(sizes.first(sizes.size() - 2)) == 1;
    const int64_t matrix_size = sdk::ElementCount(sizes.last(2));
    sdk::Shape full = shape;
    std::ranges::copy(sizes.last(2), full.end() - 2);
    matrices = planner.Dense(is_single ? matrices : matrices.BroadcastTo(full));
    return is_single ? 0 : matrix_size;
  };
  const int64_t a_stride = stack(a);
  const int64_t b_stride = stack(b);
  const int columns = Narrow(shape.back());
  const int depth = Narrow(a.shape().back());
  // With one B for all, the batch is only more rows.
  const int64_t rows = shape.end()[-2] * (b_stride == 0 ? std::exchange(batch, 1) : 1);

  const Tensor c = planner.New(TENON_FLOAT32, planner.Info(match.output).shape);
  PlanProduct(planner, {a,
                        b,
                        c,
                        sdk::ProductEpilogue(planner, match),
                        batch,
                        {.rows = Narrow(rows),
                         .columns = columns,
                         .channels = depth,
                         .a_pixel_stride = depth,
                         .a_batch_stride = Narrow(a_stride),
                         .b_batch_stride = Narrow(b_stride),
                         .c_row_stride = columns,
                         .c_batch_stride = Narrow(rows * columns)}});
  planner.Set(match.output, c);
}

}  // namespace tenon::vulkan
