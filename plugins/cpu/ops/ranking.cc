// Operators that search or accumulate along one axis.

#include <numeric>

#include "plugins/cpu/eager.h"

namespace tenon::cpu {
namespace {

sdk::Extents ExtentsOf(const Array& x, int64_t first, int64_t last) {
  return {x.CountOf(0, first), x.CountOf(first, last), x.CountOf(last, x.rank())};
}

// Calls `visit(outer, inner)` for each line along the middle of the extents.
template <class Visitor>
void ForLines(const Eager& op, sdk::Extents size, const Visitor& visit) {
  op.frame.pool.ForRanges(size.outer * size.inner, size.reduced, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) visit(line / size.inner, line % size.inner);
  });
}

// A strict order in which NaN is the largest.
template <class T>
bool IsBelow(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

void FindExtremes(const Eager& op, sdk::Extents size, int64_t* positions) {
  const bool wants_least = op.node.Is("ArgMin");
  const bool wants_last = op.node.Int("select_last_index", 0) != 0;
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    ForLines(op, size, [&, data = op[0].As<T>()](int64_t outer, int64_t inner) {
      const T* x = data + outer * size.reduced * size.inner + inner;
      if constexpr (std::is_same_v<T, float>) {
        if (size.inner == 1 && !wants_last) {
          const RowFunctions& rows = op.frame.simd.rows;
          const auto kind = wants_least ? sdk::Reduction::kMin : sdk::Reduction::kMax;
          positions[outer] = rows.find(x, size.reduced, rows.reduce_row(kind, x, size.reduced));
          if (positions[outer] < size.reduced) return;  // Or else there is a NaN.
        }
      }
      int64_t best = wants_last ? size.reduced - 1 : 0;
      T extreme = x[best * size.inner];
      for (int64_t step = wants_last ? -1 : 1, i = best + step;
           i >= 0 && i < size.reduced && !std::isnan(extreme); i += step) {
        const T value = x[i * size.inner];
        if (wants_least ? value >= extreme : value <= extreme) continue;
        extreme = value;
        best = i;
      }
      positions[outer * size.inner + inner] = best;
    });
  });
}

void ArgExtreme(const Eager& op) {
  const int64_t axis = sdk::NormalizeAxis(op.node.Int("axis", 0), op[0].rank());
  const sdk::Extents size = ExtentsOf(op[0], axis, axis + 1);
  FindExtremes(op, size, op.Allocate<int64_t>(0, TENON_INT64, {size.outer, size.inner}));
}

void Hardmax(const Eager& op) {
  const bool flattens = op.node.version < 13;
  const int64_t axis = sdk::NormalizeAxis(op.node.Int("axis", flattens ? 1 : -1), op[0].rank());
  const sdk::Extents size = ExtentsOf(op[0], axis, flattens ? std::ssize(op[0].shape) : axis + 1);
  std::vector<int64_t> positions(size.outer * size.inner);
  FindExtremes(op, size, positions.data());
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    T* const y = op.Allocate<T>(0, op[0].type, op[0].shape);
    op.frame.pool.ForRanges(
        op[0].count(), 0, [&](int64_t begin, int64_t end) { std::fill(y + begin, y + end, T{}); });
    for (int64_t i = 0; i < std::ssize(positions); ++i)
      y[(i / size.inner * size.reduced + positions[i]) * size.inner + i % size.inner] = 1;
  });
}

void TopK(const Eager& op) {
  const int64_t axis = sdk::NormalizeAxis(op.node.Int("axis", -1), op[0].rank());
  const sdk::Extents size = ExtentsOf(op[0], axis, axis + 1);
  const int64_t count = op.Has(1) ? op[1].Int() : op.node.Int("k", 0);
  const bool wants_largest = op.node.Int("largest", 1) != 0;
  auto* const positions = op.Allocate<int64_t>(1, TENON_INT64, {size.outer, count, size.inner});
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    T* const values = op.Allocate<T>(0, op[0].type, {size.outer, count, size.inner});
    ForLines(op, size, [&](int64_t outer, int64_t inner) {
      const T* x = op[0].As<T>() + outer * size.reduced * size.inner + inner;
      const auto is_better = [&](T a, T b) {
        return wants_largest ? IsBelow(b, a) : IsBelow(a, b);
      };
      if (count <= 16) {  // So few are kept in order from the start.
        T* const top = values + outer * count * size.inner + inner;
        int64_t* const places = positions + (top - values);
        T bar{};
        for (int64_t i = 0, step = size.inner; i < size.reduced; ++i) {
          const T value = x[i * step];
          if (i >= count &&
              ((wants_largest ? value <= bar : value >= bar) || !is_better(value, bar)))
            continue;
          int64_t at = std::min(i, count - 1) * step;
          for (; at > 0 && is_better(value, top[at - step]); at -= step)
            std::tie(top[at], places[at]) = std::pair{top[at - step], places[at - step]};
          std::tie(top[at], places[at]) = std::pair{value, i};
          bar = top[std::min(i, count - 1) * step];
        }
        return;
      }
      const auto precedes = [&](const auto& a, const auto& b) {
        return is_better(a.first, b.first) || (!is_better(b.first, a.first) && a.second < b.second);
      };
      // Candidates pile up, and are thinned out whenever they are twice as many as wanted.
      std::vector<std::pair<T, int64_t>> best;
      bool has_bar = false;
      for (int64_t i = 0; i < size.reduced; ++i) {
        if (has_bar && !is_better(x[i * size.inner], best[count - 1].first)) continue;
        best.emplace_back(x[i * size.inner], i);
        if (std::ssize(best) < 2 * count && i + 1 < size.reduced) continue;
        std::nth_element(best.begin(), best.begin() + count - 1, best.end(), precedes);
        best.resize(count);
        has_bar = true;
      }
      std::sort(best.begin(), best.end(), precedes);
      for (int64_t i = 0, at = outer * count * size.inner + inner; i < count; ++i, at += size.inner)
        std::tie(values[at], positions[at]) = best[i];
    });
  });
}

template <sdk::Binary kOp>
void Accumulate(const Eager& op) {
  const int64_t axis = sdk::NormalizeAxis(op[1].Int(), op[0].rank());
  const sdk::Extents size = ExtentsOf(op[0], axis, axis + 1);
  const bool excludes = op.node.Int("exclusive", 0) != 0;
  const int64_t step = op.node.Int("reverse", 0) != 0 ? -size.inner : size.inner;
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    const T* const x = op[0].As<T>();
    T* const y = op.Allocate<T>(0, op[0].type, op[0].shape);
    op.frame.pool.ForRanges(size.outer, size.reduced * size.inner, [&](int64_t begin, int64_t end) {
      for (int64_t outer = begin; outer < end; ++outer) {
        int64_t at = (outer * size.reduced + (step < 0 ? size.reduced - 1 : 0)) * size.inner;
        for (int64_t i = at; i < at + size.inner; ++i)
          y[i] = excludes ? T{kOp == sdk::Binary::kMul} : x[i];
        const int64_t lag = excludes ? step : 0;
        for (int64_t done = 1; done < size.reduced; ++done) {
          at += step;
          for (int64_t i = at; i < at + size.inner; ++i)
            y[i] = sdk::Apply<kOp>(y[i - step], x[i - lag]);
        }
      }
    });
  });
}

const KernelFamily kFamily{
    EagerKernel<ArgExtreme>("ArgMax", kNumbers),
    EagerKernel<ArgExtreme>("ArgMin", kNumbers),
    EagerKernel<Accumulate<sdk::Binary::kMul>>("CumProd", kNumbers),
    EagerKernel<Accumulate<sdk::Binary::kAdd>>("CumSum", kNumbers),
    EagerKernel<Hardmax>("Hardmax", kReals),
    EagerKernel<TopK>("TopK", kNumbers),
};

}  // namespace
}  // namespace tenon::cpu
