// MatMulNBits. The weights stay small, and each thread turns a slice of a panel into floats at a
// time.

#include <cstring>
#include "plugins/cpu/kernel.h"
#include "plugins/cpu/numbers.h"
#include "plugins/cpu/ops/product.h"
#include "tenon/sdk/ops/contributed.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kSliceDepth = 128;
constexpr int64_t kBlockRows = 144;

// A panel is a row of blocks. Each holds a scale and a shift for every column, and then its codes.
struct Geometry {
  Geometry(const Simd& simd, const sdk::Call& call)
      : size(sdk::BlockedWeightsOf(call)),
        width(simd.gemm.panel_width),
        bits(std::max<int64_t>(size.bits, 4)) {}

  int64_t PanelCount() const { return sdk::DivideUp(size.columns, width); }
  int64_t BlockBytes() const { return width * (8 + size.block * bits / 8); }

  sdk::BlockedWeights size;
  int64_t width;
  int64_t bits;
};

WeightForm Form(const Simd& simd, const sdk::Call& call) {
  const Geometry g(simd, call);
  return {
      sdk::StrCat("blocks of ", g.size.block, " in ", g.size.bits, " bits, [", g.size.depth, ", ",
                  g.size.columns, "], panels of ", g.width),
      g.PanelCount() * g.size.blocks * g.BlockBytes(),
      [g](std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool) {
        const auto [depth, columns, bits, block, blocks] = g.size;
        const std::vector<float> scales = inputs[2].Floats();
        const sdk::ElementType zero_type = inputs.size() > 3 ? inputs[3].type : TENON_UNDEFINED;
        const std::vector<float> zeros = zero_type != TENON_UNDEFINED && zero_type != TENON_UINT8
                                             ? inputs[3].Floats()
                                             : std::vector<float>{};
        pool.ForRanges(columns, depth, [&](int64_t begin, int64_t end) {
          for (int64_t index = begin * blocks; index < end * blocks; ++index) {
            const int64_t column = index / blocks;
            const int64_t lane = column % g.width;
            auto* const numbers = reinterpret_cast<float*>(
                result + (column / g.width * blocks + index % blocks) * g.BlockBytes());
            const float zero =
                !zeros.empty()
                    ? zeros[index]
                    : static_cast<float>(zero_type == TENON_UINT8
                                             ? CodeAt(inputs[3].As<uint8_t>() +
                                                          column * sdk::DivideUp(blocks * bits, 8),
                                                      bits, index % blocks)
                                             : 1 << (bits - 1));
            numbers[lane] = scales[index];
            numbers[g.width + lane] = -zero * scales[index];
            auto* const codes = reinterpret_cast<uint8_t*>(numbers + 2 * g.width);
            for (int64_t k = 0; k < block; ++k) {
              codes[k * g.bits / 8 * g.width + lane] |=
                  CodeAt(inputs[1].As<uint8_t>(), bits, index * block + k) << (k * g.bits % 8);
            }
          }
        });
      }};
}

void PlanNBits(Planner& planner, const sdk::Node& node) {
  const Geometry g(planner.simd(), planner.CallOf(node));
  const Tensor y = planner.New(TENON_FLOAT32, planner.Info(node.outputs[0]).shape);
  const std::optional<Tensor> bias = planner.GetOptional(node.Input(5));
  const int64_t slice_depth = std::max(kSliceDepth, g.size.block);
  planner.AddStep([g, slice_depth, rows = y.count() / g.size.columns,
                   a = planner.Use<const float>(planner.Dense(planner.Input(node, 0))),
                   b = planner.Use<const std::byte>(planner.Formed(node)),
                   added = planner.Use<const float>(bias ? planner.Dense(*bias) : bias),
                   c = planner.Use<float>(y),
                   scratch = planner.Use<float>(planner.New(
                       TENON_FLOAT32, {planner.thread_count(), slice_depth + 1, g.width}))](
                      const Frame& frame) {
    const auto [depth, columns, bits, block, blocks] = g.size;
    frame.pool.For(
        sdk::DivideUp(rows, kBlockRows) * g.PanelCount(), [&](int64_t task, int64_t thread) {
          const int64_t row = task / g.PanelCount() * kBlockRows;
          const int64_t column = task % g.PanelCount() * g.width;
          const int64_t count = std::min(g.width, columns - column);
          float* const weights = frame[scratch] + thread * (slice_depth + 1) * g.width;
          float* const sums = frame[c] + row * columns + column;
          std::array<int64_t, kBlockRows> storage;
          const std::span offsets = std::span(storage).first(std::min(kBlockRows, rows - row));
          for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = (row + i) * depth;
          DepthSlice slice{.runs = {{}}};
          // The last panel is as wide as the others here, and only as wide as it must be for the
          // product.
          const int64_t narrow = sdk::RoundUp(count, frame.simd.gemm.lanes);
          for (int64_t k = 0; k < depth; k += slice_depth) {
            slice.depth = std::min(slice_depth, depth - k);
            slice.runs[0] = {k, slice.depth};
            for (int64_t done = 0; done < slice.depth; done += block) {
              const auto* numbers = reinterpret_cast<const float*>(
                  frame[b] + (column / g.width * blocks + (k + done) / block) * g.BlockBytes());
              frame.simd.math.expand(reinterpret_cast<const uint8_t*>(numbers + 2 * g.width),
                                     g.bits, numbers, numbers + g.width, block, g.width,
                                     weights + done * g.width);
            }
            for (int64_t i = 1; narrow != g.width && i < slice.depth; ++i)
              std::memmove(weights + i * narrow, weights + i * g.width, narrow * sizeof(float));
            const Epilogue epilogue =
                k == 0 ? Epilogue{.bias = frame[added]}.At(column, 0) : Epilogue{.residual = sums};
            frame.simd.gemm.multiply(
                {frame[a], offsets, {&slice, 1}, weights, count, sums, columns, epilogue});
          }
        });
  });
  planner.Set(node.outputs[0], y);
}

std::string Objection(const sdk::Node& node) {
  if (node.Int("weight_prepacked", 0) != 0) return "weight_prepacked is not supported";
  return node.Input(4) != sdk::kNoValue ? "g_idx is not supported" : "";
}

const KernelFamily kFamily{
    {.op_type = "com.microsoft.MatMulNBits",
     .types = kFloat32,
     .plan = PlanNBits,
     .typed_inputs = 0b100101,
     .objection = Objection,
     .packer = {.form = Form, .form_inputs = 0b1110}},
};

}  // namespace
}  // namespace tenon::cpu
