// A custom operator is a plugin that claims a domain of its own. This one computes
// com.example.Snake: y = x + sin(alpha x)^2 / alpha, on float32.

#include <cmath>

#include "tenon/sdk/node_by_node.h"
#include "tenon/sdk/provider.h"

namespace {

namespace sdk = tenon::sdk;

sdk::NodeKernel Snake(const sdk::Node& node) {
  const float alpha = node.Float("alpha", 1);
  sdk::Require(alpha != 0, "alpha is 0");
  return {[alpha](sdk::NodeRun& operands) {
    const sdk::Shape shape = operands.InputShape(0);
    // ONNX cannot infer types through an operator that it does not know, so check them in the run.
    const sdk::ElementType type = operands.input(0).element_type;
    sdk::Require(type == TENON_FLOAT32, "the input is ", sdk::TypeName(type), ", not float32");
    const auto* x = operands.Input<float>(0);
    float* y = operands.FloatOutput(0, shape);
    for (int64_t i = 0, count = sdk::ElementCount(shape); i < count; ++i) {
      const float wave = std::sin(alpha * x[i]);
      y[i] = x[i] + wave * wave / alpha;
    }
  }};
}

class Provider final : public sdk::Provider {
 public:
  explicit Provider(const sdk::Host& /*host*/)
      : sdk::Provider(
            {.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
             .devices = {"host processor"}}) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& /*graph*/,
                     const sdk::Node& node) override {
    if (node.op_type == "Snake" && node.inputs.size() == 1 && node.outputs.size() == 1) {
      return sdk::Verdict::Accept();
    }
    return sdk::Verdict::Decline("its only operator is Snake, with one input and one output");
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    return sdk::CompileNodeByNode(context, graph, Snake);
  }
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("com.example", 1)};
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<Provider>(
    {.name = "sample_op", .version = "0.1.0", .opsets = kOpsets, .may_unload = true});

}  // namespace

const tenon_plugin* tenon_get_plugin() { return &kPlugin; }
