// The `cpu` provider: what it declares, and which nodes it takes.

#include "plugins/cpu/executable.h"
#include "plugins/cpu/kernel.h"
#include "plugins/cpu/source_digest.h"
#include "tenon/sdk/provider.h"

namespace tenon::cpu {
namespace {

class CpuProvider final : public sdk::Provider {
 public:
  explicit CpuProvider(const sdk::Host& host)
      : CpuProvider(host, Simd::Named(host.Option("isa"))) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    const Kernel* kernel = FindKernel(node);
    if (kernel == nullptr) return sdk::Verdict::Decline("no kernel for ", node.op_type);
    if (sdk::FindOperator(node) == nullptr) {
      return sdk::Verdict::Decline("no kernel for ", node.op_type, " as of opset ", node.version);
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == sdk::kNoValue) continue;
      const sdk::Type& type = graph.values[node.inputs[i]].type;
      if (type.kind != TENON_KIND_TENSOR && type.kind != TENON_KIND_UNKNOWN) {
        return sdk::Verdict::Decline("input ", i, " is ", type.Text(), ", not a tensor");
      }
      const std::string objection = kernel->TypeObjection(i, type.element_type);
      if (!objection.empty()) return sdk::Verdict::Decline(objection);
    }
    const std::string objection = kernel->objection != nullptr ? kernel->objection(node) : "";
    return objection.empty() ? sdk::Verdict::Accept() : sdk::Verdict::Decline(objection);
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    return cpu::Compile(context, machine_, cache_, std::move(graph));
  }

 private:
  CpuProvider(const sdk::Host& host, const Simd& simd)
      : Provider({.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
                  .devices = {sdk::StrCat("host processor (", simd.name, ")")}}),
        machine_{simd, host.thread_pool(), host.profiling(), host.optimize()},
        cache_(host) {}

  Machine machine_;
  sdk::WeightCache cache_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", sdk::kNewestOpset)};

constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("isa", "best",
                    "The instruction set: best, or one such as avx512, avx2 or sse2"),
};

constexpr tenon_plugin kPlugin =
    sdk::DefinePlugin<CpuProvider>({.name = "cpu",
                                    .version = TENON_VERSION "+" TENON_SOURCE_DIGEST,
                                    .opsets = kOpsets,
                                    .options = kOptions,
                                    .may_unload = true});

}  // namespace
}  // namespace tenon::cpu

const tenon_plugin* tenon_get_plugin() { return &tenon::cpu::kPlugin; }
