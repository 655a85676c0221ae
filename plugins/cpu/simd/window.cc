#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/window.cc"
#include "hwy/foreach_target.h"

#include <algorithm>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// How a row's input and output are stored.
struct Floats {
  static HWY_INLINE Vector Load(const WindowRow& row, int64_t at, auto access) {
    return access.Load(static_cast<const float*>(row.input) + at);
  }
  static HWY_INLINE void Store(const WindowRow& row, int64_t at, auto access, Vector value) {
    access.Store(value, static_cast<float*>(row.output) + at);
  }
};

struct Bytes {
  static HWY_INLINE Vector Load(const WindowRow& row, int64_t at, auto access) {
    return LoadSteps(access, static_cast<const uint8_t*>(row.input) + at, row.codings[0]);
  }
  static HWY_INLINE void Store(const WindowRow& row, int64_t at, auto access, Vector value) {
    StoreSteps(access, value, row.codings[1], static_cast<uint8_t*>(row.output) + at);
  }
};

// Neighbouring output pixels whose windows have the same taps on the input.
struct Pixels {
  int64_t first;
  int64_t first_tap;
  int64_t tap_count;
  float divisor;
};

template <class Storage, WindowOp kOp, int kPixels, int kVectors, class Access>
HWY_INLINE void SlideTile(const WindowRow& row, const Pixels& pixels, int64_t channel,
                          Access access) {
  const int64_t channels = row.all_channels;
  Vector sums[kPixels][kVectors];
  const auto for_sums = [&](const auto& body) {
    HWY_UNROLL(4)
    for (int p = 0; p < kPixels; ++p) {
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v)
        body(sums[p][v], v * kLanes, p * channels + v * kLanes, access);
    }
  };
  for_sums([](Vector& sum, int64_t, int64_t, auto) {
    sum = Splat(kOp == WindowOp::kMax ? -kInfinity : 0);
  });

  const int64_t pixel_step = row.width.stride * row.channels;
  const int64_t tap_step = row.width.dilation * row.channels;
  const int64_t input_start =
      row.width.Start(pixels.first) * row.channels + pixels.first_tap * tap_step + channel;
  const int64_t weight_start = pixels.first_tap * channels + channel;
  for (int64_t z = 0; z < row.depth.count; ++z) {
    for (int64_t y = 0; y < row.height.count; ++y) {
      int64_t input = input_start + z * row.depth.input_step + y * row.height.input_step;
      int64_t weight = weight_start + z * row.depth.weight_step + y * row.height.weight_step;
      for (int64_t x = 0; x < pixels.tap_count; ++x, input += tap_step, weight += channels) {
        HWY_UNROLL(8)
        for (int v = 0; v < kVectors; ++v) {
          HWY_UNROLL(4)
          for (int p = 0; p < kPixels; ++p) {
            const Vector value = Storage::Load(row, input + p * pixel_step + v * kLanes, access);
            Vector& sum = sums[p][v];
            if constexpr (kOp == WindowOp::kConvolve) {
              sum = hn::MulAdd(value, access.Load(row.weights + weight + v * kLanes), sum);
            } else {
              sum = kOp == WindowOp::kMax ? Larger(value, sum) : hn::Add(value, sum);
            }
          }
        }
      }
    }
  }

  const int64_t element = pixels.first * channels + channel;
  if constexpr (kOp == WindowOp::kConvolve) FinishAll(for_sums, row.epilogue.At(channel, element));
  for_sums([&](Vector& sum, int64_t, int64_t at, auto) {
    Storage::Store(row, element + at, access,
                   kOp == WindowOp::kAverage ? hn::Div(sum, Splat(pixels.divisor)) : sum);
  });
}

// Eight independent sums at a time hide the latency of each step.
template <class Storage, WindowOp kOp, int kPixels>
HWY_NOINLINE HWY_FLATTEN void SlideChannels(const WindowRow& given, const Pixels& pixels) {
  const WindowRow row = given;  // A copy cannot alias the stores.
  constexpr int kVectors = 8 / kPixels;
  int64_t channel = 0;
  for (; channel + kVectors * kLanes <= row.channels; channel += kVectors * kLanes) {
    SlideTile<Storage, kOp, kPixels, kVectors>(row, pixels, channel, Whole{});
  }
  ForVectors(row.channels - channel, [&](int64_t rest, auto access) {
    SlideTile<Storage, kOp, kPixels, 1>(row, pixels, channel + rest, access);
  });
}

template <class Storage, WindowOp kOp>
void SlideRow(const WindowRow& row) {
  constexpr int kPixels = 4;
  const sdk::WindowAxis& width = row.width;
  const int64_t reach = (kPixels - 1) * width.stride + (width.kernel - 1) * width.dilation;
  for (int64_t x = 0; x < width.output;) {
    if (x + kPixels <= width.output && width.Start(x) >= 0 &&
        width.Start(x) + reach < width.input) {
      SlideChannels<Storage, kOp, kPixels>(
          row, {x, 0, width.kernel, static_cast<float>(row.counted_taps * width.kernel)});
      x += kPixels;
      continue;
    }
    const auto [first, last] = width.Taps(x);
    const auto [low, high] =
        row.op == WindowOp::kAverageWithPadding ? width.PaddedTaps(x) : std::pair{first, last};
    SlideChannels<Storage, kOp, 1>(
        row, {x, first, last - first, static_cast<float>(row.counted_taps * (high - low))});
    ++x;
  }
}

constexpr int kStripPixels = 7;

// A strip of a depthwise convolution with a common kernel width. Each input is loaded once for all
// the windows that it lies in. With kClips, some may lie in the padding.
template <class Storage, int kKernel, int kStride, bool kClips>
HWY_NOINLINE HWY_FLATTEN void ConvolveStrip(const WindowRow& given, int64_t first) {
  constexpr int kReach = (kStripPixels - 1) * kStride + kKernel;
  const WindowRow row = given;  // A copy cannot alias the stores.
  const int64_t channels = row.all_channels;
  const int64_t start = row.width.Start(first);
  const int64_t low = -start;
  const int64_t high = row.width.input - start;
  ForVectors(row.channels, [&](int64_t channel, auto access) {
    Vector sums[kStripPixels];
    const auto for_sums = [&](const auto& body) {
      HWY_UNROLL(8)
      for (int p = 0; p < kStripPixels; ++p) body(sums[p], 0, p * channels, access);
    };
    for_sums([](Vector& sum, int64_t, int64_t, auto) { sum = hn::Zero(kFloats); });
    for (int64_t y = 0; y < row.height.count; ++y) {
      Vector weights[kKernel];
      HWY_UNROLL(8)
      for (int tap = 0; tap < kKernel; ++tap) {
        weights[tap] =
            access.Load(row.weights + y * row.height.weight_step + tap * channels + channel);
      }
      int64_t at = y * row.height.input_step + start * row.channels + channel;
      HWY_UNROLL(20)
      for (int x = 0; x < kReach; ++x, at += row.channels) {
        if (kClips && (x < low || x >= high)) continue;
        const Vector value = Storage::Load(row, at, access);
        HWY_UNROLL(8)
        for (int p = 0; p < kStripPixels; ++p) {
          const int tap = x - p * kStride;
          if (tap >= 0 && tap < kKernel) sums[p] = hn::MulAdd(value, weights[tap], sums[p]);
        }
      }
    }
    const int64_t element = first * channels + channel;
    FinishAll(for_sums, row.epilogue.At(channel, element));
    for_sums([&](Vector& sum, int64_t, int64_t at, auto) {
      Storage::Store(row, element + at, access, sum);
    });
  });
}

// False if the row is not of this kind. The last strip may overlap the one before.
template <class Storage, int kKernel, int kStride>
bool ConvolveInStrips(const WindowRow& row) {
  const sdk::WindowAxis& width = row.width;
  if (width.kernel != kKernel || width.stride != kStride || width.dilation != 1 ||
      width.output < kStripPixels || row.depth.count != 1) {
    return false;
  }
  for (int64_t x = 0; x < width.output; x += kStripPixels) {
    const int64_t first = std::min(x, width.output - kStripPixels);
    const bool clips =
        width.Start(first) < 0 || width.Start(first + kStripPixels - 1) + kKernel > width.input;
    (clips ? ConvolveStrip<Storage, kKernel, kStride, true>
           : ConvolveStrip<Storage, kKernel, kStride, false>)(row, first);
  }
  return true;
}

template <class Storage>
void Convolve(const WindowRow& row) {
  const bool is_done = ConvolveInStrips<Storage, 3, 1>(row) ||
                       ConvolveInStrips<Storage, 3, 2>(row) ||
                       ConvolveInStrips<Storage, 5, 1>(row) ||
                       ConvolveInStrips<Storage, 5, 2>(row) || ConvolveInStrips<Storage, 7, 1>(row);
  if (!is_done) SlideRow<Storage, WindowOp::kConvolve>(row);
}

void Slide(const WindowRow& row) {
  if (row.has_bytes) {
    Convolve<Bytes>(row);
  } else if (row.op == WindowOp::kConvolve) {
    Convolve<Floats>(row);
    FinishActivation(row.epilogue, static_cast<float*>(row.output), row.width.output, row.channels,
                     row.all_channels);
  } else if (row.op == WindowOp::kMax) {
    SlideRow<Floats, WindowOp::kMax>(row);
  } else {
    SlideRow<Floats, WindowOp::kAverage>(row);
  }
}

WindowFunctions WindowTable() { return {Slide}; }

}  // namespace

}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(WindowTable);

WindowFunctions WindowFunctionsFor(size_t target) {
  return HWY_DISPATCH_TABLE(WindowTable)[target]();
}

}  // namespace tenon::cpu
#endif
