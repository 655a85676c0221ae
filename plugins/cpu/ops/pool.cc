#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/sliding.h"

namespace tenon::cpu {
namespace {

void PlanPool(Planner& planner, const sdk::Node& node) {
  const WindowOp op = node.Is("MaxPool")                ? WindowOp::kMax
                      : sdk::AverageCountsPadding(node) ? WindowOp::kAverageWithPadding
                                                        : WindowOp::kAverage;
  planner.Set(node.outputs[0], PlanSliding(planner, node, op));
}

std::string PoolObjection(const sdk::Node& node) {
  if (node.Output(1) != sdk::kNoValue) return "the Indices output is not supported";
  return node.Ints("kernel_shape").size() > kMaxSlidingAxes ? "more than 3 spatial axes" : "";
}

const KernelFamily kFamily{
    {"AveragePool", kFloat32, PlanPool, 1, PoolObjection},
    {"MaxPool", kFloat32, PlanPool, 1, PoolObjection},
};

}  // namespace
}  // namespace tenon::cpu
