// The `onednn` provider: what it declares, and which nodes it takes.

#include "plugins/onednn/kernel.h"
#include "plugins/onednn/ops/fused.h"
#include "plugins/onednn/ops/quantized.h"
#include "plugins/onednn/version.h"
#include "tenon/sdk/patterns/quantized_unit.h"
#include "tenon/sdk/planning/executable.h"

#include "tenon/sdk/planning/lowering.h"

namespace tenon::onednn {
namespace {

class OnednnProvider final : public sdk::Provider {
 public:
  explicit OnednnProvider(const sdk::Host& host) : OnednnProvider(host, Machine(host)) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    if (node.Is("Conv") || node.Is("ConvTranspose")) {
      const sdk::Type& weights = graph.values[node.inputs[1]].type;
      if (!weights.has_rank || weights.shape.size() > 5)
        return sdk::Verdict::Decline("it is not known to have 1 to 3 spatial axes");
    }
    return KernelFamily::Claim(graph, node);
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    // In a quantised model, an error of bfloat16's would move values by whole steps.
    const bool quantizes = std::ranges::any_of(
        graph.nodes, [](const sdk::Node& node) { return node.Is("QuantizeLinear"); });
    const Machine* const machine = quantizes ? &exact_machine_ : &machine_;
    if (machine->optimizes && machine->has_byte_products) {
      sdk::FuseQuantizedUnits(
          graph, [&](const sdk::Node& fused) { return TakesUnit(context, graph, fused); });
    }
    return sdk::CompileStages(context, host_, std::move(graph), [&](const sdk::Stage& stage) {
      const auto weights = std::make_shared<const Weights>(context, *machine, stage.graph());
      return [machine, &stage, weights](std::span<const tenon_tensor> inputs) {
        Planner planner(*machine, *weights, stage, inputs);
        return sdk::Lower<KernelFamily>(planner, machine->optimizes,
                                        {PlanAttention, PlanConv, PlanMatMul});
      };
    });
  }

 private:
  OnednnProvider(const sdk::Host& host, const Machine& machine)
      : Provider({.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
                  .arithmetic = machine.type == TENON_BFLOAT16 ? TENON_PRECISION_BFLOAT16
                                                               : TENON_PRECISION_MODEL,
                  .devices = {sdk::StrCat("host processor (", machine.description,
                                          machine.has_bfloat16 ? ", with bfloat16" : "",
                                          machine.has_byte_products ? ", with int8)" : ")")}}),
        host_(host),
        machine_(machine),
        exact_machine_(machine) {
    exact_machine_.type = TENON_FLOAT32;
  }

  sdk::Host host_;
  Machine machine_;
  Machine exact_machine_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", sdk::kNewestOpset)};
// oneDNN keeps a cache of primitives and thread-local data, so the library stays loaded.
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<OnednnProvider>(
    {.name = "onednn", .version = TENON_PLUGIN_VERSION, .opsets = kOpsets});

}  // namespace
}  // namespace tenon::onednn

const tenon_plugin* tenon_get_plugin() { return &tenon::onednn::kPlugin; }
