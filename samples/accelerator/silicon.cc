#include "silicon.h"

#include <cmath>
#include <numeric>
#include <vector>

namespace simulated {
namespace {

struct Lanes {
  float Real(const Operand& operand, int32_t element) const {
    return static_cast<float>(element - operand.zero_point) * operand.scale;
  }

  void Store(int64_t index, float real) const {
    const float steps = std::nearbyint(std::max(real, in.lowest) / in.y.scale) +
                        static_cast<float>(in.y.zero_point);
    static_cast<int8_t*>(y)[index] =
        static_cast<int8_t>(std::isnan(steps) ? 0 : std::clamp<float>(steps, -128, 127));
  }

  // Calls `visit(tap, element)` for each tap of a result's pixel that falls on a plane of `a`.
  void ForTaps(int64_t plane, int64_t pixel, const auto& visit) const {
    const int64_t row = pixel / in.across.output;
    const int64_t column = pixel % in.across.output;
    const auto [top, bottom] = in.down.Taps(row);
    const auto [left, right] = in.across.Taps(column);
    for (int64_t i = top; i < bottom; ++i) {
      const int8_t* line =
          a + (plane * in.down.input + in.down.Start(row) + i * in.down.dilation) * in.across.input;
      for (int64_t j = left; j < right; ++j)
        visit(i * in.across.kernel + j, line[in.across.Start(column) + j * in.across.dilation]);
    }
  }

  void Convolve(const float* per_output) const {
    const int64_t taps = in.down.kernel * in.across.kernel;
    const int64_t channels = in.channels / in.groups;
    const int64_t outputs = in.outputs / in.groups;
    std::vector<int16_t> window(channels * taps);
    for (int64_t part = 0; part < in.batch * in.groups; ++part) {
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        std::ranges::fill(window, 0);
        for (int64_t channel = 0; channel < channels; ++channel) {
          ForTaps(part * channels + channel, pixel, [&](int64_t tap, int8_t element) {
            window[channel * taps + tap] = static_cast<int16_t>(element - in.a.zero_point);
          });
        }
        for (int64_t i = 0; i < outputs; ++i) {
          const int64_t output = part % in.groups * outputs + i;
          const int32_t sum =
              std::inner_product(window.begin(), window.end(), b + output * std::ssize(window), 0);
          Store((part * outputs + i) * pixels + pixel,
                static_cast<float>(sum) * per_output[2 * output] + per_output[2 * output + 1]);
        }
      }
    }
  }

  float Pool(int64_t index) const {
    int32_t highest = INT8_MIN;
    int64_t sum = 0;
    ForTaps(index / pixels, index % pixels, [&](int64_t /*tap*/, int8_t element) {
      highest = std::max<int32_t>(highest, element);
      sum += element - in.a.zero_point;
    });
    if (in.opcode == Opcode::kMaxPool) return Real(in.a, highest);
    return static_cast<float>(sum) * in.a.scale /
           static_cast<float>(in.down.kernel * in.across.kernel);
  }

  const Instruction& in;
  const int8_t* a;
  const int8_t* b;
  void* y;
  int64_t pixels = in.down.output * in.across.output;
};

}  // namespace

void Execute(const Instruction& instruction, const std::function<void*(const Operand&)>& find) {
  const Operand& a = instruction.a;
  const Lanes lanes{instruction, static_cast<int8_t*>(find(a)),
                    static_cast<int8_t*>(find(instruction.b)), find(instruction.y)};
  if (instruction.opcode == Opcode::kConvolve)
    return lanes.Convolve(static_cast<float*>(find(instruction.per_output)));
  for (int64_t i = 0; i < instruction.batch * instruction.channels * lanes.pixels; ++i) {
    switch (instruction.opcode) {
      case Opcode::kQuantize:
        lanes.Store(i, reinterpret_cast<const float*>(lanes.a)[i]);
        break;
      case Opcode::kDequantize:
        static_cast<float*>(lanes.y)[i] = lanes.Real(a, lanes.a[i]);
        break;
      case Opcode::kRescale:
        lanes.Store(i, lanes.Real(a, lanes.a[i]));
        break;
      case Opcode::kAdd:
        lanes.Store(i, lanes.Real(a, lanes.a[i]) + lanes.Real(instruction.b, lanes.b[i]));
        break;
      default:
        lanes.Store(i, lanes.Pool(i));
    }
  }
}

}  // namespace simulated
