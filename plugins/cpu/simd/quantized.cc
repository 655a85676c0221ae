// Between floats and small integers, and products that decode their weights as they go.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/quantized.cc"
#include "hwy/foreach_target.h"

#include <array>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<int32_t> kInts;
constexpr int kPanelVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr int64_t kPanelWidth = kPanelVectors * kLanes;

HWY_INLINE Vector Steps(Vector x, const ByteCoding& coding, float lowest) {
  const Vector ratio = hn::Div(x, Splat(coding.scale));
  return Clamped(hn::IfThenZeroElse(hn::IsNaN(ratio), ratio),
                 Splat(std::max(lowest, coding.LeastStep())), Splat(coding.LeastStep() + 255));
}

HWY_FLATTEN void Quantize(const float* x, ByteCoding coding, uint8_t* y, int64_t count) {
  ForVectors(count, [=](int64_t i, auto access) {
    StoreSteps(access, Steps(access.Load(x + i), coding, -kInfinity), coding, y + i);
  });
}

HWY_FLATTEN void Dequantize(const uint8_t* x, ByteCoding coding, float* y, int64_t count) {
  ForVectors(count, [=](int64_t i, auto access) {
    access.Store(hn::Mul(LoadSteps(access, x + i, coding), Splat(coding.scale)), y + i);
  });
}

HWY_FLATTEN void Add(const uint8_t* a, const uint8_t* b, std::array<ByteCoding, 3> codings,
                     bool has_relu, uint8_t* y, int64_t count) {
  const float lowest = has_relu ? 0 : -kInfinity;
  ForVectors(count, [=](int64_t i, auto access) {
    Vector left = hn::Mul(LoadSteps(access, a + i, codings[0]), Splat(codings[0].scale));
    Vector right = hn::Mul(LoadSteps(access, b + i, codings[1]), Splat(codings[1].scale));
    Pin(left);  // A fused multiply-add would round ties otherwise than the separate nodes.
    Pin(right);
    StoreSteps(access, Steps(hn::Add(left, right), codings[2], lowest), codings[2], y + i);
  });
}

HWY_FLATTEN void QuantizeBlocks(const float* x, int64_t depth, int64_t block, int8_t* bytes,
                                float* numbers) {
  for (int64_t first = 0; first < depth; first += block, numbers += 2) {
    const int64_t count = std::min(block, depth - first);
    Vector largest = hn::Zero(kFloats);
    ForVectors(count, [&](int64_t i, auto access) {
      largest = hn::Max(largest, hn::Abs(access.Load(x + first + i)));
    });
    const Vector scale =
        hn::Max(hn::Div(hn::MaxOfLanes(kFloats, largest), Splat(127)), Splat(0x1p-126F));
    Vector sum = hn::Zero(kFloats);  // It carries any NaN into the product.
    ForVectors(count, [&](int64_t i, auto access) {
      const Vector steps = hn::Round(hn::Div(access.Load(x + first + i), scale));
      sum = hn::Add(sum, steps);
      StoreSteps(access, steps, {}, reinterpret_cast<uint8_t*>(bytes + first + i));
    });
    std::fill(bytes + first + count, bytes + first + block, 0);
    numbers[0] = hn::GetLane(scale);
    numbers[1] = numbers[0] * hn::ReduceSum(kFloats, sum);
  }
}

// One code of each word, less the middle one.
template <int kBits>
HWY_INLINE Vector CodeOf(hn::Vec<decltype(kInts)> words, int index) {
  const auto shifted = hn::ShiftRightSame(words, index % 4 * 8 + index / 4 * 4);
#if HWY_TARGET <= HWY_AVX3  // Its lookup reads only the lowest four bits.
  if constexpr (kBits == 4)
    return Vector{_mm512_permutexvar_ps(shifted.raw, hn::Iota(kFloats, -8).raw)};
#endif
  return hn::ConvertTo(kFloats, hn::Sub(hn::And(shifted, hn::Set(kInts, (1 << kBits) - 1)),
                                        hn::Set(kInts, 1 << (kBits - 1))));
}

// Calls `use(k, vector, weights)` for the rows [0, depth) of a panel, and for up to seven more.
template <int kBits>
HWY_INLINE void ForWeights(const CodePanel& panel, int64_t depth, Lookahead ahead,
                           const auto& use) {
  constexpr int kPerWord = 32 / kBits;
  const float* numbers = panel.data;
  for (int64_t first = 0; first < depth; first += panel.block, numbers += panel.block_size) {
    Vector scales[kPanelVectors];
    Vector shifts[kPanelVectors];
    Repeat<kPanelVectors>([&](int v) {
      scales[v] = Whole::Load(numbers + v * kLanes);
      shifts[v] =
          panel.has_shifts ? Whole::Load(numbers + kPanelWidth + v * kLanes) : hn::Zero(kFloats);
    });
    const auto* codes =
        reinterpret_cast<const int32_t*>(numbers + (panel.has_shifts ? 2 : 1) * kPanelWidth);
    for (int64_t k = first; k < std::min(first + panel.block, depth);
         k += kPerWord, codes += kPanelWidth) {
      ahead.Fetch();
      Repeat<kPerWord * kPanelVectors>([&](int i) {
        const int v = i % kPanelVectors;
        use(k + i / kPanelVectors, v,
            hn::MulAdd(CodeOf<kBits>(hn::Load(kInts, codes + v * kLanes), i / kPanelVectors),
                       scales[v], shifts[v]));
      });
    }
  }
}

HWY_FLATTEN void Expand(const CodePanel& panel, int64_t columns, float* y) {
  const int64_t width = sdk::RoundUp(columns, kLanes);
  const auto store = [=](int64_t k, int v, Vector weights) {
    if (v * kLanes < width) Whole::Store(weights, y + k * width + v * kLanes);
  };
  const int64_t depth = panel.blocks * panel.block;
  const int64_t size = panel.blocks * panel.block_size;
  const Lookahead ahead(panel.data + size, size * 4, depth * panel.bits / 32);
  panel.bits == 4 ? ForWeights<4>(panel, depth, ahead, store)
                  : ForWeights<8>(panel, depth, ahead, store);
}

template <int kRows>
HWY_NOINLINE HWY_FLATTEN void MultiplyRows(const CodePanel& panel, const float* a, float* c) {
  Vector sums[kRows * kPanelVectors];
  Repeat<kRows * kPanelVectors>([&](int i) { sums[i] = hn::Zero(kFloats); });
  const int64_t depth = panel.blocks * panel.block;
  const auto add = [&](int64_t k, int v, Vector weights) {
    Repeat<kRows>([&](int row) {
      Vector& sum = sums[row * kPanelVectors + v];
      Pin(sum = hn::MulAdd(Splat(a[row * depth + k]), weights, sum));
    });
  };
  const int64_t size = panel.blocks * panel.block_size;
  const Lookahead ahead(panel.data + size, size * 4, depth * panel.bits / 32);
  panel.bits == 4 ? ForWeights<4>(panel, depth, ahead, add)
                  : ForWeights<8>(panel, depth, ahead, add);
  Repeat<kRows * kPanelVectors>([&](int i) { Whole::Store(sums[i], c + i * kLanes); });
}

void MultiplyFew(const CodePanel& panel, const float* a, int64_t rows, float* c) {
  constexpr std::array kKernels{MultiplyRows<1>, MultiplyRows<2>, MultiplyRows<3>};
  for (int64_t row = 0; row < rows; row += 3) {
    kKernels[std::min<int64_t>(rows - row, 3) - 1](panel, a + row * panel.blocks * panel.block,
                                                   c + row * kPanelWidth);
  }
}

HWY_FLATTEN void Finish(const float* sums, int64_t rows, int64_t columns, const Epilogue& epilogue,
                        float* c, int64_t stride) {
  for (int64_t row = 0; row < rows; ++row) {
    ForVectors(columns, [&](int64_t i, auto access) {
      Vector sum = Whole::Load(sums + row * kPanelWidth + i);
      FinishAll([&](const auto& body) { body(sum, i, row * stride + i, access); }, epilogue);
      access.Store(sum, c + row * stride + i);
    });
    FinishActivation(epilogue, c + row * stride, columns);
  }
}

QuantizedFunctions QuantizedTable() {
  return {Quantize, Dequantize, Add, QuantizeBlocks, Expand, MultiplyFew, Finish};
}

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(QuantizedTable);

QuantizedFunctions QuantizedFunctionsFor(size_t target) {
  return HWY_DISPATCH_TABLE(QuantizedTable)[target]();
}

}  // namespace tenon::cpu
#endif
