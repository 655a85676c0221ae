#include "core/runtime/loading.h"

#include <algorithm>
#include <ranges>

#include "core/base/library.h"
#include "core/graph/encoding.h"
#include "core/graph/weight.h"
#include "core/model/parse.h"
#include "core/model/reader.h"
#include "core/model/stored_model.h"
#include "core/passes/passes.h"

namespace tenon::core {
namespace {

void Simplify(Context& context, sdk::Graph& graph, Provider& evaluator, bool is_nested) {
  std::vector<bool> can_evaluate(graph.nodes.size(), true);
  const std::vector<Claim> claims = evaluator.ClaimNodes(context, graph, can_evaluate);
  for (size_t id = 0; id < claims.size(); ++id) can_evaluate[id] = claims[id].accepted;
  FoldConstants(context, graph, can_evaluate, is_nested);
  RemoveUnused(graph);
  ShareConstants(context, graph);
  MergeCommonNodes(graph);
  RemoveUnused(graph);
}

// All that the stored graph depends on, apart from the model's files, which the entry itself lists.
EntryKey KeyOf(const ModelFiles& files, const Provider& evaluator, const LoadOptions& options) {
  Encoder key;
  key.Put("graph");
  key.Put(std::filesystem::absolute(files.location().path).lexically_normal().native());
  key.Put(files.base_dir().lexically_normal().native());
  key.Put(options.optimize);
  for (const auto& [domain, op_type] : options.inlined) key.Put(std::vector{domain, op_type});
  key.Put(evaluator.Devices());
  // The exact builds that parse and fold. Each installation has graphs of its own.
  for (const Path& library : {CoreLibraryPath(), CoreLibraryPath().replace_filename(kReaderLibrary),
                              evaluator.plugin().path}) {
    const std::optional<File> file = File::TryOpen(library);
    const FileIdentity identity = file ? file->Identity() : FileIdentity{};
    key.Put(std::array<uint64_t, 3>{identity.inode, identity.size,
                                    static_cast<uint64_t>(identity.modified_ns)});
  }
  return {"core", key.bytes()};
}

}  // namespace

Model LoadModel(Context& context, ModelFiles& files, Provider& evaluator,
                const LoadOptions& options) {
  Store& store = *context.services().store;
  const EntryKey key = options.stores_graph ? KeyOf(files, evaluator, options) : EntryKey{};
  if (options.stores_graph) {
    std::optional<Model> stored;
    store.FindCurrent(
        key, [&](const Bytes& bytes) { return (stored = DecodeModel(bytes, files)).has_value(); });
    if (stored) return std::move(*stored);
    files.Settle();
  }

  Model model =
      context.Measure("parse", "load", [&] { return ParseModel(context, files, options.inlined); });
  std::vector<sdk::Weight> weights;
  const auto prepare = [&](sdk::Graph& graph) {
    RemoveUnused(graph);
    if (options.optimize) {
      context.Measure("simplify", "load",
                      [&] { Simplify(context, graph, evaluator, &graph != &model.graph); });
    }
    SeparateDequantizers(graph);
    SinkConstants(graph, model.bodies);
    for (const sdk::Value& value : graph.values) {
      if (value.constant) weights.push_back(value.constant);
    }
  };
  prepare(model.graph);
  std::ranges::for_each(std::views::reverse(model.bodies), prepare);
  if (context.services().caches) {
    context.Measure("hash", "load", [&] { Weight::ComputeDigests(context, weights); });
  }
  if (!options.stores_graph || !files.IsSettled()) return model;

  const std::string encoded = EncodeModel(context, model, files);
  files.RequireUnchanged();
  // Going on from the stored form makes a cold start use the same shared pages as a warm one.
  const std::optional<Bytes> published = store.Replace(key, sdk::Context(&context), encoded);
  std::optional<Model> stored = published ? DecodeModel(*published, files) : std::nullopt;
  return stored ? std::move(*stored) : std::move(model);
}

}  // namespace tenon::core
