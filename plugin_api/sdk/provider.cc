#include "tenon/sdk/provider.h"

namespace tenon::sdk {

Provider::Provider(Description description)
    : tenon_provider{}, description_(std::move(description)) {
  for (const std::string& device : description_.devices) device_pointers_.push_back(device.c_str());
  size = TENON_PROVIDER_SIZE;
  properties = description_.properties;
  arithmetic = description_.arithmetic;
  device_count = device_pointers_.size();
  device_names = device_pointers_.data();
  claim = [](tenon_provider* self, tenon_context* context, const tenon_graph* graph,
             tenon_claims* claims) noexcept {
    return Guard(context, [&] {
      static_cast<Provider*>(self)->ClaimAll(Context(context), Graph::FromAbi(*graph), claims);
    });
  };
  compile = [](tenon_provider* self, tenon_context* context, const tenon_graph* graph,
               tenon_executable** executable) noexcept {
    return Guard(context, [&] {
      *executable = Executable::Release(
          static_cast<Provider*>(self)->Compile(Context(context), HostGraph(graph)));
    });
  };
  get_extension = [](tenon_provider* self, const char* id) noexcept -> const void* {
    const DeviceMemory* memory = static_cast<Provider*>(self)->description_.memory;
    return memory != nullptr && std::string_view(id) == TENON_EXT_DEVICE_MEMORY ? memory->abi()
                                                                                : nullptr;
  };
  destroy = [](tenon_provider* self) noexcept { delete static_cast<Provider*>(self); };
}

void Provider::ClaimAll(const Context& context, const Graph& graph, tenon_claims* claims) {
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!claims->is_offered(claims, id)) continue;
    const Node& node = graph.nodes[id];
    const Verdict verdict = AtNode(node, [&] { return Claim(context, graph, node); });
    if (verdict.accepted) {
      claims->accept(claims, id, verdict.group);
    } else {
      claims->decline(claims, id, verdict.reason.c_str());
    }
  }
}

}  // namespace tenon::sdk
