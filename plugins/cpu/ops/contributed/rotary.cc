#include "plugins/cpu/ops/contributed/rotary.h"

namespace tenon::cpu {
namespace {

void PlanRotary(Planner& planner, const sdk::Node& node) {
  const Tensor x = planner.Input(node, 0);
  Tensor cosines = planner.Input(node, 2);
  Tensor sines = planner.Input(node, 3);
  sdk::Require((x.rank() == 3 || x.rank() == 4) && cosines.rank() == 2 && cosines.count() != 0 &&
                   sines.shape() == cosines.shape(),
               "the input ", x.shape(), " does not fit the tables ", cosines.shape(), " and ",
               sines.shape());
  if (const int64_t rotated = node.Int("rotary_embedding_dim", 0);
      rotated > 0 && rotated / 2 < cosines.shape()[1]) {
    for (Tensor* table : {&cosines, &sines}) table->layout = table->layout.Slice(1, 0, rotated / 2);
  }
  const int64_t given = node.Int("num_heads", 0);
  const Tensor heads =
      x.rank() == 4
          ? x
          : SplitHeads(
                planner, x,
                given != 0 ? given : x.shape()[2] / std::max<int64_t>(2 * cosines.shape()[1], 1));
  Tensor positions = planner.Input(node, 1);
  if (positions.count() == 1)
    positions = CountFrom(planner, positions, heads.shape()[0], heads.shape()[2]);
  const Tensor y =
      Rotate(planner, heads, positions, cosines, sines, node.Int("interleaved", 0) != 0);
  planner.Set(node.outputs[0], x.rank() == 4 ? y : JoinHeads(planner, y));
}

const KernelFamily kFamily{{"com.microsoft.RotaryEmbedding", kFloat32, PlanRotary, 0b1101}};

}  // namespace

Tensor Rotate(Planner& planner, const Tensor& x, const Tensor& positions, const Tensor& cosines,
              const Tensor& sines, bool is_interleaved) {
  const sdk::Shape& shape = x.shape();
  sdk::Require(cosines.rank() == 2 && sines.shape() == cosines.shape() &&
                   2 * cosines.shape()[1] <= shape[3] &&
                   positions.shape() == sdk::Shape{shape[0], shape[2]},
               "heads ", shape, " do not fit the tables ", cosines.shape(), " and the positions ",
               positions.shape());
  const sdk::Axes order{0, 2, 1, 3};
  Tensor y = planner.New(TENON_FLOAT32, shape, order);
  planner.AddStep([shape, is_interleaved, table = cosines.shape(),
                   from = planner.Use<const float>(planner.Dense(x, order)),
                   to = planner.Use<float>(y),
                   at = planner.Use<const int64_t>(
                       planner.Dense(planner.Cast(positions, TENON_INT64))),
                   cos = planner.Use<const float>(planner.Dense(cosines)),
                   sin = planner.Use<const float>(planner.Dense(sines))](const Frame& frame) {
    const int64_t pairs = table[1];
    frame.pool.ForRanges(shape[0] * shape[1] * shape[2], shape[3], [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const int64_t position = frame[at][row / shape[1]];
        sdk::Require(position >= 0 && position < table[0], "position ", position,
                     " is outside the tables of ", table[0]);
        const float* __restrict given = frame[from] + row * shape[3];
        float* __restrict turned = frame[to] + row * shape[3];
        const auto turn = [&, c = frame[cos] + position * pairs, s = frame[sin] + position * pairs](
                              int64_t pair, int64_t first, int64_t second) {
          turned[first] = given[first] * c[pair] - given[second] * s[pair];
          turned[second] = given[first] * s[pair] + given[second] * c[pair];
        };
        for (int64_t i = 0; is_interleaved && i < pairs; ++i) turn(i, 2 * i, 2 * i + 1);
        for (int64_t i = 0; !is_interleaved && i < pairs; ++i) turn(i, i, pairs + i);
        std::copy(given + 2 * pairs, given + shape[3], turned + 2 * pairs);
      }
    });
  });
  return y;
}

Tensor CountFrom(Planner& planner, const Tensor& starts, int64_t batch, int64_t count) {
  sdk::TensorInfo steps{TENON_INT64, {count}};
  steps.SetInts(sdk::AllAxes(count));
  return planner
      .Combine(sdk::Binary::kAdd,
               planner.Reshape(planner.Cast(starts, TENON_INT64), {starts.count(), 1}),
               planner.Literal(steps))
      .BroadcastTo({batch, count});
}

Tensor SplitHeads(Planner& planner, const Tensor& x, int64_t heads) {
  sdk::Require(heads >= 1 && x.shape()[2] % heads == 0, x.shape(), " does not divide into ", heads,
               " heads");
  const Tensor split =
      planner.Reshape(x, {x.shape()[0], x.shape()[1], heads, x.shape()[2] / heads});
  return split.With(split.layout.Select(sdk::Axes{0, 2, 1, 3}));
}

Tensor JoinHeads(Planner& planner, const Tensor& x) {
  const sdk::Shape& shape = x.shape();
  return planner.Reshape(x.With(x.layout.Select(sdk::Axes{0, 2, 1, 3})),
                         {shape[0], shape[2], shape[1] * shape[3]});
}

}  // namespace tenon::cpu
