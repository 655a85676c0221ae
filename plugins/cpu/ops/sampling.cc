// Operators that read an image at positions that are data.

#include <numeric>
#include <ranges>

#include "plugins/cpu/eager.h"

namespace tenon::cpu {
namespace {

struct Tap {
  int64_t pixel;
  double weight;
};
using Taps = std::vector<Tap>;

// The weighted sums in several planes, which share the work of reading the taps.
template <size_t kPlanes, class T>
std::array<double, kPlanes> Sample(const T* first, int64_t pixels, std::span<const Tap> taps) {
  std::array<double, kPlanes> sums{};
  for (const Tap& tap : taps) {
    for (size_t i = 0; i < kPlanes; ++i)
      sums[i] += static_cast<double>(first[i * pixels + tap.pixel]) * tap.weight;
  }
  return sums;
}

// Fills y[plane * stride + point] from each plane of x, with the taps of each point.
template <class T>
void SamplePlanes(const T* x, int64_t planes, int64_t pixels, const std::vector<Taps>& points, T* y,
                  int64_t stride) {
  int64_t plane = 0;
  const auto sample = [&]<int64_t kPlanes>() {
    for (; plane + kPlanes <= planes; plane += kPlanes) {
      for (T* to = y + plane * stride; const Taps& taps : points) {
        const std::array sums = Sample<kPlanes>(x + plane * pixels, pixels, taps);
        for (int64_t i = 0; i < kPlanes; ++i) to[i * stride] = sdk::Convert<T>(sums[i]);
        ++to;
      }
    }
  };
  sample.template operator()<4>();
  sample.template operator()<1>();
}

// Reads one axis after another, from the outermost. `taps` are those of the axes so far.
struct Sampler {
  enum class Padding : uint8_t { kZeros, kBorder, kReflection };

  void Extend(Taps& taps, double position, int64_t size) const {
    const double low = aligns_corners ? 0 : -0.5;
    const double high = static_cast<double>(size - 1) - low;
    const auto inside = [&](double x) {
      if (padding == Padding::kZeros || (x >= low && x <= high)) return x;
      if (padding == Padding::kBorder || low == high)
        return std::clamp<double>(x, 0, static_cast<double>(size - 1));
      return low + std::abs(std::remainder(x - low, 2 * (high - low)));
    };
    position = inside(width == 1 ? std::nearbyint(position) : position);
    const size_t count = taps.size();
    for (int i = 0; i < width; ++i) {
      const double at = std::floor(position) + i - (width == 4 ? 1 : 0);
      const double d = std::abs(at - position);
      const double weight = width == 1   ? 1
                            : width == 2 ? 1 - d
                            : d <= 1     ? (1.25 * d - 2.25) * d * d + 1
                                         : -0.75 * (((d - 5) * d + 8) * d - 4);
      const double pixel = inside(at);
      const bool exists = pixel >= 0 && pixel < static_cast<double>(size);
      for (size_t j = 0; exists && j < count; ++j) {
        taps.push_back(
            {taps[j].pixel * size + static_cast<int64_t>(pixel), taps[j].weight * weight});
      }
    }
    taps.erase(taps.begin(), taps.begin() + static_cast<ptrdiff_t>(count));
  }

  int width = 2;  // 1 for nearest, 2 for linear and 4 for cubic.
  Padding padding = Padding::kZeros;
  bool aligns_corners = false;
};

void GridSample(const Eager& op) {
  const sdk::Shape& image = op[0].shape;
  const int64_t axes = std::ssize(image) - 2;
  const sdk::Shape& grid = op[1].shape;
  sdk::Require(
      axes >= 1 && grid.size() == image.size() && grid[0] == image[0] && grid.back() == axes,
      "the grid ", grid, " does not fit the input ", image);
  const std::string mode = op.node.String("mode", "linear");
  const std::string padding = op.node.String("padding_mode", "zeros");
  const Sampler sampler{mode == "nearest"         ? 1
                        : mode.ends_with("cubic") ? 4
                                                  : 2,
                        padding == "border"       ? Sampler::Padding::kBorder
                        : padding == "reflection" ? Sampler::Padding::kReflection
                                                  : Sampler::Padding::kZeros,
                        op.node.Int("align_corners", 0) != 0};
  sdk::Shape shape(grid.begin(), grid.end() - 1);
  shape.insert(shape.begin() + 1, image[1]);
  const int64_t points = op[1].CountOf(1, grid.size() - 1);
  const int64_t pixels = op[0].CountOf(2, image.size());
  const std::vector<double> positions = op[1].Doubles();
  const auto find_taps = [&](int64_t point, Taps& taps) {
    taps.assign(pixels != 0 ? 1 : 0, {0, 1});
    for (int64_t axis = 0; axis < axes && pixels != 0; ++axis) {
      const double share = (positions[(point + 1) * axes - 1 - axis] + 1) / 2;
      const auto size = static_cast<double>(image[2 + axis]);
      // Rounded as the input's type would, which decides a tie for the nearest pixel.
      const double position = sampler.aligns_corners ? share * (size - 1) : share * size - 0.5;
      sampler.Extend(taps, op[1].type == TENON_FLOAT32 ? static_cast<float>(position) : position,
                     image[2 + axis]);
    }
  };
  // The taps of a block of points are found once, and then applied plane by plane.
  constexpr int64_t kBlock = 512;
  const int64_t blocks = sdk::DivideUp(points, kBlock);
  void* const y = op.Allocate(0, op[0].type, shape);
  op.frame.pool.For(image[0] * blocks, [&](int64_t block, int64_t /*thread*/) {
    const int64_t item = block / blocks;
    const int64_t first = block % blocks * kBlock;
    std::vector<Taps> taps(std::min(kBlock, points - first));
    Taps growing;  // So that each point allocates once.
    for (int64_t i = 0; i < std::ssize(taps); ++i) {
      find_taps(item * points + first + i, growing);
      taps[i] = growing;
    }
    sdk::VisitNumber(op[0].type, [&]<class T>(T) {
      SamplePlanes(op[0].As<T>() + item * image[1] * pixels, image[1], pixels, taps,
                   static_cast<T*>(y) + item * image[1] * points + first, points);
    });
  });
}

int64_t CheckedImage(double index, int64_t count) {
  sdk::Require(index >= 0 && index < static_cast<double>(count), "a region is in image ",
               sdk::Convert<int64_t>(index), " of ", count);
  return static_cast<int64_t>(index);
}

// The sampling points of each bin along one axis of a region. Those far outside the image are NaN.
struct Bins {
  Bins(const sdk::Node& node, double from, double to, int64_t count) {
    const bool is_centred = node.String("coordinate_transformation_mode",
                                        node.version < 16 ? "" : "half_pixel") == "half_pixel";
    const double scale = node.Float("spatial_scale", 1);
    start = from * scale - (is_centred ? 0.5 : 0);
    size = std::max((to - from) * scale, is_centred ? -HUGE_VAL : 1.0) / static_cast<double>(count);
    const int64_t ratio = node.Int("sampling_ratio", 0);
    samples = ratio > 0 ? ratio
                        : std::max<int64_t>(
                              sdk::Convert<int64_t>(std::ceil(static_cast<float>(size))), 0);
    sdk::Require(samples <= 4096, "a bin has ", samples,
                 " samples along one axis; the limit is 4096");
  }

  double Position(int64_t bin, int64_t sample, int64_t length) const {
    const double x = start + (static_cast<double>(bin) +
                              (static_cast<double>(sample) + 0.5) / static_cast<double>(samples)) *
                                 size;
    return x < -1 || x > static_cast<double>(length)
               ? NAN
               : std::min(std::max(x, 0.0), static_cast<double>(length - 1));
  }

  double start;
  double size;
  int64_t samples;
};

void RoiAlign(const Eager& op) {
  const sdk::Shape& image = op[0].Shaped({-1, -1, -1, -1}).shape;
  const sdk::Shape shape{op[1].Shaped({-1, 4}).shape[0], image[1], op.node.Int("output_height", 1),
                         op.node.Int("output_width", 1)};
  const std::vector<double> regions = op[1].Doubles();
  const std::vector<double> images = op[2].Shaped({shape[0]}).Doubles();
  const bool is_max = op.node.String("mode", "avg") == "max";
  void* const y = op.Allocate(0, op[0].type, shape);
  const int64_t bins = shape[2] * shape[3];
  const int64_t pixels = image[2] * image[3];
  op.frame.pool.For(shape[0], [&](int64_t region, int64_t /*thread*/) {
    const Bins down(op.node, regions[4 * region + 1], regions[4 * region + 3], shape[2]);
    const Bins across(op.node, regions[4 * region], regions[4 * region + 2], shape[3]);
    const int64_t first_plane = CheckedImage(images[region], image[0]) * image[1];
    const int64_t samples = down.samples * across.samples;
    for (int64_t bin = 0; bin < bins; ++bin) {
      std::vector<Taps> point(1);
      Taps& all = point[0];
      Taps taps;
      for (int64_t sample = 0; sample < samples; ++sample) {
        taps.assign(1, {0, 1});
        Sampler().Extend(taps, down.Position(bin / shape[3], sample / across.samples, image[2]),
                         image[2]);
        Sampler().Extend(taps, across.Position(bin % shape[3], sample % across.samples, image[3]),
                         image[3]);
        all.insert(all.end(), taps.begin(), taps.end());
      }
      sdk::VisitNumber(op[0].type, [&]<class T>(T) {
        const T* const x = op[0].As<T>() + first_plane * pixels;
        T* const to = static_cast<T*>(y) + region * image[1] * bins + bin;
        if (!is_max) {
          for (Tap& tap : all) tap.weight /= static_cast<double>(samples);
          return SamplePlanes(x, image[1], pixels, point, to, bins);
        }
        for (int64_t channel = 0; channel < image[1]; ++channel) {
          double result = all.empty() || std::ssize(all) < 4 * samples ? 0 : -HUGE_VAL;
          for (const Tap& tap : all)
            result = std::max(result, Sample<1>(x + channel * pixels, 0, {&tap, 1})[0]);
          to[channel * bins] = sdk::Convert<T>(result);
        }
      });
    }
  });
}

void MaxRoiPool(const Eager& op) {
  const sdk::Shape& image = op[0].Shaped({-1, -1, -1, -1}).shape;
  sdk::Shape shape = op.node.Ints("pooled_shape");
  sdk::Require(shape.size() == 2, "pooled_shape is ", shape);
  shape.insert(shape.begin(), {op[1].Shaped({-1, 5}).shape[0], image[1]});
  const std::vector<double> x = op[0].Doubles();
  const std::vector<float> regions = op[1].Floats();
  const float scale = op.node.Float("spatial_scale", 1);
  const std::span y = op.Zeros(shape);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const int64_t plane = i / (shape[2] * shape[3]);
    const float* region = &regions[plane / image[1] * 5];
    const auto span_of = [&](int axis, int64_t bin) {
      const float first = std::round(region[4 - axis] * scale);
      const float size = std::max(std::round(region[6 - axis] * scale) - first + 1, 1.0F) /
                         static_cast<float>(shape[axis]);
      const auto within = [&](float edge) {
        return std::clamp<int64_t>(sdk::Convert<int64_t>(first + edge), 0, image[axis]);
      };
      return std::pair{within(std::floor(static_cast<float>(bin) * size)),
                       within(std::ceil(static_cast<float>(bin + 1) * size))};
    };
    const auto [top, bottom] = span_of(2, i / shape[3] % shape[2]);
    const auto [left, right] = span_of(3, i % shape[3]);
    const int64_t first_row =
        (CheckedImage(region[0], image[0]) * image[1] + plane % image[1]) * image[2];
    for (int64_t row = top; row < bottom && left < right; ++row) {
      const double largest =
          std::ranges::max(std::span(x).subspan((first_row + row) * image[3] + left, right - left));
      y[i] = row == top ? largest : std::max(y[i], largest);
    }
  }
  op.Return(0, op[0].type, shape, y);
}

void DeformConv(const Eager& op) {
  sdk::Node plain{
      .op_type = "Conv", .version = 22, .inputs = {0, 1}, .attributes = op.node.attributes};
  const std::array<sdk::TensorInfo, 2> operands{
      {{op[0].type, op[0].shape}, {op[1].type, op[1].shape}}};
  const sdk::Shape shape = sdk::FindOperator(plain)->infer({plain, operands})[0].shape;
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf({plain, operands});
  const int64_t channels = op[0].shape[1];
  const int64_t sets = op.node.Int("offset_group", 1);
  sdk::Require(sets >= 1 && sets <= channels && channels % sets == 0, "offset_group is ", sets,
               " for ", channels, " channels");
  const int64_t taps = op[1].CountOf(2, shape.size());
  const int64_t pixels = op[0].CountOf(2, shape.size());
  const int64_t points = sdk::ElementCount(sdk::Dims(shape).subspan(2));
  const auto per_point = [&](size_t input, int64_t planes) {
    sdk::Shape expected = shape;
    expected[1] = planes;
    return op[input].Shaped(expected).Doubles();
  };
  const std::vector<double> x = op[0].Doubles();
  const std::vector<double> weights = op[1].Doubles();
  const std::vector<double> offsets = per_point(2, sets * taps * std::ssize(window));
  const std::vector<double> bias =
      op.Has(3) ? op[3].Shaped({shape[1]}).Doubles() : std::vector<double>(shape[1]);
  const std::vector<double> mask = op.Has(4) ? per_point(4, sets * taps) : std::vector<double>{};
  const int64_t depth = op[1].shape[1] * taps;
  const int64_t per_group = shape[1] / sdk::ConvGroups(plain);
  const sdk::Shape point_strides = sdk::Layout::Dense(shape).strides;
  const sdk::Shape tap_strides = sdk::Layout::Dense(op[1].shape).strides;
  const std::span y = op.Zeros(shape);
  op.frame.pool.ForRanges(shape[0] * points, shape[1] * depth, [&](int64_t begin, int64_t end) {
    std::vector<double> column(channels * taps);
    Taps around;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t item = i / points;
      const int64_t point = i % points;
      for (int64_t set_tap = 0; set_tap < sets * taps; ++set_tap) {
        const int64_t plane = item * sets * taps + set_tap;
        around.assign(1, {0, mask.empty() ? 1 : mask[plane * points + point]});
        for (size_t a = 0; a < window.size(); ++a) {
          const sdk::WindowAxis& axis = window[a];
          const int64_t usual = axis.Start(point / point_strides[2 + a] % axis.output) +
                                set_tap / tap_strides[2 + a] % axis.kernel * axis.dilation;
          Sampler().Extend(
              around,
              static_cast<double>(usual) + offsets[(plane * window.size() + a) * points + point],
              axis.input);
        }
        for (int64_t channel = set_tap / taps * (channels / sets), last = channel + channels / sets;
             channel < last; ++channel) {
          column[channel * taps + set_tap % taps] =
              Sample<1>(x.data() + (item * channels + channel) * pixels, 0, around)[0];
        }
      }
      for (int64_t output = 0; output < shape[1]; ++output) {
        const double* row = weights.data() + output * depth;
        y[(item * shape[1] + output) * points + point] = std::transform_reduce(
            row, row + depth, column.data() + output / per_group * depth, bias[output]);
      }
    }
  });
  op.Return(0, op[0].type, shape, y);
}

const KernelFamily kFamily{
    EagerKernel<DeformConv>("DeformConv", kReals),
    EagerKernel<GridSample>("GridSample", kNumbers),
    EagerKernel<MaxRoiPool>("MaxRoiPool", kReals),
    EagerKernel<RoiAlign>("RoiAlign", kReals),
};

}  // namespace
}  // namespace tenon::cpu
