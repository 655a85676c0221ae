#include "plugins/cpu/packing.h"

namespace tenon::cpu {
namespace {

sdk::Layout AtOrigin(sdk::Layout layout) {
  layout.offset = 0;
  return layout;
}

// `count` panels of `width` columns from column `first` on: [batch..., panels, depth..., width].
sdk::Layout AsPanels(const sdk::Layout& source, size_t batch_rank, int64_t first, int64_t count,
                     int64_t width) {
  sdk::Layout panels = source.Slice(source.rank() - 1, first, width);
  const auto position = static_cast<ptrdiff_t>(batch_rank);
  panels.shape.insert(panels.shape.begin() + position, count);
  panels.strides.insert(panels.strides.begin() + position, width * source.strides.back());
  return panels;
}

}  // namespace

Packing Packing::Dense(const sdk::Layout& source) {
  Packing packing;
  packing.element_count_ = sdk::ElementCount(source.shape);
  packing.recipe_ = sdk::StrCat("dense ", source.shape, " by ", source.strides);
  packing.Add(AtOrigin(source), sdk::Layout::Dense(source.shape));
  return packing;
}

Packing Packing::Panels(const Tiling& gemm, const sdk::Layout& source, size_t batch_rank) {
  const int64_t columns = source.shape.back();
  const int64_t depth = sdk::ElementCount(source.SelectRange(batch_rank, source.rank() - 1).shape);
  sdk::Shape shape = source.SelectRange(0, batch_rank).shape;
  shape.push_back(depth * sdk::RoundUp(columns, gemm.lanes));

  Packing packing;
  packing.batch_ = sdk::Layout::Dense(shape).SelectRange(0, batch_rank);
  packing.element_count_ = sdk::ElementCount(shape);
  packing.recipe_ = sdk::StrCat("panels of ", gemm.panel_width, " in ", gemm.lanes, "s, ",
                                batch_rank, " batch axes, ", source.shape, " by ", source.strides);

  const auto add_panels = [&](int64_t first, int64_t count, int64_t width) {
    const sdk::Layout from = AsPanels(AtOrigin(source), batch_rank, first, count, width);
    sdk::Shape padded = from.shape;
    padded.back() = sdk::RoundUp(width, gemm.lanes);
    sdk::Layout to = sdk::Layout::Dense(padded);
    std::copy_n(packing.batch_.strides.begin(), batch_rank, to.strides.begin());
    to.offset = first * depth;
    packing.Add(from, to.Slice(to.rank() - 1, 0, width));
    const sdk::Layout padding = to.Slice(to.rank() - 1, width, padded.back() - width);
    packing.Add(sdk::Layout{}.BroadcastTo(padding.shape), padding, /*is_padding=*/true);
  };
  const int64_t rest = columns % gemm.panel_width;
  add_panels(0, columns / gemm.panel_width, gemm.panel_width);
  add_panels(columns - rest, 1, rest);
  return packing;
}

void Packing::Add(const sdk::Layout& from, const sdk::Layout& to, bool is_padding) {
  if (sdk::ElementCount(to.shape) == 0) return;
  parts_.push_back({sdk::StridedCopy(from, to, sizeof(float)), from.offset, to.offset, is_padding});
}

void Packing::Run(const float* source, float* packed, const sdk::ThreadPool& pool) const {
  static constexpr float kZero = 0;
  for (const Part& part : parts_) {
    part.copy.Run(part.is_padding ? &kZero : source + part.from, packed + part.to, pool);
  }
}

}  // namespace tenon::cpu
