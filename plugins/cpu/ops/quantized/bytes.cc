#include "plugins/cpu/ops/quantized/bytes.h"

#include <mutex>

#include "tenon/sdk/patterns/quantized_unit.h"

namespace tenon::cpu {
namespace {

// In whichever direction the types say.
Tensor Convert(Planner& planner, const Tensor& x, sdk::ElementType type, const Tensor& scale,
               const Tensor& zero_point) {
  const sdk::Axes order = x.layout.Order();
  Tensor y = planner.New(type, x.shape(), order);
  planner.AddStep(
      [count = x.count(), to_floats = type == TENON_FLOAT32,
       coding = CodingRefs(planner, scale,
                           planner.Cast(zero_point, type == TENON_FLOAT32 ? x.type : type)),
       from = planner.Use<const uint8_t>(planner.Dense(x, order)),
       to = planner.Use<uint8_t>(y)](const Frame& frame) {
        frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
          if (to_floats) {
            return frame.simd.quantized.dequantize(frame[from] + begin, coding.In(frame),
                                                   reinterpret_cast<float*>(frame[to]) + begin,
                                                   end - begin);
          }
          frame.simd.quantized.quantize(reinterpret_cast<const float*>(frame[from]) + begin,
                                        coding.In(frame), frame[to] + begin, end - begin);
        });
      });
  return y;
}

void PlanSum(Planner& planner, const sdk::Node& node) {
  const sdk::TensorInfo& info = planner.Info(node.outputs[0]);
  const auto coding = [&](size_t scale, sdk::ElementType type) {
    const std::optional<Tensor> zero = planner.GetOptional(node.Input(scale + 1));
    return CodingRefs(planner, planner.Cast(planner.Input(node, scale), TENON_FLOAT32),
                      zero ? planner.Cast(*zero, type) : planner.Scalar(0, type));
  };
  const Tensor a = planner.Input(node, 0).BroadcastTo(info.shape);
  const Tensor b = planner.Input(node, 3).BroadcastTo(info.shape);
  const sdk::Axes order = (planner.Info(node.inputs[0]).shape == info.shape ? a : b).layout.Order();
  const Tensor y = planner.New(info.type, info.shape, order);
  planner.AddStep([count = y.count(), has_relu = sdk::HasFusedRelu(node),
                   codings = std::array{coding(1, a.type), coding(4, b.type), coding(6, y.type)},
                   left = planner.Use<const uint8_t>(planner.Dense(a, order)),
                   right = planner.Use<const uint8_t>(planner.Dense(b, order)),
                   to = planner.Use<uint8_t>(y)](const Frame& frame) {
    frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
      frame.simd.quantized.add(frame[left] + begin, frame[right] + begin,
                               {codings[0].In(frame), codings[1].In(frame), codings[2].In(frame)},
                               has_relu, frame[to] + begin, end - begin);
    });
  });
  planner.Set(node.outputs[0], y);
}

void PlanLinear(Planner& planner, const sdk::Node& node) {
  const sdk::Call call = planner.CallOf(node);
  const bool quantizes = node.Is("QuantizeLinear");
  const sdk::ElementType narrow = planner.TypeInModel(quantizes ? node.outputs[0] : node.inputs[0]);
  if (!sdk::Contains(kBytes, narrow) || call[1].count() != 1 || call[1].type != TENON_FLOAT32 ||
      (quantizes && call[0].type != TENON_FLOAT32))
    return PlanPortable(planner, node);
  planner.Set(node.outputs[0],
              Convert(planner, planner.Input(node, 0), quantizes ? narrow : TENON_FLOAT32,
                      planner.Input(node, 1),
                      call.Has(2) ? planner.Input(node, 2) : planner.Scalar(0, narrow)));
}

void PlanDynamic(Planner& planner, const sdk::Node& node) {
  const Quantized result = QuantizeDynamically(planner, planner.Input(node, 0));
  planner.Set(node.Output(0), result.bytes);
  planner.Set(node.Output(1), result.scale);
  planner.Set(node.Output(2), result.zero_point);
}

const KernelFamily kFamily{
    {"com.microsoft.QLinearAdd", kBytes, PlanSum, 0b10101101},
    {"DequantizeLinear", kIntegers | sdk::kFloat8s | kFloat32, PlanLinear},
    {"DynamicQuantizeLinear", kFloat32, PlanDynamic},
    {"QuantizeLinear", kFloat32 | sdk::SetOf(TENON_INT32), PlanLinear},
};

}  // namespace

Quantized QuantizeDynamically(Planner& planner, const Tensor& x) {
  Quantized result{{}, planner.New(TENON_FLOAT32, {}), planner.New(TENON_UINT8, {})};
  planner.AddStep([count = x.count(),
                   from = planner.Use<const float>(planner.Dense(x, x.layout.Order())),
                   scale = planner.Use<float>(result.scale),
                   zero = planner.Use<uint8_t>(result.zero_point)](const Frame& frame) {
    std::mutex mutex;
    float low = 0;
    float high = 0;
    frame.pool.ForRanges(count, 0, [&](int64_t begin, int64_t end) {
      const auto [least, most] = frame.simd.rows.range(frame[from] + begin, end - begin);
      const std::scoped_lock lock(mutex);
      low = std::min(low, least);
      high = std::max(high, most);
    });
    *frame[scale] = high == low ? 1 : (high - low) / 255;
    *frame[zero] = sdk::Convert<uint8_t>(std::nearbyint(-low / *frame[scale]));
  });
  result.bytes = Convert(planner, x, TENON_UINT8, result.scale, result.zero_point);
  return result;
}

}  // namespace tenon::cpu
