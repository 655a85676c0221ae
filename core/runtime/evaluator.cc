#include "core/runtime/evaluator.h"

#include "core/graph/weight.h"
#include "core/runtime/partition_run.h"

namespace tenon::core {

std::vector<Bytes> Evaluate(Context& context, Provider& provider, const sdk::Node& node,
                            std::span<const sdk::Weight> operands) {
  // The operands are fed as inputs, so the provider neither packs nor keeps them.
  sdk::Graph graph{.nodes = {node}, .outputs = node.outputs};
  std::vector<Bytes> held;
  std::vector<tenon_tensor> inputs;
  for (const sdk::Weight& operand : operands) {
    graph.inputs.push_back(static_cast<sdk::ValueId>(graph.values.size()));
    graph.values.push_back({"operand", sdk::Type::Tensor(operand.type(), operand.shape())});
    Bytes& bytes = held.emplace_back(Weight::From(operand).Read(context));
    if (!bytes.IsAligned(std::max<size_t>(sdk::ElementSize(operand.type()), 1)))
      bytes = CopyBytes(bytes.view);
    inputs.push_back({TENON_TENSOR_SIZE, operand.type(), TENON_DEVICE_HOST, operand.abi()->rank,
                      operand.abi()->dims, bytes.data()});
  }
  graph.values.resize(operands.size() + node.outputs.size());

  const Allocators allocators(/*limit=*/0);
  std::vector<Tensor> outputs(node.outputs.size());
  std::vector<OutputSlot> slots;
  slots.reserve(outputs.size());
  for (Tensor& output : outputs)
    slots.push_back({&output, TENON_UNDEFINED, /*leaves_session=*/true});
  Context call = context.Nested();  // So that a failure here does not stand for a later one.
  RunPartition(call, *provider.CompileUnlocked(context, graph), allocators, inputs, slots);

  std::vector<Bytes> results;
  results.reserve(outputs.size());
  for (const Tensor& output : outputs) results.push_back({output.detached, output.View()});
  return results;
}

}  // namespace tenon::core
