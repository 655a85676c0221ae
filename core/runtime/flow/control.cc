// If, Loop and Scan. Their graphs are partitioned and compiled like the model's own.

#include <algorithm>
#include <cstring>

#include "core/runtime/flow/core_step.h"
#include "core/runtime/flow/pieces.h"
#include "core/runtime/program.h"

namespace tenon::core {
namespace {

using Tensors = std::vector<Tensor>;

class Body {
 public:
  Body(Context& context, const sdk::Graph& graph, const Scope& scope, int64_t captures)
      : input_count_(graph.inputs.size()), captures_(captures) {
    Placement placement(context, graph, scope.candidates);
    program_ = std::make_shared<const Program>(context, graph, scope, placement);
    AppendReports(*scope.nested_reports, placement.Report(program_->partitions()));
    for (const sdk::ValueId id : graph.outputs) {
      requests_.push_back({requests_.size()});
      types_.push_back(graph.values[id].type);
    }
  }

  size_t output_count() const { return types_.size(); }
  // The node's inputs apart from the captures.
  size_t OperandCount(const CoreCall& call) const { return call.inputs.size() - captures_; }

  Tensors Run(const CoreCall& call, const Tensors& operands) const {
    sdk::Context(&call.context).ThrowIfCancelled();
    sdk::Require(operands.size() + captures_ == input_count_, "its graph takes ",
                 input_count_ - captures_, " inputs, not ", operands.size());
    std::vector<const Tensor*> inputs;
    inputs.reserve(input_count_);
    for (const Tensor& operand : operands) inputs.push_back(&operand);
    inputs.insert(inputs.end(), call.inputs.end() - captures_, call.inputs.end());
    RunList<Tensor> results = program_->Run(call.context, call.allocators, inputs, requests_);
    return {std::move_iterator(results.begin()), std::move_iterator(results.end())};
  }

  // One output's values from all iterations, along a new axis.
  Tensor Stack(const CoreCall& call, size_t output, const Items& values, int64_t axis = 0) const {
    if (!values.empty()) return Join(call.allocators, values, axis, /*is_new_axis=*/true);
    Tensor empty{types_[output].element_type, types_[output].shape};
    std::ranges::replace(empty.shape, TENON_DYNAMIC, 0);
    empty.shape.insert(
        empty.shape.begin() +
            (types_[output].has_rank ? sdk::NormalizeAxis(axis, empty.shape.size() + 1) : 0),
        0);
    empty.AllocateDetached(call.allocators.host());
    return empty;
  }

 private:
  size_t input_count_;
  int64_t captures_;
  std::shared_ptr<const Program> program_;
  std::vector<Request> requests_;
  std::vector<sdk::Type> types_;
};

Tensors Loop(const CoreCall& call, const Body& body) {
  // The body takes the iteration, the condition and the state, and gives the last two.
  const size_t count = std::max<size_t>(body.OperandCount(call), 2);
  sdk::Require(body.output_count() >= count - 1, "its graph has too few outputs");
  const bool has_limit = body.OperandCount(call) > 0 && call.Has(0);
  const bool has_condition = body.OperandCount(call) > 1 && call.Has(1);
  const int64_t limit = has_limit ? IntOf(call[0]) : INT64_MAX;
  Tensors state(count);
  state[1] = has_condition ? call[1].Shared() : ScalarOf(call.allocators, TENON_BOOL, 1);
  for (size_t i = 2; i < count; ++i) state[i] = call[i].Shared();
  std::vector<Items> scans(body.output_count() - (count - 1));
  for (int64_t iteration = 0; iteration < limit && IntOf(state[1]) != 0; ++iteration) {
    state[0] = ScalarOf(call.allocators, TENON_INT64, iteration);
    Tensors results = body.Run(call, state);
    for (size_t i = has_condition || !has_limit ? 1 : 2; i < count; ++i)
      state[i] = std::move(results[i - 1]);
    for (size_t i = 0; i < scans.size(); ++i)
      scans[i].push_back(ItemOf(std::move(results[count - 1 + i])));
  }
  Tensors outputs;
  for (size_t i = 2; i < count; ++i) outputs.push_back(Owned(call.allocators, state[i]));
  for (size_t i = 0; i < scans.size(); ++i)
    outputs.push_back(body.Stack(call, count - 1 + i, scans[i]));
  return outputs;
}

// `operands` are the state and then what is scanned.
Tensors Scan(const CoreCall& call, const Body& body, const Tensors& operands) {
  const int64_t scanned = call.node.Int("num_scan_inputs", 0);
  sdk::Require(scanned >= 1 && scanned <= std::ssize(operands) &&
                   operands.size() - scanned <= body.output_count(),
               "num_scan_inputs is ", scanned, ", which does not fit its graph");
  const size_t carried = operands.size() - scanned;
  const auto listed = [&](const char* name, size_t count) {
    const std::vector<int64_t> values = call.node.Ints(name, std::vector<int64_t>(count));
    sdk::Require(values.size() == count, name, " is ", values, ", expected ", count, " numbers");
    return values;
  };
  std::vector<int64_t> axes = listed("scan_input_axes", scanned);
  const std::vector<int64_t> backward =
      listed(call.node.version < 9 ? "directions" : "scan_input_directions", scanned);
  int64_t length = 0;
  for (int64_t i = 0; i < scanned; ++i) {
    const sdk::Dims shape = operands[carried + i].shape;
    axes[i] = sdk::NormalizeAxis(axes[i], shape.size());
    sdk::Require(i == 0 || shape[axes[i]] == length, "the scanned inputs differ in length");
    length = shape[axes[i]];
  }

  Tensors state(operands.size());
  for (size_t i = 0; i < carried; ++i) state[i] = operands[i].Shared();
  std::vector<Items> scans(body.output_count() - carried);
  for (int64_t step = 0; step < length; ++step) {
    for (int64_t i = 0; i < scanned; ++i) {
      state[carried + i] = Cut(call.allocators, operands[carried + i], axes[i],
                               backward[i] != 0 ? length - 1 - step : step, 1, /*is_kept=*/false);
    }
    Tensors results = body.Run(call, state);
    std::move(results.begin(), results.begin() + static_cast<ptrdiff_t>(carried), state.begin());
    for (size_t i = 0; i < scans.size(); ++i)
      scans[i].push_back(ItemOf(std::move(results[carried + i])));
  }

  Tensors outputs;
  for (size_t i = 0; i < carried; ++i) outputs.push_back(Owned(call.allocators, state[i]));
  const std::vector<int64_t> output_axes = listed("scan_output_axes", scans.size());
  const std::vector<int64_t> reversed = listed("scan_output_directions", scans.size());
  for (size_t i = 0; i < scans.size(); ++i) {
    if (reversed[i] != 0) std::ranges::reverse(scans[i]);
    outputs.push_back(body.Stack(call, carried + i, scans[i], output_axes[i]));
  }
  return outputs;
}

// Gives sequences that were cut short their `length` again, with zeros.
void PadSequences(const Allocators& allocators, Items& sequences, int64_t length) {
  const auto longest =
      *std::ranges::max_element(sequences, {}, [](const auto& each) { return each->shape[0]; });
  for (auto& sequence : sequences) {
    if (sequence->shape[0] == length) continue;
    Tensor zeros{longest->type, longest->shape};
    zeros.shape[0] = length - sequence->shape[0];
    std::memset(zeros.AllocateDetached(allocators.host()), 0, zeros.ByteCount());
    const auto padding = ItemOf(std::move(zeros));
    sequence = sequence->shape[0] == 0
                   ? padding
                   : ItemOf(Join(allocators, {sequence, padding}, 0, /*is_new_axis=*/false));
  }
}

// In opset 8, every operand has a batch axis, and the first gives each item's length.
Tensors ScanBatch(const CoreCall& call, const Body& body) {
  const auto batch_of = [&](size_t input) {
    return call[input].shape[sdk::NormalizeAxis(0, call[input].shape.size())];
  };
  const std::vector<int64_t> lengths = call.Has(0) ? IntsOf(call[0]) : std::vector<int64_t>{};
  sdk::Require(!call.Has(0) || std::ssize(lengths) == batch_of(1),
               "sequence_lens does not fit the batch");
  const size_t carried = body.OperandCount(call) - 1 - call.node.Int("num_scan_inputs", 0);
  int64_t full_length = 0;
  std::vector<Items> items(body.output_count());
  for (int64_t item = 0; item < batch_of(1); ++item) {
    Tensors operands;
    for (size_t i = 1; i < body.OperandCount(call); ++i) {
      sdk::Require(batch_of(i) == batch_of(1), "the inputs differ in batch size");
      operands.push_back(Cut(call.allocators, call[i], 0, item, 1, /*is_kept=*/false));
      if (lengths.empty() || i <= carried) continue;
      Tensor& scanned = operands.back();
      full_length = scanned.shape[sdk::NormalizeAxis(0, scanned.shape.size())];
      sdk::Require(lengths[item] >= 0 && lengths[item] <= full_length, "a sequence has length ",
                   lengths[item], " of ", full_length);
      scanned = Cut(call.allocators, scanned, 0, 0, lengths[item], /*is_kept=*/true);
    }
    Tensors results = Scan(call, body, operands);
    for (size_t i = 0; i < items.size(); ++i) items[i].push_back(ItemOf(std::move(results[i])));
  }
  for (size_t i = carried; !lengths.empty() && i < items.size(); ++i)
    PadSequences(call.allocators, items[i], full_length);
  Tensors outputs;
  for (size_t i = 0; i < items.size(); ++i) outputs.push_back(body.Stack(call, i, items[i]));
  return outputs;
}

}  // namespace

CoreOperation ControlOperation(Context& context, const sdk::Node& node, const Scope& scope) {
  std::vector<Body> bodies;
  for (const int64_t index : node.Ints(kBodiesAttribute))
    bodies.emplace_back(context, scope.bodies[index], scope, node.Int(kCapturesAttribute, 0));
  return [bodies](const CoreCall& call) {
    // By name, else_branch comes before then_branch.
    if (call.node.Is("If")) return bodies.at(IntOf(call[0]) != 0 ? 1 : 0).Run(call, {});
    if (call.node.Is("Loop")) return Loop(call, bodies[0]);
    if (call.node.version < 9) return ScanBatch(call, bodies[0]);
    Tensors operands(bodies[0].OperandCount(call));
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = call[i].Shared();
    return Scan(call, bodies[0], operands);
  };
}

}  // namespace tenon::core
