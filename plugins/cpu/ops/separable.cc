#include "plugins/cpu/ops/separable.h"

#include <algorithm>

namespace tenon::cpu {
namespace {

constexpr int64_t kMaxPieceFloats = 128 << 10;
// If threads share rows, the next product finds them in another core's cache.
constexpr double kSharingCost = 1.25;
constexpr int64_t kChannelUnit = 64;

// Each image's result is cut into bands of rows and parts of the channels.
struct Pieces {
  // The input rows [first, end) that a band's windows touch.
  std::pair<int64_t, int64_t> InputOf(const sdk::WindowAxis& height, int64_t band) const {
    const int64_t last = height.Start(height.output * (band + 1) / bands - 1) +
                         (height.kernel - 1) * height.dilation;
    return {std::clamp<int64_t>(height.Start(height.output * band / bands), 0, height.input),
            std::clamp<int64_t>(last + 1, 0, height.input)};
  }

  int64_t bands;
  int64_t parts;
  int64_t part_width;
  int64_t size;  // Of the largest, in floats.
};

// Bands repeat the rows that they share, and parts the reading of A.
Pieces Cut(const SlidingStep& step, int64_t threads) {
  const sdk::WindowAxis& height = step.height;
  const int64_t units = sdk::DivideUp(step.channels, kChannelUnit);
  Pieces best{};
  double least_cost = INFINITY;
  for (int64_t bands = 1; bands <= height.output; bands += 1 + bands / 16) {
    const int64_t rows = std::min((sdk::DivideUp(height.output, bands) - 1) * height.stride +
                                      (height.kernel - 1) * height.dilation + 1,
                                  height.input);
    for (int64_t parts = 1; parts <= units; parts += 1 + parts / 8) {
      const int64_t width = std::min(sdk::DivideUp(units, parts) * kChannelUnit, step.channels);
      const Pieces pieces{bands, sdk::DivideUp(step.channels, width), width,
                          rows * step.width.input * width};
      const double spill = std::max(static_cast<double>(pieces.size) / kMaxPieceFloats, 1.0);
      const double cost =
          static_cast<double>(sdk::DivideUp(step.batch * bands * pieces.parts, threads) * rows *
                              (width + kChannelUnit)) *
          spill * (step.batch * bands < threads ? kSharingCost : 1);
      if (cost < least_cost) std::tie(best, least_cost) = std::pair{pieces, cost};
    }
  }
  return best;
}

struct SeparableStep {
  void operator()(const Frame& frame) const {
    const sdk::WindowAxis& height = depthwise.height;
    const int64_t width = depthwise.width.input;
    frame.pool.For(
        depthwise.batch * pieces.bands * pieces.parts, [&](int64_t task, int64_t thread) {
          const int64_t image = task / pieces.parts / pieces.bands;
          const int64_t band = task / pieces.parts % pieces.bands;
          const int64_t channel = task % pieces.parts * pieces.part_width;
          const int64_t channels = std::min(pieces.part_width, depthwise.channels - channel);
          const auto [top, bottom] = pieces.InputOf(height, band);
          const int64_t first = (image * height.input + top) * width;
          const int64_t pixels = (bottom - top) * width;
          float* const piece = scratch.Of(frame, thread);
          const int64_t blocks = sdk::DivideUp(pixels, kMaxBlockRows);
          for (int64_t block = 0; block < blocks; ++block) {
            const int64_t row = pixels * block / blocks;
            product.Multiply(
                frame, thread, 0,
                {first + row, first + pixels * (block + 1) / blocks, channel, channel + channels},
                {piece + row * channels, channels, product.epilogue.In(frame).At(channel, 0)});
          }
          for (int64_t row = height.output * band / pieces.bands;
               row < height.output * (band + 1) / pieces.bands; ++row)
            depthwise.Slide(frame, image * height.output + row, {piece, first, channel, channels});
        });
  }

  ProductRefs product;
  SlidingStep depthwise;
  Pieces pieces;
  Scratch scratch;
};

}  // namespace

bool FeedsDepthwise(const Planner& planner, sdk::ValueId value) {
  const sdk::Wiring& wiring = planner.stage().wiring();
  if (wiring.is_output[value] || wiring.users[value].size() != 1 || planner.Info(value).rank() != 4)
    return false;
  const sdk::Node& user = planner.graph().nodes[wiring.users[value][0]];
  return user.Is("Conv") && user.inputs[0] == value &&
         IsDepthwise(user, planner.Info(user.inputs[1]).shape);
}

void PlanSeparable(Planner& planner, const Product& product, const SlidingStep& depthwise) {
  const Pieces pieces = Cut(depthwise, planner.thread_count());
  planner.AddStep(SeparableStep{
      {planner, product, kMaxBlockRows}, depthwise, pieces, planner.NewScratch(pieces.size, 1)});
}

}  // namespace tenon::cpu
