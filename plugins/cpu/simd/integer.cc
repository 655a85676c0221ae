#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/integer.cc"
#include "hwy/foreach_target.h"

#include <array>
#include <cstring>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<int16_t> kShorts;
constexpr hn::ScalableTag<uint8_t> kUnsigned;
constexpr hn::ScalableTag<int8_t> kSigned;
using Sums = hn::Vec<decltype(kInts)>;

constexpr bool kHasDotProduct = HWY_TARGET <= HWY_AVX3_DL;
constexpr int kTileRows = kHasDotProduct ? 6 : 4;
constexpr int kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;
constexpr int64_t kPanelWidth = kTileVectors * kLanes;

HWY_INLINE Sums SplatQuad(const void* bytes) {
  int32_t quad = 0;
  std::memcpy(&quad, bytes, sizeof(quad));
  Sums quads = hn::Set(kInts, quad);
  Pin(quads);
  return quads;
}

HWY_INLINE void AddProducts(Sums unsigned_quads, Sums signed_quads, Sums& sums) {
  Pin(sums = hn::SumOfMulQuadAccumulate(kInts, hn::BitCast(kUnsigned, unsigned_quads),
                                        hn::BitCast(kSigned, signed_quads), sums));
}

// The first byte of each word of both.
HWY_INLINE auto LowestBytes(hn::Vec<decltype(kUnsigned)> first,
                            hn::Vec<decltype(kUnsigned)> second) {
#if HWY_TARGET <= HWY_AVX3_DL
  const auto places = hn::ShiftLeft<2>(hn::Iota(kUnsigned, 0));
  return hn::LowerHalf(
      decltype(first){_mm512_permutex2var_epi8(first.raw, places.raw, second.raw)});
#else
  const auto shorts =
      hn::ConcatEven(kShorts, hn::BitCast(kShorts, second), hn::BitCast(kShorts, first));
  return hn::TruncateTo(hn::Rebind<uint8_t, decltype(kShorts)>(),
                        hn::BitCast(hn::RebindToUnsigned<decltype(kShorts)>(), shorts));
#endif
}

// Rows [first, first + kRows) through the panel that starts at `column`.
template <int kRows, int kVectors>
HWY_NOINLINE HWY_FLATTEN void MultiplyTile(const IntegerBlock& block, int64_t first, int64_t column,
                                           Lookahead& lookahead) {
  Sums sums[kRows * kVectors];
  const auto for_sums = [&](const auto& body) {
    Repeat<kRows * kVectors>(
        [&](int i) { body(sums[i], first + i / kVectors, column + i % kVectors * kLanes); });
  };
  for_sums([&](Sums& sum, int64_t, int64_t at) { sum = hn::LoadU(kInts, block.offsets + at); });
  const uint8_t* rows[kRows];
  Repeat<kRows>([&](int row) { rows[row] = block.a + block.row_offsets[first + row]; });
  const int32_t* b = block.b + column / kPanelWidth * block.panel_size;
  Lookahead ahead = lookahead;
  for (const DepthRun run : block.runs) {
    for (int64_t k = run.offset; k < run.offset + run.length; k += 4, b += kPanelWidth) {
      ahead.Fetch();
      Sums weights[kVectors];
      Repeat<kVectors>([&](int v) { Pin(weights[v] = hn::Load(kInts, b + v * kLanes)); });
      Repeat<kRows>([&](int row) {
        const Sums factors = SplatQuad(rows[row] + k);
        Repeat<kVectors>(
            [&](int v) { AddProducts(factors, weights[v], sums[row * kVectors + v]); });
      });
    }
  }
  lookahead.next = ahead.next;

  for (const IntegerBlock::Term& term : block.terms) {
    for_sums([&](Sums& sum, int64_t row, int64_t at) {
      sum =
          hn::MulAdd(hn::Set(kInts, term.by_row[row]), hn::LoadU(kInts, term.by_column + at), sum);
    });
  }
  // A store of bytes could change any field, so they are read first.
  void* const c = block.c;
  const int64_t stride = block.c_stride;
  const int64_t columns = block.columns;
  const auto lanes_at = [&](int64_t at) {
    return static_cast<size_t>(std::max<int64_t>(columns - at, 0));
  };
  if (block.type == TENON_INT32) {
    return for_sums([&](Sums& sum, int64_t row, int64_t at) {
      hn::StoreN(sum, kInts, static_cast<int32_t*>(c) + row * stride + at, lanes_at(at));
    });
  }
  for_sums([&](Sums& sum, int64_t, int64_t at) {
    sum = hn::BitCast(kInts, hn::MulAdd(hn::ConvertTo(kFloats, sum), Whole::Load(block.scales + at),
                                        Whole::Load(block.biases + at)));
  });
  if (block.type == TENON_FLOAT32) {
    return for_sums([&](Sums& sum, int64_t row, int64_t at) {
      hn::StoreN(sum, kInts, static_cast<int32_t*>(c) + row * stride + at, lanes_at(at));
    });
  }
  const hn::Rebind<uint8_t, decltype(kShorts)> bytes;
  const Vector low = Splat(static_cast<float>(block.lowest - block.zero_point));
  const Vector high =
      Splat(static_cast<float>((block.type == TENON_INT8 ? 127 : 255) - block.zero_point));
  // Adding this rounds to an integer, which lands in the lowest bits. It is even, so ties stay so.
  const Vector shifter = Splat(0x1.8p23F);
  const auto zero_point = hn::Set(bytes, static_cast<uint8_t>(block.zero_point));
  const auto rounded = [&](Sums sum) {
    return hn::BitCast(kUnsigned, hn::Add(Clamped(hn::BitCast(kFloats, sum), low, high), shifter));
  };
  Repeat<kRows * kVectors / 2>([&](int pair) {
    const int64_t at = column + 2 * pair % kVectors * kLanes;
    hn::StoreN(
        hn::Add(LowestBytes(rounded(sums[2 * pair]), rounded(sums[2 * pair + 1])), zero_point),
        bytes, static_cast<uint8_t*>(c) + (first + 2 * pair / kVectors) * stride + at,
        lanes_at(at));
  });
}

void Multiply(const IntegerBlock& block) {
  static constexpr auto kKernels = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    return std::array{MultiplyTile<kIndex % kTileRows + 1, 2 * (kIndex / kTileRows + 1)>...};
  }(std::make_integer_sequence<int, kTileRows * kTileVectors / 2>{});
  const int64_t rows = std::ssize(block.row_offsets);
  const int64_t tiles = sdk::DivideUp(rows, kTileRows);
  const int64_t height = rows / tiles;
  const int64_t rows_of_taller = rows % tiles * (height + 1);
  for (int64_t column = 0; column < block.columns; column += kPanelWidth) {
    Lookahead ahead(block.b + (column / kPanelWidth + 1) * block.panel_size, block.panel_size * 4,
                    tiles * (block.panel_size / kPanelWidth));
    const auto* const kernels =
        &kKernels[(std::min(block.columns - column, kPanelWidth) - 1) / (2 * kLanes) * kTileRows];
    for (int64_t row = 0; row < rows_of_taller; row += height + 1)
      kernels[height](block, row, column, ahead);
    for (int64_t row = rows_of_taller; row < rows; row += height)
      kernels[height - 1](block, row, column, ahead);
  }
}

// Of a block's sums, the integers and the floats fill the registers between them.
template <int kRows>
HWY_NOINLINE HWY_FLATTEN void MultiplyCodeTile(const CodePanel& panel, const QuantizedRows& a,
                                               int64_t first, float* c, Lookahead& lookahead) {
  constexpr int kCount = kRows * kTileVectors;
  Vector totals[kCount];
  Repeat<kCount>([&](int i) { totals[i] = hn::Zero(kFloats); });
  Lookahead ahead = lookahead;
  const int64_t depth = panel.blocks * panel.block;
  const int8_t* quads = a.bytes + first * depth;
  const float* numbers = a.numbers + 2 * first * panel.blocks;
  for (int64_t index = 0; index < panel.blocks; ++index, numbers += 2) {
    const float* const scales = panel.data + index * panel.block_size;
    const auto* codes =
        reinterpret_cast<const int32_t*>(scales + (panel.has_shifts ? 2 : 1) * kPanelWidth);
    Sums sums[kCount];
    Repeat<kCount>([&](int i) { sums[i] = hn::Zero(kInts); });
    const auto step = [&](const auto& weights_of) {
      Sums factors[kRows];
      Repeat<kRows>([&](int row) { factors[row] = SplatQuad(quads + row * depth); });
      Repeat<kTileVectors>([&](int v) {
        const Sums weights = weights_of(hn::Load(kInts, codes + v * kLanes));
        Repeat<kRows>(
            [&](int row) { AddProducts(weights, factors[row], sums[row * kTileVectors + v]); });
      });
      quads += 4;
    };
    const Sums nibbles = hn::Set(kInts, 0x0F0F0F0F);
    const int8_t* const end = quads + panel.block;
    do {
      ahead.Fetch();
      if (panel.bits == 8) {
        step([](Sums words) { return words; });
      } else {
        step([&](Sums words) { return hn::And(words, nibbles); });
        step([&](Sums words) { return hn::And(hn::ShiftRight<4>(words), nibbles); });
      }
      codes += kPanelWidth;
    } while (quads != end);
    const Vector middle = Splat(static_cast<float>(-(1 << (panel.bits - 1))));
    Repeat<kTileVectors>([&](int v) {
      const Vector scale = Whole::Load(scales + v * kLanes);
      const Vector shift = hn::MulAdd(
          scale, middle,
          panel.has_shifts ? Whole::Load(scales + kPanelWidth + v * kLanes) : hn::Zero(kFloats));
      Repeat<kRows>([&](int row) {
        const float* const own = numbers + 2 * row * panel.blocks;
        const int i = row * kTileVectors + v;
        totals[i] = hn::MulAdd(hn::Mul(hn::ConvertTo(kFloats, sums[i]), scale), Splat(own[0]),
                               hn::MulAdd(shift, Splat(own[1]), totals[i]));
      });
    });
  }
  lookahead.next = ahead.next;
  Repeat<kCount>([&](int i) { Whole::Store(totals[i], c + (first * kTileVectors + i) * kLanes); });
}

void MultiplyCodes(const CodePanel& panel, const QuantizedRows& a, float* c) {
  constexpr std::array kKernels{MultiplyCodeTile<1>, MultiplyCodeTile<2>, MultiplyCodeTile<3>};
  const int64_t size = panel.blocks * panel.block_size;
  Lookahead ahead(panel.data + size, size * 4,
                  sdk::DivideUp(a.count, 3) * panel.blocks * (panel.block * panel.bits / 32));
  for (int64_t row = 0; row < a.count; row += 3)
    kKernels[std::min<int64_t>(a.count - row, 3) - 1](panel, a, row, c, ahead);
}

IntegerFunctions IntegerTable() {
  return {{kLanes, kTileRows, kPanelWidth}, Multiply, kHasDotProduct ? MultiplyCodes : nullptr};
}

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(IntegerTable);

IntegerFunctions IntegerFunctionsOn(int64_t target) {
  hwy::ChosenTarget chosen;
  chosen.Update(target == HWY_AVX3 ? target | (hwy::SupportedTargets() & HWY_AVX3_DL) : target);
  return HWY_DISPATCH_TABLE(IntegerTable)[chosen.GetIndex()]();
}

}  // namespace tenon::cpu
#endif
