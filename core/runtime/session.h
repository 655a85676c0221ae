#ifndef TENON_CORE_RUNTIME_SESSION_H_
#define TENON_CORE_RUNTIME_SESSION_H_

#include <optional>
#include <span>
#include <vector>

#include "core/graph/weight.h"
#include "core/model/model_files.h"
#include "core/providers/provider_set.h"
#include "core/runtime/fixed_shapes.h"
#include "core/runtime/program.h"
#include "core/runtime/signature.h"
#include "core/runtime/thread_pool.h"

namespace tenon::core {

struct CacheOptions {
  bool enabled = true;
  Path folder;  // Empty for the default.
  std::vector<Path> sealed;
  bool takes_memory = false;  // Whether the default folder may get weights that come from memory.
  bool seals = false;         // Make `folder` a sealed one.
};

struct SessionOptions {
  ModelLocation model;
  ProviderChoice providers;
  CacheOptions cache;
  std::vector<ShapesByName> shapes;  // If there are any, the only ones that can be run.
  size_t threads = 0;
  size_t memory_limit = 0;
  tenon_precision precision = TENON_PRECISION_MODEL;
  bool optimize = true;
  bool keeps_nodes = false;     // No folding or merging, whatever the providers are told.
  bool partition_only = false;  // Stop before compiling, and tolerate nodes without a provider.
};

// Takes a model through load, simplify, claim, partition and compile. Any thread may then run it.
class Session {
 public:
  Session(const SessionOptions& options, const Monitor& monitor);

  const Signature& signature() const { return *signature_; }
  // With several shapes listed, it is for the first.
  std::vector<NodeReport> Report() const;
  StoreStats stats() const { return store_.stats(); }
  size_t thread_count() const { return pool_.thread_count; }

  RunList<Tensor> Run(std::span<const Feed> feeds, std::span<const Request> requests,
                      const Monitor& monitor) const;
  // A copy of an input, where the model first reads it.
  Tensor Upload(const Feed& feed) const;

 private:
  void Build(Context& context, ModelFiles& files, const SessionOptions& options);
  void AddProgram(Context& context, const Model& model, const sdk::Graph& graph,
                  Placement& placement, bool compiles);
  void ReportFallback(const std::vector<NodeReport>& report) const;
  const Program& program(size_t index) const;

  // Each member may use those before it until it is destroyed.
  ThreadPool pool_;
  Store store_;
  ProviderSet providers_;
  Allocators allocators_;
  std::unique_ptr<Signature> signature_;
  WeightServices services_;
  std::vector<FixedShapes> shapes_;
  std::vector<Program> programs_;  // One, or one for each of the shapes.
  std::vector<NodeReport> report_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_SESSION_H_
