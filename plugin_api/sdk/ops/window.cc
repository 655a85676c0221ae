#include "tenon/sdk/ops/window.h"

namespace tenon::sdk {
namespace {

// Keeps every product of two window numbers within 64 bits.
constexpr int64_t kMaxWindowNumber = int64_t{1} << 30;

Shape Checked(const char* name, Shape values, size_t count, int64_t lowest) {
  const bool in_range = std::all_of(values.begin(), values.end(), [&](int64_t value) {
    return value >= lowest && value <= kMaxWindowNumber;
  });
  Require(values.size() == count && in_range, name, " is ", values, ", but must be ", count,
          " numbers from ", lowest, " to 2^30");
  return values;
}

Shape KernelShape(const Call& call) {
  const Node& node = call.node;
  if (node.op_type.ends_with("Pool")) return node.Ints("kernel_shape");
  const Shape& weights = call[WeightsInput(node)].shape;
  Require(weights.size() == call[0].rank(), "the input ", call[0].shape, " and the weights ",
          weights, " differ in rank");
  Shape kernel(weights.begin() + 2, weights.end());
  Require(node.Ints("kernel_shape", kernel) == kernel, "kernel_shape contradicts the weights ",
          weights);
  return kernel;
}

Outputs WindowOutput(const Call& call, const std::vector<WindowAxis>& window, int64_t channels) {
  Shape shape{call[0].shape[0], channels};
  for (const WindowAxis& axis : window) shape.push_back(axis.output);
  return {{call[0].type, shape}};
}

// Only the shapes of the input and the weights are checked.
Outputs ConvOutput(const Call& call) {
  const std::vector<WindowAxis> window = WindowOf(call);
  const Shape& input = call[0].shape;
  const Shape& weights = call[WeightsInput(call.node)].shape;
  const int64_t groups = ConvGroups(call.node);
  Require(groups >= 1 && weights[0] % groups == 0 && input[1] % groups == 0 &&
              input[1] / groups == weights[1],
          "the input ", input, " has ", input[1], " channels, which does not fit the weights ",
          weights, " with group ", groups);
  return WindowOutput(call, window, weights[0]);
}

Outputs InferIntegerConv(const Call& call) {
  return {{call.node.Is("ConvInteger") ? TENON_INT32 : call[7].type, ConvOutput(call)[0].shape}};
}

Outputs InferConv(const Call& call) {
  call.RequireSameTypes();
  Outputs outputs = ConvOutput(call);
  const Shape& weights = call[1].shape;
  if (call.Has(2)) {
    Require(call[2].shape == Shape{weights[0]}, "the bias has shape ", call[2].shape,
            ", expected [", weights[0], "]");
  }
  return outputs;
}

Outputs InferConvTranspose(const Call& call) {
  call.RequireSameTypes();
  const std::vector<WindowAxis> window = WindowOf(call);
  const Shape& weights = call[1].shape;
  const int64_t groups = ConvGroups(call.node);
  Require(groups >= 1 && groups <= kMaxWindowNumber && weights[0] % groups == 0 &&
              call[0].shape[1] == weights[0],
          "the input ", call[0].shape, " does not fit the weights ", weights, " with group ",
          groups);
  Shape shape{call[0].shape[0], ElementCount(Shape{weights[1], groups})};
  Require(!call.Has(2) || call[2].shape == Shape{shape[1]}, "the bias must have shape [", shape[1],
          "]");
  for (const WindowAxis& axis : window) shape.push_back(axis.input);
  return {{call[0].type, shape}};
}

// `axis` comes with its node's input size and explicit padding. `wanted` is an output size, or -1.
WindowAxis Transposed(WindowAxis axis, int64_t added, int64_t wanted, std::string_view auto_pad) {
  Require(axis.input >= 1 && axis.input <= kMaxWindowNumber, "a spatial axis has size ", axis.input,
          ", expected 1 to 2^30");
  axis.output = axis.input;
  const int64_t reach = (axis.output - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
  if (wanted < 0 && auto_pad.starts_with("SAME")) wanted = axis.output * axis.stride;
  if (wanted >= 0) {
    const int64_t total = std::max<int64_t>(reach + added - wanted, 0);
    axis.pad_begin = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
  }
  axis.input = wanted >= 0 ? wanted : reach + added - axis.pad_begin - axis.pad_end;
  Require(axis.input >= 0, "the padding is larger than the output");
  axis.pad_end = reach - axis.pad_begin - axis.input;
  return axis;
}

Outputs InferPool(const Call& call) {
  const std::vector<WindowAxis> window = WindowOf(call);
  Outputs outputs = WindowOutput(call, window, call[0].shape[1]);
  if (call.node.outputs.size() > 1) outputs.push_back({TENON_INT64, outputs[0].shape});
  return outputs;
}

const OperatorFamily kWindowFamily{
    {"AveragePool", 1, InferPool},
    {"Conv", 1, InferConv},
    {"ConvTranspose", 1, InferConvTranspose},
    {"ConvInteger", 10, InferIntegerConv},
    {"LpPool", 2, InferPool},
    {"MaxPool", 1, InferPool},
    {"QLinearConv", 10, InferIntegerConv},
};

}  // namespace

Axes ChannelsLast(size_t rank) {
  Axes order = AllAxes(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool IsUnitWindow(const Node& node) {
  const auto is_all_ones = [](const Shape& list) { return list == Shape(list.size(), 1); };
  return is_all_ones(node.Ints("strides")) && is_all_ones(node.Ints("dilations"));
}

std::vector<WindowAxis> WindowOf(const Call& call) {
  const Node& node = call.node;
  const Shape& input = call[0].shape;
  Require(input.size() >= 3, "the input has shape ", input, ", expected [N, C, spatial axes...]");
  const size_t rank = input.size() - 2;
  const auto list = [&](const char* name, size_t count, int64_t lowest) {
    return Checked(name, node.Ints(name, Shape(count, lowest)), count, lowest);
  };
  const Shape kernel = Checked("the kernel's shape", KernelShape(call), rank, 1);
  const Shape strides = list("strides", rank, 1);
  const Shape dilations = list("dilations", rank, 1);
  const Shape pads = list("pads", 2 * rank, 0);
  const std::string auto_pad = node.String("auto_pad", "NOTSET");
  const bool same = auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER";
  const bool explicit_pads = auto_pad == "NOTSET" || auto_pad.empty();
  Require(same || explicit_pads || auto_pad == "VALID", "auto_pad '", auto_pad, "' is unknown");

  std::vector<WindowAxis> window;
  for (size_t i = 0; i < rank; ++i) {
    WindowAxis axis{
        .input = input[2 + i], .kernel = kernel[i], .stride = strides[i], .dilation = dilations[i]};
    const int64_t extent = (axis.kernel - 1) * axis.dilation + 1;
    if (node.Is("ConvTranspose")) {
      axis.pad_begin = explicit_pads ? pads[i] : 0;
      axis.pad_end = explicit_pads ? pads[rank + i] : 0;
      // Some exporters list the batch and the channels too.
      const Shape sizes = node.Ints("output_shape");
      const int64_t wanted =
          sizes.empty() ? -1
                        : Checked("output_shape", sizes, sizes.size() == rank + 2 ? rank + 2 : rank,
                                  0)[sizes.size() - rank + i];
      axis = Transposed(axis, list("output_padding", rank, 0)[i], wanted, auto_pad);
    } else if (same) {
      axis.output = DivideUp(axis.input, axis.stride);
      const int64_t total =
          std::max<int64_t>((axis.output - 1) * axis.stride + extent - axis.input, 0);
      axis.pad_begin = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
      axis.pad_end = total - axis.pad_begin;
    } else {
      axis.pad_begin = explicit_pads ? pads[i] : 0;
      axis.pad_end = explicit_pads ? pads[rank + i] : 0;
      const bool round_up = node.Int("ceil_mode", 0) != 0;
      const int64_t room =
          axis.input + axis.pad_begin + axis.pad_end - extent + (round_up ? axis.stride - 1 : 0);
      Require(room >= 0, "the input ", input, " is smaller than the kernel ", kernel,
              " with dilations ", dilations, " and pads ", pads);
      axis.output = room / axis.stride + 1;
      // Rounding up never adds a window that starts past the input.
      if (round_up && axis.Start(axis.output - 1) >= axis.input) --axis.output;
    }
    window.push_back(axis);
  }
  return window;
}

}  // namespace tenon::sdk
