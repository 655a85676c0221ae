// Matrix products, convolutions and pools.

#include <cmath>

#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

double ScaleFor(int64_t terms) { return 1 / std::sqrt(static_cast<double>(terms)); }

void MatMul(Builder& b, const std::string& op) {
  if (b.IsUsual()) {
    const int64_t depth = 31 + b.Size(419);
    b.Add(op, {b.Input({b.Free(67), depth}),
               b.Weight({depth, 15 + b.Size(131)}, Values::kAny, ScaleFor(depth))});
    return;
  }
  if (b.Int(0, 2) != 0) {
    const int64_t depth = b.Size(419);
    sdk::Shape left =
        b.Pick<sdk::Shape>({{}, {b.Free(131)}, {b.Free(131)}, {b.Free(3), b.Free(33)}});
    left.push_back(depth);
    const int64_t columns = b.Size(131);
    const sdk::Shape right = b.Pick<sdk::Shape>(
        {{depth, columns}, {depth, columns}, {depth, columns}, {depth}, {1, depth, columns}});
    b.Add(op, {b.Input(left), b.Weight(right, Values::kAny, ScaleFor(depth))});
    return;
  }
  const sdk::Shape sizes{b.Free(3), b.Free(5), b.Free(33), b.Free(33), b.Free(33)};
  const sdk::Shape left{sizes[0], b.Coin() ? sizes[1] : 1, sizes[2], sizes[3]};
  const sdk::Shape right = b.Pick<sdk::Shape>({{sizes[0], sizes[1], sizes[3], sizes[4]},
                                               {sizes[1], sizes[3], sizes[4]},
                                               {sizes[3], sizes[4]}});
  b.Add(op, {b.Input(left), b.Input(right)});
}

void Gemm(Builder& b, const std::string& op) {
  const int64_t rows = b.Free(67);
  const int64_t depth = b.Size(419);
  const int64_t columns = b.Size(131);
  const bool turns_a = !b.IsUsual() && b.Int(0, 3) == 0;
  const bool turns_b = b.Coin();
  std::vector<std::string> operands{
      b.Input(turns_a ? sdk::Shape{depth, rows} : sdk::Shape{rows, depth}),
      b.Weight(turns_b ? sdk::Shape{columns, depth} : sdk::Shape{depth, columns}, Values::kAny,
               ScaleFor(depth))};
  const int64_t form = b.Int(0, 3);
  if (form == 1) operands.push_back(b.Input({rows, b.Coin() ? columns : 1}));
  if (form > 1)
    operands.push_back(b.Weight(b.Pick<sdk::Shape>({{columns}, {columns}, {1, columns}, {}})));
  b.Add(op, operands,
        sdk::StrCat("transA = ", +turns_a, ", transB = ", +turns_b,
                    b.IsUsual() || b.Coin() ? "" : ", alpha = 0.5, beta = -2.0"));
}

struct Window {
  sdk::Shape input;  // The spatial axes.
  sdk::Shape kernel;
  std::string attributes;
};

Window AnyWindow(Builder& b, bool may_dilate, bool is_transposed = false) {
  const int64_t rank = b.IsUsual() ? 2 : b.Pick({1, 2, 2, 2, 3});
  const bool is_usual = b.IsUsual() || b.Int(0, 2) == 0;  // Square, odd and padded to its size.
  const int64_t usual_size = b.Pick({1, 3, 3, 3, 5});
  const int64_t usual_stride = b.Pick({1, 1, 2});
  Window window;
  sdk::Shape strides;
  sdk::Shape dilations;
  sdk::Shape pads(2 * rank);
  const bool pads_itself = !is_usual && b.Int(0, 3) == 0;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t size = window.kernel.emplace_back(is_usual ? usual_size : b.Int(1, 4));
    strides.push_back(is_usual ? usual_stride : b.Int(1, pads_itself ? size : 3));
    dilations.push_back(is_usual || !may_dilate || pads_itself ? 1 : b.Int(1, 2));
    for (const int64_t side : {axis, axis + rank})
      pads[side] = is_usual ? size / 2 : b.Int(0, size - 1);
    const int64_t extent = (size - 1) * dilations.back() + 1;
    window.input.push_back(b.Free(extent + (rank == 1 ? 97 : rank == 2 ? 17 : 3), extent));
  }
  window.attributes = sdk::StrCat("kernel_shape = ", window.kernel, ", strides = ", strides);
  if (may_dilate) window.attributes += sdk::StrCat(", dilations = ", dilations);
  if (is_transposed && !pads_itself && b.Coin()) {
    for (int64_t& stride : strides) stride = b.Int(0, stride - 1);
    window.attributes += sdk::StrCat(", output_padding = ", strides);
  }
  window.attributes +=
      pads_itself
          ? sdk::StrCat(", auto_pad = \"", b.Pick({"SAME_UPPER", "SAME_LOWER", "VALID"}), "\"")
          : sdk::StrCat(", pads = ", pads);
  return window;
}

sdk::Shape Joined(sdk::Shape front, const sdk::Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

void Conv(Builder& b, const std::string& op) {
  const Window window = AnyWindow(b, /*may_dilate=*/true, op == "ConvTranspose");
  const sdk::Shape form = b.IsUsual() ? sdk::Shape{1, 15 + b.Size(33), 15 + b.Size(33)}
                                      : b.Pick<sdk::Shape>({{1, b.Size(33), b.Size(47)},
                                                            {1, b.Size(33), b.Size(47)},
                                                            {b.Size(47), 1, 1},
                                                            {b.Int(2, 4), b.Size(9), b.Size(17)}});
  const int64_t groups = form[0];
  const int64_t inputs = form[1];
  const int64_t outputs = form[2];
  const int64_t batch = b.HasSpecialValues() ? 2 : b.Free(3);
  const sdk::Shape channels =
      op == "Conv" ? sdk::Shape{groups * outputs, inputs} : sdk::Shape{groups * inputs, outputs};
  std::vector<std::string> operands{b.Input(Joined({batch, groups * inputs}, window.input)),
                                    b.Weight(Joined(channels, window.kernel), Values::kAny,
                                             ScaleFor(inputs * sdk::ElementCount(window.kernel)))};
  if (b.Coin()) operands.push_back(b.Weight({groups * outputs}));
  b.Add(op, operands, sdk::StrCat(window.attributes, ", group = ", groups));
}

void Pool(Builder& b, const std::string& op) {
  Window window = AnyWindow(b, op == "MaxPool" || b.HasOpset(19));
  if (window.attributes.find("auto_pad") == std::string::npos && b.Int(0, 2) == 0)
    window.attributes += ", ceil_mode = 1";
  if (op == "AveragePool" && b.Coin()) window.attributes += ", count_include_pad = 1";
  b.Add(op, {b.Input(Joined({b.Free(3), b.Free(33, 1)}, window.input))}, window.attributes);
}

const GeneratorFamily kFamily{
    {"AveragePool", Pool}, {"Conv", Conv},     {"ConvTranspose", Conv, kFinite},
    {"Gemm", Gemm},        {"MatMul", MatMul}, {"MaxPool", Pool, kFinite},
};

}  // namespace
}  // namespace tenon::conform
