// A small host that gives a plugin exactly what the ABI promises, and no more.
#ifndef TENON_TESTS_CONFORMANCE_HOST_STRICT_HOST_H_
#define TENON_TESTS_CONFORMANCE_HOST_STRICT_HOST_H_

#include "core/providers/plugin.h"
#include "tenon/abi/ext/onnx_export.h"
#include "tenon/abi/ext/profiling.h"
#include "tenon/abi/ext/thread_pool.h"
#include "tests/conformance/host/case_graph.h"
#include "tests/conformance/host/handles.h"
#include "tests/conformance/target.h"

namespace tenon::conform {

struct Answer {
  bool is_accepted = false;
  std::string reason;
  bool is_explained = true;  // False if the plugin declined it without a reason.
};

// Loads the plugin and creates its provider. A call that fails in the ABI's way throws sdk::Error.
class StrictHost {
 public:
  StrictHost(const Target& target, const Rules& rules, bool optimizes = true);
  StrictHost(const StrictHost&) = delete;
  StrictHost& operator=(const StrictHost&) = delete;
  ~StrictHost();

  const core::Plugin& plugin() const { return plugin_; }
  tenon_provider& provider() const { return *provider_; }
  Trouble& trouble() { return trouble_; }

  std::vector<Answer> Claim(const CaseGraph& source, const sdk::Graph& graph);

 private:
  friend class StrictExecutable;

  const void* Extension(std::string_view id) const;

  Rules rules_;
  core::Plugin plugin_;
  Trouble trouble_;
  Arena arena_{rules_, "the host or one of its extensions", "its provider was destroyed"};
  StrictStore store_{rules_, arena_};
  const tenon_thread_pool* thread_pool_;
  const tenon_profiling* profiling_;
  const tenon_onnx_export* onnx_export_;
  std::mutex compile_mutex_;
  std::deque<StrictWeight> weights_;
  tenon_provider* provider_ = nullptr;
};

// A case's graph, claimed and compiled. If the provider declines it, so does the case.
class StrictExecutable {
 public:
  StrictExecutable(StrictHost& host, const CaseGraph& graph);
  StrictExecutable(const StrictExecutable&) = delete;
  StrictExecutable& operator=(const StrictExecutable&) = delete;

  // It compiles now, if the provider takes only fixed shapes and these are new.
  tenon_executable& For(const Tensors& inputs) const;
  Tensors Run(const Tensors& inputs) const;

 private:
  using Owned = std::shared_ptr<tenon_executable>;
  Owned Compile(const sdk::Graph& graph) const;

  StrictHost& host_;
  const CaseGraph& graph_;
  Owned for_any_shape_;
  mutable std::map<std::vector<int64_t>, Owned> by_shape_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_STRICT_HOST_H_
