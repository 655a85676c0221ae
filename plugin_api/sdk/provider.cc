#include "tenon/sdk/provider.h"

namespace tenon::sdk {

std::string Hex(const tenon_digest& digest) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : digest.bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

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
    return static_cast<Provider*>(self)->Extension(id);
  };
  destroy = [](tenon_provider* self) noexcept { delete static_cast<Provider*>(self); };
}

const void* Provider::Extension(std::string_view id) const {
  if (id == TENON_EXT_DEVICE_MEMORY && description_.memory != nullptr)
    return description_.memory->abi();
  return id == TENON_EXT_STATIC_SHAPES && description_.max_static_shapes != 0 ? &static_shapes_
                                                                              : nullptr;
}

void Provider::ClaimAll(const Context& context, const Graph& graph, tenon_claims* claims) {
  std::vector<bool> is_offered(graph.nodes.size());
  for (size_t id = 0; id < is_offered.size(); ++id) is_offered[id] = claims->is_offered(claims, id);
  BeginClaims(context, graph, is_offered);
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!is_offered[id]) continue;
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
