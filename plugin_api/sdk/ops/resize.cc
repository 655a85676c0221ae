#include "tenon/sdk/ops/resize.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tenon::sdk {
namespace {

constexpr double kMaxResizedLength = 1 << 24;

struct ResizedAxis {
  int64_t axis;
  int64_t input;
  int64_t output = 0;
  double scale = 1;
  double crop_begin = 0;
  double crop_end = 1;
};

std::string Choice(const Node& node, const char* attribute,
                   std::initializer_list<std::string_view> choices) {
  std::string choice = node.String(attribute, std::string(*choices.begin()));
  Require(std::count(choices.begin(), choices.end(), choice) != 0, attribute, " is '", choice,
          "', expected one of: ", Join(choices));
  return choice;
}

// Upsample, and Resize before opset 11.
bool IsOldResize(const Node& node) { return node.version < 11; }

std::string CoordinateMode(const Node& node) {
  if (IsOldResize(node)) return "asymmetric";
  return Choice(node, "coordinate_transformation_mode",
                {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                 "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
}

std::vector<ResizedAxis> ResizedAxes(const Call& call) {
  const Shape& shape = call[0].shape;
  const Axes listed = call.node.Ints("axes", AllAxes(shape.size()));
  AxisMask(listed, shape.size());
  const auto operand = [&](size_t input) {
    return call.Has(input) && call[input].count() != 0 ? call[input].Doubles()
                                                       : std::vector<double>{};
  };
  std::vector<double> scales = operand(IsOldResize(call.node) ? 1 : 2);
  if (const auto* given = call.node.Find<float>("scales"))
    scales.assign(given->begin(), given->end());
  const std::vector<double> sizes = operand(3);
  Require(scales.empty() != sizes.empty() && scales.size() + sizes.size() == listed.size(),
          "it needs either scales or sizes, one for each of the axes ", listed);
  const bool crops = CoordinateMode(call.node) == "tf_crop_and_resize";
  const std::vector<double> crop = crops ? operand(1) : std::vector<double>{};
  Require(!crops || crop.size() == 2 * listed.size(), "roi must have ", 2 * listed.size(),
          " numbers");

  std::vector<ResizedAxis> axes;
  for (size_t i = 0; i < listed.size(); ++i) {
    const int64_t axis = NormalizeAxis(listed[i], shape.size());
    ResizedAxis& resized = axes.emplace_back(ResizedAxis{axis, shape[axis]});
    resized.scale = sizes.empty() ? scales[i]
                    : resized.input == 0 && sizes[i] == 0
                        ? 1
                        : sizes[i] / static_cast<double>(resized.input);
    if (!crops) continue;
    resized.crop_begin = crop[i];
    resized.crop_end = crop[listed.size() + i];
  }
  const std::string policy = sizes.empty() ? ""
                                           : Choice(call.node, "keep_aspect_ratio_policy",
                                                    {"stretch", "not_larger", "not_smaller"});
  const auto [least, most] = std::minmax_element(
      axes.begin(), axes.end(), [](const auto& a, const auto& b) { return a.scale < b.scale; });
  const double common = (policy == "not_larger" ? least : most)->scale;
  for (ResizedAxis& axis : axes) {
    if (policy.starts_with("not_")) axis.scale = common;
    // Scales are float32, in which 10 * 0.7 is 7.
    const double length =
        sizes.empty() ? std::floor(static_cast<float>(axis.scale * static_cast<double>(axis.input)))
                      : std::round(axis.scale * static_cast<double>(axis.input));
    Require(axis.scale >= 0 && (axis.scale == 1 || length <= kMaxResizedLength), "axis ", axis.axis,
            " cannot be resized by ", axis.scale);
    axis.output = axis.scale == 1 ? axis.input : static_cast<int64_t>(length);
  }
  return axes;
}

// Where in the input an output position lies.
double Coordinate(std::string_view mode, const ResizedAxis& axis, double position) {
  const auto input = static_cast<double>(axis.input);
  const double length = input * axis.scale;
  const double centre = (position + 0.5) / axis.scale - 0.5;
  if (mode == "asymmetric") return position / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return centre + 0.5;
  if (mode == "pytorch_half_pixel") return axis.output > 1 ? centre : 0;
  if (mode == "half_pixel_symmetric")
    return centre + input / 2 * (1 - static_cast<double>(axis.output) / length);
  if (mode == "half_pixel") return centre;
  const double share = axis.output > 1           ? position / (length - 1)
                       : mode == "align_corners" ? 0
                                                 : 0.5;
  return (axis.crop_begin + share * (axis.crop_end - axis.crop_begin)) * (input - 1);
}

double Nearest(std::string_view mode, double coordinate) {
  // A coordinate that is whole, or half, must not tip over by a rounding error.
  const double exact = std::round(coordinate * 0x1p24) / 0x1p24;
  if (mode == "floor") return std::floor(exact);
  if (mode == "ceil") return std::ceil(exact);
  return mode == "round_prefer_floor" ? std::ceil(exact - 0.5) : std::floor(exact + 0.5);
}

double CubicWeight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Resampling Resample(const Node& node, const ResizedAxis& axis) {
  const std::string mode = Choice(node, "mode", {"nearest", "linear", "cubic"});
  const std::string rounding =
      IsOldResize(node) ? (axis.scale < 1 ? "ceil" : "floor")
                        : Choice(node, "nearest_mode",
                                 {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const std::string coordinates = CoordinateMode(node);
  const bool excludes_outside = node.Int("exclude_outside", 0) != 0;
  const double cubic_a = node.Float("cubic_coeff_a", -0.75F);
  // Antialiasing widens the filter by as much as the axis shrinks.
  const double narrowing = node.Int("antialias", 0) != 0 ? std::min(axis.scale, 1.0) : 1;
  const auto radius = static_cast<int64_t>(std::ceil((mode == "cubic" ? 2 : 1) / narrowing));
  const auto last = static_cast<double>(axis.input - 1);

  Resampling result{axis.axis, axis.output, mode == "nearest" ? 1 : 2 * radius};
  for (int64_t position = 0; position < axis.output; ++position) {
    const double coordinate = Coordinate(coordinates, axis, static_cast<double>(position));
    const bool is_inside = coordinate >= 0 && coordinate <= last;
    const bool is_outside = coordinates == "tf_crop_and_resize" && !is_inside;
    const double first = is_outside ? 0
                         : mode == "nearest"
                             ? Nearest(rounding, coordinate)
                             : std::floor(coordinate) + 1 - static_cast<double>(radius);
    std::vector<double> weights;
    for (int64_t tap = 0; tap < result.taps; ++tap) {
      const double at = first + static_cast<double>(tap);
      const double distance = std::abs(at - coordinate) * narrowing;
      result.positions.push_back(static_cast<int64_t>(std::clamp(at, 0.0, last)));
      weights.push_back(mode == "nearest"                           ? 1
                        : excludes_outside && (at < 0 || at > last) ? 0
                        : mode == "cubic"                           ? CubicWeight(distance, cubic_a)
                                                                    : std::max(1 - distance, 0.0));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) result.weights.push_back(is_outside ? 0 : weight / total);
  }
  return result;
}

Outputs InferResize(const Call& call) {
  Shape shape = call[0].shape;
  for (const ResizedAxis& axis : ResizedAxes(call)) shape[axis.axis] = axis.output;
  return {{call[0].type, shape}};
}

const OperatorFamily kResizeFamily{{"Resize", 10, InferResize, 0b1110},
                                   {"Upsample", 7, InferResize, 0b10}};

}  // namespace

std::vector<Resampling> ResamplingOf(const Call& call) {
  std::vector<Resampling> result;
  for (const ResizedAxis& axis : ResizedAxes(call)) {
    if (axis.scale != 1 || axis.crop_begin != 0 || axis.crop_end != 1)
      result.push_back(Resample(call.node, axis));
  }
  return result;
}

// Shrinking first keeps every step within the input's or the output's size. Among equals the inner
// axis goes first, since its loop is the slowest and the tensor is still small.
std::vector<Resampling> ResamplingInOrder(const Call& call, const Layout& input) {
  std::vector<Resampling> tables = ResamplingOf(call);
  std::ranges::sort(tables, {}, [&](const Resampling& table) {
    return std::pair(table.output > input.shape[table.axis], input.strides[table.axis]);
  });
  return tables;
}

}  // namespace tenon::sdk
