// Resize for the types that the portable kernel lacks.

#include "tenon/sdk/ops/resize.h"

#include <cstring>

#include "plugins/cpu/kernel.h"
#include "tenon/sdk/planning/kernels/elementwise.h"

namespace tenon::cpu {
namespace {

// Calls `make(position, source, target, width)` for each run of neighbouring elements that one
// position of the result has. `source` is where that run lies at position 0 of the input.
template <class Make>
Tensor AlongAxis(Planner& planner, const Tensor& x, const sdk::Resampling& table, Make make) {
  sdk::Shape shape = x.shape();
  const int64_t length = std::exchange(shape[table.axis], table.output);
  Tensor y = planner.New(x.type, shape);
  const int64_t width = sdk::ElementCount(sdk::Dims(shape).subspan(table.axis + 1));
  planner.AddStep([make, length, width, output = table.output, rows = y.count() / width,
                   run = width * static_cast<int64_t>(sdk::ElementSize(x.type)),
                   from = planner.Use<const char>(planner.Dense(x)),
                   to = planner.Use<char>(y)](const Frame& frame) {
    frame.pool.ForRanges(rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        make(row % output, frame[from] + row / output * length * run, frame[to] + row * run, width);
    });
  });
  return y;
}

// Moves elements of any type. `outside` is one of them.
Tensor Select(Planner& planner, const Tensor& x, const sdk::Resampling& table,
              const std::string& outside) {
  return AlongAxis(planner, x, table, [=](int64_t at, const char* from, char* to, int64_t width) {
    const size_t run = width * outside.size();
    if (table.weights[at] != 0) {
      std::memcpy(to, from + table.positions[at] * run, run);
      return;
    }
    for (size_t i = 0; i < run; ++i) to[i] = outside[i % outside.size()];
  });
}

Tensor Blend(Planner& planner, const Tensor& x, const sdk::Resampling& table, double outside) {
  return AlongAxis(planner, x, table, [=](int64_t at, const char* from, char* to, int64_t width) {
    const std::span weights = std::span(table.weights).subspan(at * table.taps, table.taps);
    auto* const sums = reinterpret_cast<double*>(to);
    std::fill_n(sums, width, std::ranges::count(weights, 0) == table.taps ? outside : 0);
    for (int64_t tap = 0; tap < table.taps; ++tap) {
      const double* terms =
          reinterpret_cast<const double*>(from) + table.positions[at * table.taps + tap] * width;
      for (int64_t i = 0; weights[tap] != 0 && i < width; ++i) sums[i] += weights[tap] * terms[i];
    }
  });
}

void PlanResize(Planner& planner, const sdk::Node& node) {
  Tensor x = planner.Input(node, 0);
  const sdk::ElementType type = x.type;
  if (type == TENON_FLOAT32) return PlanPortable(planner, node);
  const bool blends = node.String("mode", "nearest") != "nearest";
  const bool is_number = sdk::Contains(kNumbers | sdk::kBool, type);
  sdk::Require(is_number || !blends, "it cannot interpolate ", sdk::TypeName(type));
  std::string outside(sdk::ElementSize(type), 0);
  if (is_number) {
    sdk::VisitNumber(type, [&]<class T>(T element) {
      element = sdk::Convert<T>(sdk::ExtrapolationValue(node));
      std::memcpy(outside.data(), &element, sizeof(T));
    });
  }
  if (blends) x = planner.Cast(x, TENON_FLOAT64);
  for (const sdk::Resampling& table : sdk::ResamplingInOrder(planner.CallOf(node), x.layout)) {
    x = blends ? Blend(planner, x, table, sdk::ExtrapolationValue(node))
               : Select(planner, x, table, outside);
  }
  if (blends && type != TENON_FLOAT64) {
    x = sdk::Map(planner, x, TENON_FLOAT64,
                 sdk::EachElement<double>([](double value) { return std::nearbyint(value); }));
  }
  planner.Set(node.outputs[0], planner.Cast(x, type));
}

const KernelFamily kFamily{{"Resize", kWholeByteTypes, PlanResize},
                           {"Upsample", kWholeByteTypes, PlanResize}};

}  // namespace
}  // namespace tenon::cpu
