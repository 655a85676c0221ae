// The `openvino` provider: subgraphs are exported as ONNX and compiled by Intel's OpenVINO.
#include "plugins/openvino/claims.h"
#include "plugins/openvino/executable.h"
#include "plugins/openvino/version.h"
#include "tenon/sdk/operator.h"

namespace tenon::openvino {
namespace {

class OpenvinoProvider final : public sdk::Provider {
 public:
  explicit OpenvinoProvider(const sdk::Host& host) : OpenvinoProvider(Machine(host)) {}

  void BeginClaims(const sdk::Context& context, const sdk::Graph& graph,
                   const std::vector<bool>& /*is_offered*/) override {
    verdicts_ = JudgeNodes(context, graph);
  }

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    return verdicts_[&node - graph.nodes.data()];
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    return MakeExecutable(context, machine_, graph);
  }

 private:
  explicit OpenvinoProvider(Machine machine)
      : Provider({.properties = TENON_CONCURRENT_RUNS,
                  .arithmetic = machine.arithmetic,
                  .devices = {sdk::StrCat(machine.device, ": ", machine.device_name, " (OpenVINO ",
                                          machine.ov.version, ")")},
                  .max_static_shapes = machine.needs_static_shapes ? size_t{8} : 0}),
        machine_(std::move(machine)) {}

  Machine machine_;
  std::vector<sdk::Verdict> verdicts_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", 21)};
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<OpenvinoProvider>(
    {.name = "openvino", .version = TENON_PLUGIN_VERSION, .opsets = kOpsets, .options = kOptions});

}  // namespace
}  // namespace tenon::openvino

const tenon_plugin* tenon_get_plugin() { return &tenon::openvino::kPlugin; }
