#ifndef TENON_CORE_PROVIDERS_PROVIDER_H_
#define TENON_CORE_PROVIDERS_PROVIDER_H_

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/base/context.h"
#include "core/providers/blob_store.h"
#include "core/providers/device.h"
#include "core/providers/plugin.h"
#include "tenon/abi/ext/onnx_export.h"
#include "tenon/abi/ext/thread_pool.h"
#include "tenon/sdk/graph.h"

namespace tenon::core {

// What a session gives all of its providers.
struct HostServices {
  const tenon_thread_pool* thread_pool;
  Store& store;
  tenon_precision precision = TENON_PRECISION_MODEL;
  bool optimize = true;
  const tenon_onnx_export* onnx_export = nullptr;
};

struct Claim {
  bool accepted = false;
  uint32_t group = 0;
  std::string reason;  // If it was declined.
};

class Provider;

// A compiled subgraph. Its provider must outlive it.
class Executable {
 public:
  Executable(Provider& provider, tenon_executable* abi) : provider_(provider), abi_(abi) {}
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  const Provider& provider() const { return provider_; }

  // Takes the precautions that the provider has not declared needless.
  void Run(Context& context, tenon_run& run) const;

 private:
  Provider& provider_;
  tenon_executable* abi_;
};

// A plugin's provider for one session.
class Provider : private tenon_host {
 public:
  // `options` are named without the plugin's prefix.
  Provider(Plugin plugin, const HostServices& services, std::map<std::string, std::string> options,
           const Monitor& monitor);
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  ~Provider();

  const Plugin& plugin() const { return plugin_; }
  const std::string& name() const { return plugin_.name; }
  std::vector<std::string> Devices() const;
  // Null unless tensors can stay on its device.
  const Device* device() const { return device_.get(); }

  // 0 unless it compiles only fixed shapes.
  size_t max_static_shapes() const { return max_static_shapes_; }

  // One answer per node. Only those of offered nodes mean anything.
  std::vector<Claim> ClaimNodes(Context& context, const sdk::Graph& graph,
                                std::vector<bool> offered);

  std::unique_ptr<Executable> Compile(Context& context, const sdk::Graph& graph);
  // For cpu alone, which is asked to fold a weight in the middle of any compile, its own included.
  std::unique_ptr<Executable> CompileUnlocked(Context& context, const sdk::Graph& graph);

 private:
  friend class Executable;

  // False in a forked child, unless the provider survives that.
  bool IsCallable() const;
  void RequireCallable() const;
  // Keeps runs out, unless they may overlap.
  std::unique_lock<std::mutex> ExcludeRuns();
  // What claim and compile hold.
  std::array<std::unique_lock<std::mutex>, 2> LockForCompiling();

  Plugin plugin_;
  const tenon_thread_pool* thread_pool_;
  const tenon_onnx_export* onnx_export_;
  BlobStore blob_store_;
  std::map<std::string, std::string> option_values_;
  std::vector<tenon_option> abi_options_;
  tenon_provider* abi_ = nullptr;
  std::shared_ptr<const Device> device_;
  uint32_t fork_count_;
  size_t max_static_shapes_ = 0;
  std::mutex compile_mutex_;
  std::mutex run_mutex_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_PROVIDER_H_
