// The `vulkan` provider: what it declares, and which nodes it takes.
#include "plugins/vulkan/compile.h"
#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/version.h"

namespace tenon::vulkan {
namespace {

// What the shaders cannot do with one operand or result of a node that has a kernel, or "".
std::string Objection(const Machine& machine, const sdk::Node& node, sdk::ValueId id,
                      const sdk::Value& value) {
  const bool reduces = node.op_type.starts_with("Reduce") || node.op_type.starts_with("Global");
  const bool needs_floats = (reduces && id != node.Input(1)) || node.Is("Pow") || node.Is("Abs") ||
                            node.Is("Neg") || node.Is("Relu");
  const bool has_window =
      node.op_type.starts_with("Conv") || node.Is("MaxPool") || node.Is("AveragePool");
  const sdk::Type& type = value.type;
  if (!sdk::Contains(needs_floats ? sdk::kFloat32 : kDeviceTypes, type.element_type)) {
    return sdk::StrCat("no shader for ", node.op_type, " on ", sdk::TypeName(type.element_type));
  }
  if (type.shape.size() > (has_window ? 5 : kMaxRank))
    return sdk::StrCat("no shader for ", node.op_type, " of rank ", type.shape.size());
  if (value.constant && value.constant.byte_count() > machine.max_buffer) {
    return sdk::StrCat("'", value.name, "' has ", value.constant.byte_count(),
                       " bytes, and a buffer of the device holds ", machine.max_buffer);
  }
  return "";
}

class VulkanProvider final : public sdk::Provider {
 public:
  explicit VulkanProvider(const sdk::Host& host) : VulkanProvider(Machine(host)) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    sdk::Verdict verdict = KernelFamily::Claim(graph, node);
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const sdk::ValueId id : *values) {
        if (!verdict.accepted || id == sdk::kNoValue) continue;
        const std::string objection = Objection(machine_, node, id, graph.values[id]);
        if (!objection.empty()) return sdk::Verdict::Decline(objection);
      }
    }
    return verdict;
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    return CompileFor(context, machine_, std::move(graph));
  }

 private:
  explicit VulkanProvider(Machine machine)
      : Provider(
            {.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS,
             .arithmetic = machine.cooperative ? TENON_PRECISION_FLOAT16 : TENON_PRECISION_MODEL,
             .devices = machine.gpu->names,
             .memory = &machine.gpu->memory}),
        machine_(std::move(machine)) {}

  Machine machine_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", sdk::kNewestOpset)};
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<VulkanProvider>(
    {.name = "vulkan", .version = TENON_PLUGIN_VERSION, .opsets = kOpsets, .options = kOptions});

}  // namespace
}  // namespace tenon::vulkan

const tenon_plugin* tenon_get_plugin() { return &tenon::vulkan::kPlugin; }
