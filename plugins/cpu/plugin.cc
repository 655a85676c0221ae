// The `cpu` provider: what it declares, and which nodes it takes.

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/version.h"
#include "tenon/sdk/patterns/quantized_unit.h"
#include "tenon/sdk/planning/executable.h"
#include "tenon/sdk/planning/lowering.h"
#include "tenon/sdk/provider.h"

namespace tenon::cpu {
namespace {

bool AllowsBfloat16(const sdk::Host& host) {
  return host.optimize() && host.precision() == TENON_PRECISION_BFLOAT16;
}

Simd SimdFor(const sdk::Host& host) {
  Simd simd = Simd::Named(host.Option("isa"));
  simd.ChooseStaged(AllowsBfloat16(host), host.Option("pairing"));
  return simd;
}

class CpuProvider final : public sdk::Provider {
 public:
  explicit CpuProvider(const sdk::Host& host) : CpuProvider(host, SimdFor(host)) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    return KernelFamily::Claim(graph, node, /*widens=*/true);
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    if (machine_.optimizes) sdk::FuseQuantizedUnits(graph);
    return sdk::CompileStages(context, host_, std::move(graph), [&](const sdk::Stage& stage) {
      const auto constants = std::make_shared<const Constants>(context, machine_, stage.graph());
      return [this, &stage, constants](std::span<const tenon_tensor> inputs) {
        Planner planner(machine_, *constants, stage, inputs);
        return sdk::Lower<KernelFamily>(planner, machine_.optimizes,
                                        {PlanAttention, PlanConv, PlanMatMul});
      };
    });
  }

 private:
  CpuProvider(const sdk::Host& host, const Simd& simd)
      : Provider({.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
                  .arithmetic = AllowsBfloat16(host) && simd.CanStage() ? TENON_PRECISION_BFLOAT16
                                                                        : TENON_PRECISION_MODEL,
                  .devices = {sdk::StrCat("host processor (", simd.name, ")",
                                          simd.CanStage() ? " with bfloat16" : "")}}),
        host_(host),
        machine_{simd, host.thread_pool(), sdk::WeightCache(host), host.optimize()} {}

  sdk::Host host_;
  Machine machine_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", sdk::kNewestOpset), sdk::Opset("ai.onnx.ml", 5),
                                   sdk::Opset("com.microsoft", 1)};

constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("isa", "best",
                    "The instruction set: best, or one such as avx512, avx2 or sse2"),
    sdk::OptionSpec("pairing", "auto",
                    "Whether products trade multiplications for additions: on, off, or auto for "
                    "where that is faster"),
};

constexpr tenon_plugin kPlugin = sdk::DefinePlugin<CpuProvider>({.name = "cpu",
                                                                 .version = TENON_PLUGIN_VERSION,
                                                                 .opsets = kOpsets,
                                                                 .options = kOptions,
                                                                 .may_unload = true});

}  // namespace
}  // namespace tenon::cpu

const tenon_plugin* tenon_get_plugin() { return &tenon::cpu::kPlugin; }
