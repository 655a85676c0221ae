#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "plugins/cpu/simd/attention.cc"
#include "hwy/foreach_target.h"

#include <algorithm>
#include <array>
#include <bit>

#include "plugins/cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::cpu::HWY_NAMESPACE {
namespace {

// Each round interleaves the two halves of the square, which rotates the bits of every index.
HWY_INLINE void Transpose(Vector (&square)[kLanes]) {
  Repeat<std::countr_zero<uint64_t>(kLanes)>([&](int) {
    Vector next[kLanes];
    Repeat<kLanes / 2>([&](int i) {
      next[2 * i] = hn::InterleaveWholeLower(kFloats, square[i], square[i + kLanes / 2]);
      next[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, square[i], square[i + kLanes / 2]);
    });
    Repeat<kLanes>([&](int i) { square[i] = next[i]; });
  });
}

HWY_FLATTEN void PackColumns(Matrix source, float scale, const Tiling& tiling, float* panels) {
  const int64_t depth = source.columns;
  const int64_t padded = sdk::RoundUp(source.rows, tiling.lanes);
  for (int64_t column = 0; column < padded; column += kLanes) {
    const int64_t lane = column % tiling.panel_width;
    const int64_t width = std::min(tiling.panel_width, padded - (column - lane));
    float* const target = panels + (column - lane) * depth + lane;
    ForVectors(depth, [&](int64_t k, auto access) {
      Vector square[kLanes];
      Repeat<kLanes>([&](int i) {
        square[i] = hn::Mul(access.Load(source.Row(std::min(column + i, source.rows - 1)) + k),
                            Splat(scale));
      });
      Transpose(square);
      Repeat<kLanes>([&](int i) {
        if (static_cast<size_t>(i) < access.count)
          Whole::Store(square[i], target + (k + i) * width);
      });
    });
  }
}

HWY_FLATTEN void PackRows(Matrix source, const Tiling& tiling, float* panels) {
  const int64_t padded = sdk::RoundUp(source.columns, tiling.lanes);
  for (int64_t first = 0; first < padded; first += tiling.panel_width) {
    const int64_t end = std::min(first + tiling.panel_width, padded);
    for (int64_t k = 0; k < source.rows; ++k) {
      for (int64_t column = first; column < end; column += kLanes, panels += kLanes) {
        Whole::Store(Part{static_cast<size_t>(std::max<int64_t>(source.columns - column, 0))}.Load(
                         source.Row(k) + column),
                     panels);
      }
    }
  }
}

HWY_FLATTEN void Dots(const float* query, Matrix keys, float scale, float* scores) {
  for (int64_t first = 0; first < keys.rows; first += kLanes) {
    Vector sums[kLanes];
    Repeat<kLanes>([&](int i) { sums[i] = hn::Zero(kFloats); });
    ForVectors(keys.columns, [&](int64_t k, auto access) {
      const Vector factors = hn::Mul(access.Load(query + k), Splat(scale));
      Repeat<kLanes>([&](int i) {
        sums[i] = hn::MulAdd(factors, access.Load(keys.Row(std::min(first + i, keys.rows - 1)) + k),
                             sums[i]);
      });
    });
    // Each round adds neighbouring lanes, and merges two vectors into one.
    Repeat<std::countr_zero<uint64_t>(kLanes)>([&](int round) {
      Repeat<kLanes / 2>([&](int i) {
        if (i < kLanes >> (round + 1)) {
          sums[i] = hn::Add(hn::ConcatEven(kFloats, sums[2 * i + 1], sums[2 * i]),
                            hn::ConcatOdd(kFloats, sums[2 * i + 1], sums[2 * i]));
        }
      });
    });
    Whole::Store(sums[0], scores + first);
  }
}

HWY_FLATTEN void Mix(const float* weights, Matrix values, bool resumes, float* result) {
  constexpr int kVectors = 4;
  for (int64_t first = 0; first < values.columns; first += kVectors * kLanes) {
    Vector sums[kVectors];
    const auto for_sums = [&](const auto& body) {
      Repeat<kVectors>([&](int v) {
        const int64_t column = first + v * kLanes;
        body(sums[v], column,
             Part{static_cast<size_t>(std::max<int64_t>(values.columns - column, 0))});
      });
    };
    for_sums([&](Vector& sum, int64_t at, Part access) {
      sum = resumes ? access.Load(result + at) : hn::Zero(kFloats);
    });
    for (int64_t k = 0; k < values.rows; ++k) {
      for_sums([&](Vector& sum, int64_t at, Part access) {
        sum = hn::MulAdd(Splat(weights[k]), access.Load(values.Row(k) + at), sum);
      });
    }
    for_sums([&](Vector& sum, int64_t at, Part access) { access.Store(sum, result + at); });
  }
}

// Each loop takes all rows, so that one row's latencies overlap the next one's work.
HWY_FLATTEN void Exponentiate(const ScoreBlock& given) {
  const ScoreBlock block = given;  // A copy cannot alias the stores.
  for (int64_t row = 0; row < block.rows; ++row) {
    float* const scores = block.scores + row * block.stride;
    const float* const mask =
        block.mask != nullptr ? block.mask + row * block.mask_stride : nullptr;
    Vector highest = Splat(block.tops[row]);
    ForVectors(block.keys, [&](int64_t i, auto access) {
      Vector score = hn::Mul(Whole::Load(scores + i), Splat(block.scale));
      if (mask != nullptr) score = hn::Add(score, access.Load(mask + i));
      score = access.Fill(score, -kInfinity);
      Whole::Store(score, scores + i);
      highest = hn::Max(score, highest);
    });
    block.factors[row] = block.tops[row];
    block.tops[row] = hn::ReduceMax(kFloats, highest);
  }
  ForVectors(block.rows, [&](int64_t i, auto access) {
    access.Store(QuickExp(hn::Sub(access.Load(block.factors + i), access.Load(block.tops + i))),
                 block.factors + i);
  });
  for (int64_t row = 0; row < block.rows; ++row) {
    float* const scores = block.scores + row * block.stride;
    const Vector top = Splat(block.tops[row]);
    Vector total = hn::Zero(kFloats);
    for (int64_t i = 0; i < block.keys; i += kLanes) {
      const Vector power = QuickExp(hn::Sub(Whole::Load(scores + i), top));
      Whole::Store(power, scores + i);
      total = hn::Add(total, power);
    }
    block.totals[row] = block.totals[row] * block.factors[row] + hn::ReduceSum(kFloats, total);
  }
}

AttentionFunctions AttentionTable() { return {PackColumns, PackRows, Dots, Mix, Exponentiate}; }

}  // namespace
}  // namespace tenon::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::cpu {

HWY_EXPORT(AttentionTable);

AttentionFunctions AttentionFunctionsFor(size_t target) {
  return HWY_DISPATCH_TABLE(AttentionTable)[target]();
}

}  // namespace tenon::cpu
#endif
