#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/integer.cc"
#include "hwy/foreach_target.h"

#include <cstring>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<uint8_t> kFactors;
constexpr hn::ScalableTag<int8_t> kWeights;
constexpr hn::Rebind<uint8_t, decltype(kInts)> kResults;
using Sums = hn::Vec<decltype(kInts)>;

constexpr int64_t kTileRows = HWY_TARGET <= HWY_AVX3_DL ? 6 : 4;
constexpr int64_t kTileVectors = HWY_REGISTERS >= 32 ? 4 : 2;

HWY_INLINE void Finish(const IntegerBlock& block, int64_t row, int64_t column, Sums sums) {
  if (column >= block.columns) return;
  sums = hn::MulAdd(hn::Set(kInts, block.row_zeros[row]),
                    hn::LoadU(kInts, block.zero_terms + column), sums);
  sums = hn::MulAdd(hn::Set(kInts, block.row_sums[row]), hn::LoadU(kInts, block.sum_terms + column),
                    sums);
  sums = hn::Add(sums, hn::LoadU(kInts, block.offsets + column));
  const int64_t at = row * block.c_stride + column;
  const size_t count = block.columns - column;
  if (block.type == TENON_INT32)
    return hn::StoreN(sums, kInts, static_cast<int32_t*>(block.c) + at, count);
  const Vector real =
      hn::MulAdd(hn::ConvertTo(kFloats, sums), hn::LoadU(kFloats, block.scales + column),
                 hn::LoadU(kFloats, block.biases + column));
  if (block.type == TENON_FLOAT32)
    return hn::StoreN(real, kFloats, static_cast<float*>(block.c) + at, count);
  const uint8_t flip = block.type == TENON_INT8 ? 0x80 : 0;
  const Sums steps = hn::NearestInt(
      Clamped(real, Splat(static_cast<float>(block.lowest - block.zero_point)), Splat(512)));
  const auto bytes =
      hn::DemoteTo(kResults, hn::Add(steps, hn::Set(kInts, block.zero_point + flip)));
  hn::StoreN(hn::Xor(bytes, hn::Set(kResults, flip)), kResults, static_cast<uint8_t*>(block.c) + at,
             count);
}

template <int kRows>
HWY_NOINLINE HWY_FLATTEN void MultiplyTile(const IntegerBlock& given, int64_t first_row) {
  const IntegerBlock block = given;  // A store of bytes could otherwise change any field.
  Sums sums[kRows * kTileVectors];
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kTileVectors; ++i) sums[i] = hn::Zero(kInts);
  const uint8_t* a = block.a + first_row * block.depth;
  const int8_t* b = block.b;
  for (const uint8_t* const end = a + block.depth; a != end;
       a += 4, b += 4 * kTileVectors * kLanes) {
    hn::Vec<decltype(kWeights)> weights[kTileVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kTileVectors; ++v) weights[v] = hn::Load(kWeights, b + 4 * v * kLanes);
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      int32_t quad = 0;
      std::memcpy(&quad, a + row * block.depth, sizeof(quad));
      const auto factors = hn::BitCast(kFactors, hn::Set(kInts, quad));
      HWY_UNROLL(4)
      for (int v = 0; v < kTileVectors; ++v) {
        sums[row * kTileVectors + v] =
            hn::SumOfMulQuadAccumulate(kInts, factors, weights[v], sums[row * kTileVectors + v]);
      }
    }
  }
  HWY_UNROLL(24)
  for (int i = 0; i < kRows * kTileVectors; ++i)
    Finish(block, first_row + i / kTileVectors, i % kTileVectors * kLanes, sums[i]);
}

void Multiply(const IntegerBlock& block) {
  int64_t row = 0;
  for (; row + kTileRows <= block.rows; row += kTileRows) MultiplyTile<kTileRows>(block, row);
  for (; row + 2 <= block.rows; row += 2) MultiplyTile<2>(block, row);
  if (row < block.rows) MultiplyTile<1>(block, row);
}

IntegerFunctions IntegerTable() { return {kTileVectors * kLanes, Multiply}; }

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
