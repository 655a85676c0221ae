#include "core/runtime/session.h"

#include <algorithm>

#include "core/base/log.h"
#include "core/graph/weight.h"
#include "core/passes/specializing.h"
#include "core/runtime/donation.h"
#include "core/runtime/evaluator.h"
#include "core/runtime/loading.h"
#include "core/runtime/onnx_export.h"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

// Each round inlines one level of functions.
constexpr int kMaxFunctionDepth = 32;

StoreFolders FoldersFor(const SessionOptions& options) {
  const CacheOptions& cache = options.cache;
  sdk::Require(cache.enabled || (cache.folder.empty() && cache.sealed.empty()),
               "the cache is off, so it can have no folder");
  sdk::Require(!cache.seals || !cache.folder.empty(), "sealing needs a folder");
  if (!cache.enabled) return {};
  StoreFolders folders{cache.folder, {}, cache.seals};
  // Weights from memory may be secret, so they reach a disk only if the application names a folder.
  if (cache.folder.empty() && (cache.takes_memory || !options.model.IsInMemory()))
    folders.writable = DefaultStoreFolder();
  if (!folders.writable.empty()) folders.writable = fs::absolute(folders.writable);
  if (cache.seals) return folders;

  folders.sealed = cache.sealed;
  for (const std::string& folder : SplitPathList(EnvironmentVariable("TENON_CACHE_SEALED"))) {
    folders.sealed.emplace_back(folder);
  }
  for (const Path& folder : folders.sealed) {
    if (std::error_code error; !fs::is_directory(folder / kFormatFolder, error)) {
      Log(TENON_LOG_WARNING, "'", folder.string(),
          "' is not a sealed cache of this release, or cannot be read");
    }
  }
  return folders;
}

// Adds the function operators that no provider took. Returns whether any is new.
bool InlineDeclined(const Model& model, const sdk::Graph& graph, const Placement& placement,
                    std::vector<OperatorId>& inlined) {
  const size_t before = inlined.size();
  for (const sdk::NodeId id : placement.Unplaced()) {
    const OperatorId op{graph.nodes[id].domain, graph.nodes[id].op_type};
    if (std::ranges::count(model.functions, op) != 0 && std::ranges::count(inlined, op) == 0)
      inlined.push_back(op);
  }
  return inlined.size() != before;
}

Tensor Fed(const Allocators& allocators, const Feed& feed) {
  const sdk::Dims shape = sdk::DimsOf(feed.tensor);
  if (feed.resident == nullptr)
    return {feed.tensor.element_type, {shape.begin(), shape.end()}, feed.tensor.data};
  return allocators.Has(feed.resident->device) ? feed.resident->Shared() : Download(*feed.resident);
}

}  // namespace

Session::Session(const SessionOptions& options, const Monitor& monitor)
    : pool_(options.threads),
      store_(FoldersFor(options)),
      providers_(options.providers,
                 {&pool_, store_, options.precision, options.optimize, &kOnnxExport}, monitor),
      allocators_(options.memory_limit, sdk::ThreadPool(&pool_)) {
  for (const Provider* provider : providers_.candidates()) allocators_.Add(provider->device());
  ModelFiles files(options.model);
  services_ = {
      .pool = sdk::ThreadPool(&pool_),
      .store = &store_,
      .caches = options.cache.enabled,
      .evaluate =
          [this](Context& context, const sdk::Node& node, std::span<const sdk::Weight> operands) {
            return Evaluate(context, providers_.cpu(), node, operands);
          },
      .require_unchanged = [&files] { files.RequireUnchanged(); }};
  Context context(monitor, &services_);
  Build(context, files, options);
  services_.require_unchanged = [] {};  // What a later shape needs is pinned.
  store_.disk().Finish();
}

void Session::Build(Context& context, ModelFiles& files, const SessionOptions& options) {
  LoadOptions load{.optimize = options.optimize && !options.keeps_nodes,
                   .stores_graph = store_.disk().IsWritable() && !options.model.IsInMemory() &&
                                   !options.cache.seals};
  for (int depth = 0;; ++depth) {
    const Model model = context.Measure(
        "model", "load", [&] { return LoadModel(context, files, providers_.cpu(), load); });
    Placement placement(context, model.graph, providers_.candidates());
    bool has_more = InlineDeclined(model, model.graph, placement, load.inlined);
    for (const sdk::Graph& body : model.bodies) {
      has_more |= InlineDeclined(model, body, Placement(context, body, providers_.candidates()),
                                 load.inlined);
    }
    if (depth < kMaxFunctionDepth && has_more) continue;

    signature_ = std::make_unique<Signature>(model);
    services_.model_header = model.header;
    if (options.shapes.empty())
      AddProgram(context, model, model.graph, placement, !options.partition_only);
    for (const ShapesByName& shapes : options.shapes) {
      const sdk::Graph fixed = Specializer(context, model.graph)
                                   .Specialize(shapes_.emplace_back(*signature_, shapes).Inputs());
      Placement own(context, fixed, providers_.candidates());
      AddProgram(context, model, fixed, own, !options.partition_only);
    }
    files.RequireUnchanged();
    return;
  }
}

void Session::AddProgram(Context& context, const Model& model, const sdk::Graph& graph,
                         Placement& placement, bool compiles) {
  std::vector<NodeReport> nested;
  const Scope scope{providers_.candidates(), model.bodies, &nested};
  const std::vector<Partition> partitions =
      compiles
          ? programs_.emplace_back(context, graph, scope, placement, model.defaults).partitions()
          : FormPartitions(graph, placement.assignments());
  std::vector<NodeReport> report = placement.Report(partitions);
  AppendReports(report, std::move(nested));
  if (compiles) ReportFallback(report);
  if (shapes_.size() <= 1) report_ = std::move(report);
}

std::vector<NodeReport> Session::Report() const {
  std::vector<NodeReport> report = report_;
  for (NodeReport& node : report) {
    const std::string refusal = programs_.empty() ? "" : programs_[0].Refusal(node.partition);
    if (!refusal.empty()) node.declined.emplace_back(node.provider, refusal);
  }
  return report;
}

void Session::ReportFallback(const std::vector<NodeReport>& report) const {
  const auto count = std::ranges::count(report, providers_.cpu().name(), &NodeReport::provider);
  if (!providers_.falls_back() || count == 0) return;
  Log(TENON_LOG_WARNING, count, " of ", report.size(),
      " nodes fall back to cpu; 'tenon explain' shows why. To accept that quietly, list cpu as a "
      "provider");
}

const Program& Session::program(size_t index) const {
  sdk::Require(!programs_.empty(), "the session was only partitioned, so it cannot run");
  return programs_[index];
}

RunList<Tensor> Session::Run(std::span<const Feed> feeds, std::span<const Request> requests,
                             const Monitor& monitor) const {
  const RunList<const Feed*> inputs = signature_->Match(feeds);
  const auto listed = std::ranges::find_if(
      shapes_, [&](const FixedShapes& shapes) { return shapes.Admits(inputs); });
  if (!shapes_.empty() && listed == shapes_.end()) {
    std::vector<std::string> given;
    for (const Feed& feed : feeds)
      given.push_back(sdk::StrCat(feed.name, " ", sdk::DimsOf(feed.tensor)));
    std::vector<std::string> allowed(shapes_.size());
    std::ranges::transform(shapes_, allowed.begin(), &FixedShapes::Text);
    sdk::Fail(TENON_INVALID_ARGUMENT, "the inputs are ", sdk::Join(given),
              ", but the session's shapes are only: ", sdk::Join(allowed, "; "));
  }
  RunList<Tensor> tensors(inputs.size());
  RunList<const Tensor*> given(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr && signature_->inputs()[i].constant) continue;
    tensors[i] = inputs[i] != nullptr ? Fed(allocators_, *inputs[i])
                                      : Tensor::Container(TENON_KIND_OPTIONAL, {});
    given[i] = &tensors[i];
  }
  CheckDonors(*signature_, inputs, requests);
  Context context(monitor);
  RunList<Tensor> results =
      program(listed - shapes_.begin()).Run(context, allocators_, given, requests);
  MoveIntoDonors(*signature_, tensors, requests, results);
  return results;
}

Tensor Session::Upload(const Feed& feed) const {
  const Device* const device = program(0).DeviceOfInput(signature_->InputIndex(feed));
  const sdk::Dims shape = sdk::DimsOf(feed.tensor);
  const Tensor source =
      feed.resident != nullptr
          ? Download(*feed.resident)
          : Tensor{feed.tensor.element_type, {shape.begin(), shape.end()}, feed.tensor.data};
  return DetachedCopy(allocators_, source, device);
}

}  // namespace tenon::core
