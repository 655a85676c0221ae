// RNN, GRU and LSTM. The inputs of all steps are multiplied at once, and the state step by step.

#include "tenon/sdk/ops/recurrent.h"

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/gates.h"
#include "plugins/cpu/ops/matmul.h"
#include "plugins/cpu/ops/product.h"

namespace tenon::cpu {
namespace {

template <class T>
struct RecurrentStep {
  // One direction's memory. Each matrix has one row per item of the batch.
  struct Lane {
    const Frame& frame;
    int64_t direction;
    const Gate* gates;
    T* hidden;
    T* cell;
    T* sums;   // Of all gates.
    T* spare;  // Two more rows of `hidden` for each item.
  };

  // Into the lane's sums from `column` on, with a bias or a residual. Only floats are in panels.
  void Multiply(const Lane& lane, const T* state, const T* matrix, int64_t column, int64_t columns,
                const T* bias, const T* residual) const {
    const int64_t width = size.gates * size.hidden;
    if constexpr (std::is_same_v<T, float>) {
      lane.frame.simd.gemm.multiply({state,
                                     rows,
                                     slices,
                                     matrix,
                                     columns,
                                     lane.sums + column,
                                     width,
                                     {.bias = bias, .residual = residual}});
    } else {
      for (int64_t item = 0; item < size.batch; ++item) {
        T* const sums = lane.sums + item * width + column;
        std::copy_n(bias != nullptr ? bias : residual + item * width, columns, sums);
        for (int64_t k = 0; k < size.hidden; ++k) {
          for (int64_t i = 0; i < columns; ++i)
            sums[i] += state[rows[item] + k] * matrix[k * columns + i];
        }
      }
    }
  }

  void operator()(const Frame& frame) const {
    const int64_t state_size = size.batch * size.hidden;
    for (int64_t item = 0; frame[lengths] != nullptr && item < size.batch; ++item) {
      sdk::Require(frame[lengths][item] >= 0 && frame[lengths][item] <= size.steps,
                   "a sequence has length ", frame[lengths][item], " of ", size.steps);
    }
    frame.pool.For(size.directions, [&](int64_t direction, int64_t /*thread*/) {
      T* const memory = frame[scratch] + direction * (size.gates + 2) * state_size;
      Lane lane{frame,
                direction,
                &gates[direction * std::max<int64_t>(size.gates - 1, 1)],
                frame[hidden] + direction * state_size,
                frame[cell] + direction * state_size,
                memory,
                memory + size.gates * state_size};

      for (int64_t step = 0; step < size.steps; ++step)
        Advance(lane, direction == 1 || is_reverse ? size.steps - 1 - step : step);
    });
  }

  void Advance(const Lane& lane, int64_t time) const {
    const Frame& frame = lane.frame;
    const int64_t h = size.hidden;
    const int64_t width = size.gates * h;
    const int64_t first_row = (lane.direction * size.steps + time) * size.batch;
    const T* const given = frame[inputs] + first_row * width;
    const bool is_gru = size.gates == 3;
    const int64_t columns = is_gru ? 2 * h : width;
    Multiply(lane, lane.hidden, frame[weights] + lane.direction * weights_size, 0, columns, nullptr,
             given);
    if (is_gru) Candidates(lane);
    for (int64_t item = 0; item < size.batch; ++item) {
      T* const result = frame[all] + (first_row + item) * h;
      if (frame[lengths] != nullptr && time >= frame[lengths][item]) {
        std::fill_n(result, h, 0);
        continue;
      }
      T* const sums = lane.sums + item * width;
      T* const state = lane.hidden + item * h;
      if (size.gates == 4) {
        Lstm(lane, sums, lane.cell + item * h, state);
      } else if (is_gru) {
        for (int64_t i = 0; i < h; ++i) {
          sums[2 * h + i] =
              sums[2 * h + i] * (resets_last ? sums[h + i] : 1) + given[item * width + 2 * h + i];
        }
        Apply(lane.gates[1], sums + 2 * h, h);
        for (int64_t i = 0; i < h; ++i)
          state[i] = (1 - sums[i]) * sums[2 * h + i] + sums[i] * state[i];
      } else {
        Apply(lane.gates[0], sums, h);
        std::copy_n(sums, h, state);
      }
      std::copy_n(state, h, result);
    }
  }

  // Finishes a GRU's first two gates, and puts the state's share into the third.
  void Candidates(const Lane& lane) const {
    const int64_t h = size.hidden;
    for (int64_t item = 0; item < size.batch; ++item) {
      T* const sums = lane.sums + item * 3 * h;
      Apply(lane.gates[0], sums, 2 * h);
      for (int64_t i = 0; i < h; ++i)
        lane.spare[item * h + i] = lane.hidden[item * h + i] * (resets_last ? 1 : sums[h + i]);
    }
    Multiply(lane, lane.spare, lane.frame[last_weights] + lane.direction * last_weights_size, 2 * h,
             h, lane.frame[last_bias] + lane.direction * h, nullptr);
  }

  // The gates are input, output, forget and cell.
  void Lstm(const Lane& lane, T* sums, T* memory, T* state) const {
    const int64_t h = size.hidden;
    const auto open = [&](int64_t gate) {
      T* const values = sums + gate * h;
      const T* holes = lane.frame[peepholes];
      for (int64_t i = 0; holes != nullptr && i < h; ++i)
        values[i] += holes[(lane.direction * 3 + gate) * h + i] * memory[i];
      Apply(lane.gates[0], values, h);
    };
    open(0);
    open(2);
    Apply(lane.gates[1], sums + 3 * h, h);
    for (int64_t i = 0; i < h; ++i) {
      state[i] = memory[i] =
          (couples ? 1 - sums[i] : sums[2 * h + i]) * memory[i] + sums[i] * sums[3 * h + i];
    }
    open(1);
    lane.gates[2](state, h);
    for (int64_t i = 0; i < h; ++i) state[i] *= sums[h + i];
  }

  void Apply(const Gate& gate, T* values, int64_t count) const {
    for (int64_t i = 0; clip > 0 && i < count; ++i) values[i] = std::clamp(values[i], -clip, clip);
    gate(values, count);
  }

  sdk::Recurrence size;
  std::vector<Gate> gates;
  std::vector<DepthSlice> slices;
  T clip;
  bool is_reverse;
  bool resets_last;
  bool couples;
  std::vector<int64_t> rows;  // Where each item's state starts.
  Ref<const T> inputs;        // [directions, steps, batch, gates x hidden], with the biases.
  Ref<const T> weights;
  int64_t weights_size;
  Ref<const T> last_weights;  // A GRU's third gate has its own product and bias.
  int64_t last_weights_size;
  Ref<const T> last_bias;
  Ref<const int32_t> lengths;
  Ref<const T> peepholes;
  Ref<T> hidden;  // These two are [directions, batch, hidden].
  Ref<T> cell;
  Ref<T> all;  // [directions, steps, batch, hidden]
  Ref<T> scratch;
};

Packing PackInputWeights(const Simd& simd, const sdk::Node& /*node*/, const sdk::Layout& weights) {
  sdk::Require(weights.rank() == 3, "W has shape ", weights.shape, ", expected three axes");
  return Packing::Panels(simd.gemm, weights.Select(sdk::Axes{0, 2, 1}), 1);
}

template <class T>
void PlanIn(Planner& planner, const sdk::Node& node, sdk::ElementType type) {
  const sdk::Recurrence size = sdk::RecurrenceOf(planner.CallOf(node));
  const auto [steps, batch, directions, gate_count, h, is_batch_first] = size;
  const int64_t width = gate_count * h;
  const bool is_gru = gate_count == 3;
  const auto turned = [](const Tensor& x, const sdk::Axes& order) {
    return x.With(x.layout.Select(order));
  };
  const sdk::Axes swap = is_batch_first ? sdk::Axes{1, 0, 2} : sdk::Axes{0, 1, 2};
  const auto given_or_zero = [&](size_t input) {
    return planner.GetOptional(node.Input(input))
        .value_or(planner.Scalar(0, type).BroadcastTo({1, 1, 1}));
  };
  RecurrentStep<T> step{size,
                        GatesOf(planner.simd(), node, size),
                        SliceDepth(planner.simd().gemm, sdk::Layout::Dense({h})),
                        node.Float("clip", 0),
                        node.String("direction", "") == "reverse",
                        node.Int("linear_before_reset", 0) != 0,
                        node.Int("input_forget", 0) != 0};
  for (int64_t item = 0; item < batch; ++item) step.rows.push_back(item * h);

  const Tensor biases = node.Input(3) != sdk::kNoValue
                            ? planner.Input(node, 3)
                            : planner.Scalar(0, type).BroadcastTo({directions, 2 * width});
  const auto bias_part = [&](int64_t start, int64_t count) {
    return biases.With(biases.layout.Slice(1, start, count));
  };
  const Tensor bias = planner.Dense(
      planner.Combine(sdk::Binary::kAdd, bias_part(0, width), bias_part(width, width)));
  if (is_gru) planner.Copy(bias_part(2 * h, h), bias.With(bias.layout.Slice(1, 2 * h, h)));
  const Tensor x = planner.Dense(turned(planner.Input(node, 0), swap));
  const Tensor inputs = planner.New(type, {directions, steps * batch, width});
  constexpr bool kIsPacked = std::is_same_v<T, float>;
  const Tensor weights =
      kIsPacked ? planner.Packed(node) : turned(planner.Input(node, 1), {0, 2, 1});
  const auto of_direction = [](const Tensor& tensor, int64_t index) {
    return tensor.With(tensor.layout.Slice(0, index, 1).SelectRange(1, tensor.rank()));
  };
  for (int64_t i = 0; i < directions && steps != 0; ++i) {
    if constexpr (kIsPacked) {
      PlanProduct(planner, {.a = x,
                            .row_rank = 2,
                            .b = of_direction(weights, i),
                            .c = of_direction(inputs, i),
                            .epilogue = {.bias = of_direction(bias, i)}});
    } else {
      const Tensor product = Multiply(planner, planner.Reshape(x, {steps * batch, x.shape()[2]}),
                                      of_direction(weights, i));
      planner.Copy(planner.Combine(sdk::Binary::kAdd, product, of_direction(bias, i)),
                   of_direction(inputs, i));
    }
  }
  step.inputs = planner.Use<const T>(inputs);

  const Tensor recurrent = turned(planner.Input(node, 2), {0, 2, 1});
  const auto pack = [&](int64_t start, int64_t count) {
    const Tensor part = recurrent.With(recurrent.layout.Slice(2, start, count));
    if (!kIsPacked) return std::pair{planner.Use<const T>(planner.Dense(part)), h * count};
    const Packing packing = Packing::Panels(planner.simd().gemm, part.layout, 1);
    return std::pair{planner.Use<const T>(planner.Pack(packing, part)),
                     packing.element_count() / directions};
  };
  std::tie(step.weights, step.weights_size) = pack(0, is_gru ? 2 * h : width);
  if (is_gru) {
    std::tie(step.last_weights, step.last_weights_size) = pack(2 * h, h);
    step.last_bias = planner.Use<const T>(planner.Dense(bias_part(width + 2 * h, h)));
  }
  if (node.Input(4) != sdk::kNoValue)
    step.lengths = planner.Use<const int32_t>(planner.Dense(planner.Input(node, 4)));
  if (node.Input(7) != sdk::kNoValue)
    step.peepholes = planner.Use<const T>(planner.Dense(planner.Input(node, 7)));
  for (const size_t i : {0, 1}) {
    const Tensor state = planner.New(type, {directions, batch, h});
    planner.Copy(turned(given_or_zero(5 + i), swap), state);
    (i == 0 ? step.hidden : step.cell) = planner.Use<T>(state);
    planner.Set(node.Output(1 + i), turned(state, swap));
  }
  const Tensor all = planner.New(type, {directions, steps, batch, h});
  step.all = planner.Use<T>(all);
  step.scratch = planner.Use<T>(planner.New(type, {directions, gate_count + 2, batch, h}));
  planner.AddStep(std::move(step));
  planner.Set(node.Output(0),
              turned(all, is_batch_first ? sdk::Axes{2, 1, 0, 3} : sdk::Axes{1, 0, 2, 3}));
}

void PlanRecurrent(Planner& planner, const sdk::Node& node) {
  const sdk::ElementType type = planner.Info(node.inputs[0]).type;
  (type == TENON_FLOAT32 ? PlanIn<float> : PlanIn<double>)(planner, node, type);
}

constexpr sdk::Kernel<Planner, Packer> Recurrent(std::string_view op_type) {
  return {.op_type = op_type, .types = kReals, .plan = PlanRecurrent, .packer = {PackInputWeights}};
}

const KernelFamily kFamily{Recurrent("GRU"), Recurrent("LSTM"), Recurrent("RNN")};

}  // namespace
}  // namespace tenon::cpu
