#include "tenon/sdk/planning/kernels/elementwise.h"

#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/ops/map.h"

namespace tenon::vulkan {
namespace {

Tensor Like(Planner& planner, sdk::ElementType type, const Tensor& x) {
  return sdk::NewResult(planner, type, std::array{x});
}

void PlanWhere(Planner& planner, const sdk::Node& node) {
  const std::array operands{planner.Input(node, 0), planner.Input(node, 1), planner.Input(node, 2)};
  planner.Set(node.outputs[0],
              planner.Map(kMapWhere, sdk::NewResult(planner, operands[1].type, operands),
                          {operands.begin(), operands.end()}));
}

void PlanIsNaN(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  planner.Set(node.outputs[0], planner.Map(kMapIsNan, Like(planner, TENON_BOOL, x), {x}));
}

void PlanNot(Planner& planner, const sdk::Node& node) {
  const Tensor yes = planner.Literal({TENON_BOOL, {}, {{std::byte{1}}}});
  planner.Set(node.outputs[0], planner.Combine(sdk::Binary::kXor, planner.Input(node, 0), yes));
}

void PlanRange(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const auto scalar = [&](size_t input) { return planner.Reshape(planner.Input(node, input), {}); };
  const Tensor steps = planner.Combine(
      sdk::Binary::kMul, planner.Map(kMapIndex, planner.New(info.type, info.shape), {}), scalar(2));
  planner.Set(node.outputs[0], planner.Combine(sdk::Binary::kAdd, steps, scalar(0)));
}

const KernelFamily kFamily{
    {"IsNaN", sdk::kFloat32, PlanIsNaN},
    {"Not", sdk::kBool, PlanNot},
    {"Range", kDeviceTypes, PlanRange},
    {"Where", kDeviceTypes, PlanWhere, 0b10},
};

}  // namespace

void Planner::Copy(const Tensor& from, const Tensor& to) { Map(kMapConvert, to, {from}); }

Tensor Planner::Activate(const sdk::Activation& function, const Tensor& x) {
  return Map(kMapFunction, Like(*this, x.type, x), {x}, function);
}

Tensor Planner::Combine(sdk::Binary op, const Tensor& a, const Tensor& b) {
  return Map(static_cast<int>(op),
             sdk::NewResult(*this, sdk::IsPredicate(op) ? TENON_BOOL : a.type, std::array{a, b}),
             {a, b});
}

Tensor Planner::Cast(const Tensor& x, sdk::ElementType type) {
  return x.type == type ? x : Map(kMapConvert, Like(*this, type, x), {x});
}

}  // namespace tenon::vulkan
