// The C++ side of a provider, and the plugin entry that creates it.

#ifndef TENON_SDK_PROVIDER_H_
#define TENON_SDK_PROVIDER_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tenon/abi/ext/static_shapes.h"
#include "tenon/abi/plugin.h"
#include "tenon/sdk/device_memory.h"
#include "tenon/sdk/executable.h"
#include "tenon/sdk/graph.h"
#include "tenon/sdk/host.h"

namespace tenon::sdk {

// For a recipe or a file's name.
std::string Hex(const tenon_digest& digest);

// A graph that the host has handed over for the current call. To keep it, move it into a Graph.
class HostGraph : public Graph {
 public:
  explicit HostGraph(const tenon_graph* abi) : Graph(FromAbi(*abi)), abi_(abi) {}

  // A key for whatever is compiled from the whole graph.
  tenon_digest Digest(const Context& context) const {
    tenon_digest digest{};
    CheckHost(abi_->digest(abi_, context.abi(), &digest));
    return digest;
  }

  const tenon_graph* abi() const { return abi_; }

 private:
  const tenon_graph* abi_;
};

// A provider's answer about one node.
struct Verdict {
  static Verdict Accept(uint32_t group = 0) { return {true, group}; }

  template <class... Parts>
  static Verdict Decline(const Parts&... reason) {
    return {false, 0, StrCat(reason...)};
  }

  bool accepted = false;
  uint32_t group = 0;  // Nodes with the same non-zero group stay together.
  std::string reason;
};

// Derive from this with a constructor that takes a `const Host&`, and report errors by throwing.
class Provider : private tenon_provider {
 public:
  struct Description {
    uint64_t properties = 0;  // TENON_DETERMINISTIC and the like.
    tenon_precision arithmetic = TENON_PRECISION_MODEL;
    std::vector<std::string> devices;
    DeviceMemory* memory = nullptr;  // If tensors can stay on the device.
    size_t max_static_shapes = 0;    // If it compiles only fixed shapes: how many to keep.
  };

  explicit Provider(Description description);
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  virtual ~Provider() = default;

  // Called before the nodes of each graph, for a provider that looks at more than one at a time.
  virtual void BeginClaims(const Context& /*context*/, const Graph& /*graph*/,
                           const std::vector<bool>& /*is_offered*/) {}
  // Called for each node on offer, in the graph's order.
  virtual Verdict Claim(const Context& context, const Graph& graph, const Node& node) = 0;

  // An Error with TENON_UNSUPPORTED passes the subgraph on to the next provider.
  virtual std::unique_ptr<Executable> Compile(const Context& context, HostGraph graph) = 0;

  // Hands ownership to the host.
  static tenon_provider* Release(std::unique_ptr<Provider> provider) { return provider.release(); }

 private:
  void ClaimAll(const Context& context, const Graph& graph, tenon_claims* claims);

  const void* Extension(std::string_view id) const;

  Description description_;
  tenon_static_shapes static_shapes_{TENON_STATIC_SHAPES_SIZE, description_.max_static_shapes};
  std::vector<const char*> device_pointers_;
};

constexpr tenon_opset Opset(const char* domain, int64_t version) {
  return {TENON_OPSET_SIZE, domain, version};
}

constexpr tenon_option_spec OptionSpec(const char* name, const char* default_value,
                                       const char* description) {
  return {TENON_OPTION_SPEC_SIZE, name, default_value, description};
}

struct PluginDescription {
  const char* name;
  const char* version;
  std::span<const tenon_opset> opsets;
  std::span<const tenon_option_spec> options;
  bool may_unload = false;
};

// What tenon_get_plugin returns a pointer to. The description's arrays must be static.
template <class ProviderType>
constexpr tenon_plugin DefinePlugin(const PluginDescription& plugin) {
  return {
      .size = TENON_PLUGIN_SIZE,
      .abi_major = TENON_ABI_MAJOR,
      .may_unload = plugin.may_unload,
      .name = plugin.name,
      .version = plugin.version,
      .opsets = {plugin.opsets.data(), plugin.opsets.size(), sizeof(tenon_opset)},
      .options = {plugin.options.data(), plugin.options.size(), sizeof(tenon_option_spec)},
      .create_provider =
          [](const tenon_host* host, tenon_context* context, tenon_provider** provider) noexcept {
            return Guard(context, [&] {
              *provider = Provider::Release(std::make_unique<ProviderType>(Host(host)));
            });
          },
  };
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_PROVIDER_H_
