// Operators whose results have as many elements as their data chooses.

#include <unordered_map>

#include "plugins/cpu/eager.h"

namespace tenon::cpu {
namespace {

// The listed positions of an axis. Without one, the input counts as flat.
void ReturnSelection(const Eager& op, std::optional<int64_t> axis,
                     const std::vector<int64_t>& positions) {
  const Array x{op[0].type, axis ? op[0].shape : sdk::Shape{op[0].count()}, op[0].data};
  sdk::Shape shape = x.shape;
  const int64_t length = std::exchange(shape[axis.value_or(0)], std::ssize(positions));
  const size_t size = x.CountOf(axis.value_or(0) + 1, x.rank()) * sdk::ElementSize(x.type);
  char* to = op.Allocate<char>(0, x.type, shape);
  if (sdk::ElementCount(shape) == 0) return;
  for (int64_t outer = 0, count = x.CountOf(0, axis.value_or(0)); outer < count; ++outer) {
    for (const int64_t position : positions)
      to = std::copy_n(x.As<char>() + (outer * length + position) * size, size, to);
  }
}

std::optional<int64_t> AxisOf(const Eager& op) {
  if (op.node.Find<int64_t>("axis") == nullptr) return std::nullopt;
  return sdk::NormalizeAxis(op.node.Int("axis", 0), op[0].rank());
}

std::vector<int64_t> NonZeroPositions(const Array& x) {
  std::vector<int64_t> positions(x.count() + 1);
  int64_t found = 0;
  const auto scan = [&](const auto& is_set) {
    for (int64_t i = 0; i + 1 < std::ssize(positions); ++i) {
      positions[found] = i;
      found += is_set(i) ? 1 : 0;
    }
  };
  if (x.type == TENON_STRING) {
    scan([&](int64_t i) { return !x.Element(i).empty(); });
  } else {
    sdk::VisitNumber(
        x.type, [&]<class T>(T) { scan([data = x.As<T>()](int64_t i) { return data[i] != 0; }); });
  }
  positions.resize(found);
  return positions;
}

void NonZero(const Eager& op) {
  std::vector<int64_t> positions = NonZeroPositions(op[0]);
  const sdk::Shape& shape = op[0].shape;
  auto* const y = op.Allocate<int64_t>(0, TENON_INT64, {std::ssize(shape), std::ssize(positions)});
  for (size_t axis = shape.size(); axis-- > 0;) {
    for (size_t i = 0; i < positions.size(); ++i) {
      y[axis * positions.size() + i] = axis == 0 ? positions[i] : positions[i] % shape[axis];
      if (axis != 0) positions[i] /= shape[axis];
    }
  }
}

void Compress(const Eager& op) {
  const std::optional<int64_t> axis = AxisOf(op);
  const std::vector<int64_t> positions = NonZeroPositions(op[1].Shaped({-1}));
  sdk::Require(positions.empty() || positions.back() < (axis ? op[0].shape[*axis] : op[0].count()),
               "the condition selects past the end of the input");
  ReturnSelection(op, axis, positions);
}

// Orders two elements by their indices, with NaN last.
std::function<std::weak_ordering(int64_t, int64_t)> ComparisonOf(const Array& x) {
  if (x.type == TENON_STRING)
    return [&x](int64_t a, int64_t b) { return x.Element(a) <=> x.Element(b); };
  return sdk::VisitNumber(
      x.type, [&]<class T>(T) -> std::function<std::weak_ordering(int64_t, int64_t)> {
        return
            [data = x.As<T>()](int64_t a, int64_t b) { return std::weak_order(data[a], data[b]); };
      });
}

void Unique(const Eager& op) {
  const Array& x = op[0];
  const std::optional<int64_t> axis = AxisOf(op);
  const int64_t length = axis ? x.shape[*axis] : x.count();
  const int64_t inner = axis ? x.CountOf(*axis + 1, x.rank()) : 1;
  const auto precedes = [&, count = length != 0 ? x.count() / length : 0,
                         compare = ComparisonOf(x)](int64_t a, int64_t b) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t base = i / inner * length * inner + i % inner;
      if (const auto order = compare(base + a * inner, base + b * inner); order != 0)
        return order < 0;
    }
    return false;
  };
  // Elements with the same bytes are sorted only once, as the first of them.
  std::vector<int64_t> sorted;
  std::vector<int64_t> inverse(length);
  std::vector<int64_t> copies(length);
  std::unordered_map<std::string_view, int64_t> seen;
  for (int64_t i = 0, count = x.count(); i < length; ++i) {
    inverse[i] = count == length ? seen.try_emplace(x.Element(i), i).first->second : i;
    if (copies[inverse[i]]++ == 0) sorted.push_back(i);
  }
  std::ranges::stable_sort(sorted, std::cref(precedes));
  std::vector<std::span<const int64_t>> groups;
  for (auto begin = sorted.begin(); begin != sorted.end(); begin += std::ssize(groups.back())) {
    groups.emplace_back(begin, std::find_if(begin, sorted.end(), [&](int64_t other) {
                          return precedes(*begin, other);
                        }));
  }
  if (op.node.Int("sorted", 1) == 0)
    std::ranges::sort(groups, {}, [](auto group) { return group.front(); });
  std::vector<int64_t> firsts;
  std::vector<int64_t> counts;
  for (const std::span group : groups) {
    int64_t& count = counts.emplace_back();
    for (const int64_t member : group) count += std::exchange(copies[member], std::ssize(firsts));
    firsts.push_back(group.front());
  }
  for (int64_t& index : inverse) index = copies[index];  // By now, each one's group.
  ReturnSelection(op, axis, firsts);
  op.Return(1, {std::ssize(firsts)}, firsts);
  op.Return(2, {length}, inverse);
  op.Return(3, {std::ssize(counts)}, counts);
}

struct Box {
  Box(const float* numbers, bool is_centred) {
    for (int axis = 0; axis < 2; ++axis) {
      const float first = numbers[axis];
      const float second = numbers[axis + 2];
      low[axis] = is_centred ? first - second / 2 : std::min(first, second);
      high[axis] = is_centred ? first + second / 2 : std::max(first, second);
    }
  }

  float Shared(const Box& other) const {
    const auto along = [&](int axis) {
      return std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]),
                      0.0F);
    };
    return along(0) * along(1);
  }
  float Overlap(const Box& other) const {
    const float shared = Shared(other);
    return shared > 0 ? shared / (Shared(*this) + other.Shared(other) - shared) : 0;
  }

  std::array<float, 2> low;
  std::array<float, 2> high;
};

void NonMaxSuppression(const Eager& op) {
  const sdk::Shape& shape = op[0].Shaped({-1, -1, 4}).shape;
  const int64_t classes = op[1].Shaped({shape[0], -1, shape[1]}).shape[1];
  const auto given = [&](size_t input) { return op.Has(input) && op[input].count() != 0; };
  const int64_t limit = given(2) ? op[2].Int() : 0;
  const double most_overlap = given(3) ? op[3].Double() : 0;
  const double least_score = given(4) ? op[4].Double() : -HUGE_VAL;
  const bool is_centred = op.node.Int("center_point_box", 0) != 0;
  std::vector<int64_t> selected;
  for (int64_t row = 0; shape[1] != 0 && row < shape[0] * classes; ++row) {
    const float* scores = op[1].As<float>() + row * shape[1];
    std::vector<std::pair<float, int64_t>> heap;
    for (int64_t i = 0; i < shape[1]; ++i) {
      if (scores[i] > least_score) heap.emplace_back(scores[i], -i);
    }
    std::ranges::make_heap(heap);
    for (std::vector<Box> kept; !heap.empty() && std::ssize(kept) < limit; heap.pop_back()) {
      std::ranges::pop_heap(heap);
      const int64_t index = -heap.back().second;
      const Box box(op[0].As<float>() + (row / classes * shape[1] + index) * 4, is_centred);
      if (std::ranges::any_of(kept,
                              [&](const Box& other) { return box.Overlap(other) > most_overlap; }))
        continue;
      kept.push_back(box);
      selected.insert(selected.end(), {row / classes, row % classes, index});
    }
  }
  op.Return(0, {std::ssize(selected) / 3, 3}, selected);
}

constexpr sdk::TypeSet kComparable = kNumbers | sdk::SetOf(TENON_BOOL, TENON_STRING);

const KernelFamily kFamily{
    EagerKernel<Compress>("Compress", kWholeByteTypes),
    EagerKernel<NonMaxSuppression>("NonMaxSuppression", kFloat32, 0b11),
    EagerKernel<NonZero>("NonZero", kComparable),
    EagerKernel<Unique>("Unique", kComparable),
};

}  // namespace
}  // namespace tenon::cpu
