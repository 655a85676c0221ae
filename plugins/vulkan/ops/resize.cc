#include "plugins/vulkan/call.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/resize.inc"

constexpr uint32_t kResizeCode[] = {
#include "plugins/vulkan/resize.spv"
};
constexpr Shader kResize{"resize", kResizeCode};

template <class T>
Tensor Table(Planner& planner, sdk::ElementType type, const std::vector<T>& values) {
  sdk::TensorInfo info{type, {std::ssize(values)}};
  info.SetBytes(values.data());
  return planner.Literal(info);
}

}  // namespace

void Planner::Resample(sdk::Resampling table, float outside, const Tensor& x, const Tensor& y) {
  Call call(*this, ResizeParams{.width = Narrow(x.layout.strides[table.axis]),
                                .source_length = Narrow(x.shape()[table.axis]),
                                .result_length = Narrow(table.output),
                                .outside = outside});
  call.Reads(call.x, x);
  call.Reads(
      call.positions,
      Table(*this, TENON_INT32, std::vector<int>(table.positions.begin(), table.positions.end())));
  call.Reads(call.weights, Table(*this, TENON_FLOAT32,
                                 std::vector<float>(table.weights.begin(), table.weights.end())));
  call.Writes(call.y, y);
  call.LaunchPerElement(kResize, ResizeVariant{Narrow(table.taps)}, y.count());
}

}  // namespace tenon::vulkan
