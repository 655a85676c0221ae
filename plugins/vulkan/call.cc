#include "plugins/vulkan/call.h"

namespace tenon::vulkan {

int Narrow(int64_t number) {
  // With room for the part of the last workgroup that lies past the end.
  constexpr int64_t kLimit = (int64_t{1} << 31) - (1 << 20);
  if (std::abs(number) > kLimit) {
    sdk::Fail(TENON_UNSUPPORTED, "a tensor spans ", number, " elements, and the shaders count to ",
              kLimit);
  }
  return static_cast<int>(number);
}

void RequireCountable(const sdk::Layout& layout) {
  int64_t span = 0;
  for (size_t axis = 0; axis < layout.rank(); ++axis)
    span += std::abs(layout.strides[axis]) * (layout.shape[axis] - 1);
  Narrow(span);
}

bool AreAligned(std::initializer_list<std::optional<Tensor>> tensors) {
  return std::ranges::all_of(
      tensors, [](const auto& tensor) { return !tensor || tensor->layout.offset % 4 == 0; });
}

std::vector<sdk::Layout> Coalesced(std::span<const Tensor> tensors, size_t kept) {
  // In the first one's memory order, so that neighbouring invocations write neighbouring elements.
  const size_t free_rank = tensors[0].rank() - kept;
  const sdk::Axes order = tensors[0].layout.SelectRange(0, free_rank).Order();
  std::vector<sdk::Layout> layouts;
  for (const Tensor& tensor : tensors) layouts.push_back(tensor.layout.Select(order));
  sdk::Coalesce(layouts);
  for (size_t i = 0; i < tensors.size(); ++i) {
    const sdk::Layout tail = tensors[i].layout.SelectRange(free_rank, free_rank + kept);
    layouts[i].shape.insert(layouts[i].shape.end(), tail.shape.begin(), tail.shape.end());
    layouts[i].strides.insert(layouts[i].strides.end(), tail.strides.begin(), tail.strides.end());
  }
  if (layouts[0].rank() > kMaxRank) {
    sdk::Fail(TENON_UNSUPPORTED, "the shaders take ", kMaxRank, " axes, and ", tensors[0].shape(),
              " has more");
  }
  return layouts;
}

}  // namespace tenon::vulkan
