#include <bit>

#include "plugins/vulkan/call.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/reduce.inc"

constexpr uint32_t kReduceCode[] = {
#include "plugins/vulkan/reduce.spv"
};
constexpr Shader kReduce{"reduce", kReduceCode};

void PlanPass(Planner& planner, sdk::Reduction op, const sdk::Extents& size, const Tensor& x,
              const Tensor& y, float divisor) {
  // An invocation takes a few elements at least, and at most a number that keeps its sum exact.
  constexpr int64_t kFewest = 4;
  constexpr int64_t kMost = 256;
  const int64_t room = size.inner == 1 ? kGroupSize : size.inner < 16 ? 32 : 8;
  const auto sharers = static_cast<int>(
      std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(size.reduced / kFewest, 1, room))));
  const int64_t part_size = sharers * kMost;
  const int64_t parts = std::max<int64_t>(sdk::DivideUp(size.reduced, part_size), 1);
  const Tensor result =
      parts == 1 ? y : planner.New(TENON_FLOAT32, {size.outer, parts, size.inner});

  Call call(planner, ReduceParams{.outer = Narrow(size.outer),
                                  .reduced = Narrow(size.reduced),
                                  .inner = Narrow(size.inner),
                                  .part_count = Narrow(parts),
                                  .part_size = Narrow(part_size),
                                  .divisor = parts == 1 ? divisor : 1});
  call.Reads(call.x, x);
  call.Writes(call.y, result);
  const int lanes = kGroupSize / sharers;
  call.Launch(kReduce, ReduceVariant{static_cast<int>(op), lanes, Flag(size.inner == 1)},
              sdk::DivideUp(result.count(), lanes));
  if (parts != 1) PlanPass(planner, op, {size.outer, parts, size.inner}, result, y, divisor);
}

}  // namespace

void Planner::Reduce(sdk::Reduction op, const sdk::Extents& extents, const Tensor& x,
                     const Tensor& y) {
  PlanPass(*this, op, extents, x, y,
           op == sdk::Reduction::kMean ? static_cast<float>(extents.reduced) : 1);
}

}  // namespace tenon::vulkan
