// Softmax and normalisation.
#include "plugins/vulkan/call.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/rows.inc"

constexpr uint32_t kRowsCode[] = {
#include "plugins/vulkan/rows.spv"
};
constexpr Shader kRows{"rows", kRowsCode};

void PlanRows(Planner& planner, const sdk::RowNorm& rows, bool is_softmax) {
  constexpr int64_t kMaxShortWidth = 1024;
  Call call(planner, RowParams{.count = Narrow(rows.count()),
                               .width = Narrow(rows.width),
                               .epsilon = rows.epsilon});
  call.Reads(call.x, rows.x);
  call.Reads(call.scale, rows.scale);
  call.Reads(call.bias, rows.bias);
  call.Writes(call.y, rows.y);
  call.Writes(call.mean, rows.mean);
  call.Writes(call.inverse_deviation, rows.inverse_deviation);
  const bool is_short = rows.width <= kMaxShortWidth;
  const bool is_wide = rows.width % 4 == 0 && AreAligned({rows.x, rows.y, rows.scale, rows.bias});
  call.Launch(kRows, RowVariant{Flag(is_softmax), Flag(is_short), Flag(is_wide)},
              sdk::DivideUp(rows.count(), is_short ? kShortRowsPerGroup : 1));
}

}  // namespace

void Planner::Softmax(const Tensor& x, const Tensor& y, int64_t width) {
  PlanRows(*this, {x, y, width}, true);
}

void Planner::Normalize(const sdk::RowNorm& rows) { PlanRows(*this, rows, false); }

}  // namespace tenon::vulkan
