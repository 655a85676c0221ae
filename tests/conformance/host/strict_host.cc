#include "tests/conformance/host/strict_host.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tenon/abi/ext/static_shapes.h"
#include "tests/conformance/host/lent_graph.h"
#include "tests/conformance/host/lent_run.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {
namespace {

// Always as busy as a pool can be: the caller runs every task, in no order and under any index.
void RunShuffled(const tenon_thread_pool* pool, size_t count, tenon_task task, void* closure) {
  static std::atomic<uint32_t> loops = 0;
  std::minstd_rand random(++loops);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  for (const size_t index : order) task(closure, index, random() % pool->thread_count);
}

void CheckSpan(tenon_context* /*context*/, const char* name, const char* category, int64_t begin,
               int64_t end) {
  Expect(name != nullptr && category != nullptr && begin <= end,
         "the plugin records a span that has no name, or ends before it begins");
}

std::map<std::string, std::string> OptionsFor(const core::Plugin& plugin, const Target& target) {
  std::map<std::string, std::string> options;
  for (const core::OptionSpec& spec : plugin.options) options[spec.name] = spec.default_value;
  for (const auto& [name, value] : target.options) {
    const std::string own_name = name.substr(name.find('.') + 1);
    sdk::Require(name == plugin.name + '.' + own_name && options.contains(own_name),
                 "the plugin has no option '", name, "'");
    options[own_name] = value;
  }
  return options;
}

}  // namespace

StrictHost::StrictHost(const Target& target, const Rules& rules, bool optimizes)
    : rules_(rules),
      plugin_(target.path),
      thread_pool_(arena_.Place(tenon_thread_pool{TENON_THREAD_POOL_SIZE, 3, RunShuffled})),
      profiling_(arena_.Place(
          tenon_profiling{TENON_PROFILING_SIZE, [](tenon_context*) { return true; }, CheckSpan})),
      onnx_export_(arena_.Place(LentGraph::ExportTable())) {
  const tenon_host host{.size = TENON_HOST_SIZE,
                        .get_extension =
                            [](const tenon_host* self, const char* id) {
                              return Arena::OwnerOf<StrictHost>(self).Extension(id);
                            },
                        .options = arena_.Structs(OptionsFor(plugin_, target),
                                                  [&](const auto& option) {
                                                    return tenon_option{TENON_OPTION_SIZE,
                                                                        arena_.Text(option.first),
                                                                        arena_.Text(option.second)};
                                                  }),
                        .precision = target.precision,
                        .optimize = optimizes};
  Call call(rules_, trouble_, "create_provider");
  call.Check(plugin_.abi->create_provider(arena_.Place(host, this), call.context(), &provider_));
  Expect(provider_ != nullptr, "create_provider succeeds, but gives no provider");
}

StrictHost::~StrictHost() {
  provider_->destroy(provider_);
  if (!rules_.handles) return;
  const auto weights = std::ranges::count_if(weights_, &StrictWeight::IsHeldByPlugin);
  Expect(weights == 0, "the plugin leaks handles: after its provider is destroyed, it still holds ",
         weights, " weights");
  Expect(store_.CountHeld() == 0,
         "the plugin leaks handles: after its provider is destroyed, it still holds ",
         store_.CountHeld(), " blobs");
}

const void* StrictHost::Extension(std::string_view id) const {
  if (!rules_.has_extensions) return nullptr;
  if (id == TENON_EXT_THREAD_POOL) return thread_pool_;
  if (id == TENON_EXT_ONNX_EXPORT) return onnx_export_;
  if (id == TENON_EXT_PROFILING) return profiling_;
  return id == TENON_EXT_BLOB_STORE ? store_.abi() : nullptr;
}

std::vector<Answer> StrictHost::Claim(const CaseGraph& source, const sdk::Graph& graph) {
  struct Claiming {
    void Record(size_t node, Answer answer) {
      call.ExpectOwnThread("accept or decline");
      if (node < offered.size() && offered[node]) answers[node] = std::move(answer);
    }

    Call call;
    std::vector<bool> offered;
    std::vector<Answer> answers;
  } claiming{{rules_, trouble_, "claim"}};
  for (const sdk::Node& node : graph.nodes) {
    const auto known = plugin_.opsets.find(node.domain);
    claiming.offered.push_back(known != plugin_.opsets.end() && node.version <= known->second);
    claiming.answers.push_back({false, claiming.offered.back()
                                           ? "it gives no answer"
                                           : "it does not declare this domain and opset"});
  }
  const tenon_claims claims{
      .size = TENON_CLAIMS_SIZE,
      .is_offered = [](const tenon_claims* self, size_t node) -> bool {
        const std::vector<bool>& offered = Arena::OwnerOf<Claiming>(self).offered;
        return node < offered.size() && offered[node];
      },
      .accept = [](tenon_claims* self, size_t node,
                   uint32_t /*group*/) { Arena::OwnerOf<Claiming>(self).Record(node, {true}); },
      .decline =
          [](tenon_claims* self, size_t node, const char* reason) {
            const bool is_explained = reason != nullptr && *reason != '\0';
            Arena::OwnerOf<Claiming>(self).Record(
                node, {false, is_explained ? reason : "it gives no reason", is_explained});
          }};
  Call& call = claiming.call;
  const LentGraph lent(call, source, graph, weights_);
  call.Check(provider_->claim(provider_, call.context(), lent.abi(),
                              call.arena().Place(claims, &claiming)));
  return claiming.answers;
}

StrictExecutable::StrictExecutable(StrictHost& host, const CaseGraph& graph)
    : host_(host), graph_(graph) {
  for (const Answer& answer : host.Claim(graph, graph.whole())) {
    if (!answer.is_accepted) Conclude(Status::kDeclined, answer.reason);
  }
  tenon_provider& provider = host.provider();
  if (provider.get_extension == nullptr ||
      provider.get_extension(&provider, TENON_EXT_STATIC_SHAPES) == nullptr) {
    for_any_shape_ = Compile(graph.compiled());
  }
}

StrictExecutable::Owned StrictExecutable::Compile(const sdk::Graph& graph) const {
  Call call(host_.rules_, host_.trouble_, "compile");
  const LentGraph lent(call, graph_, graph, host_.weights_);
  tenon_executable* abi = nullptr;
  try {
    call.Check(host_.provider_->compile(host_.provider_, call.context(), lent.abi(), &abi));
  } catch (const sdk::Error& error) {
    if (error.code() == TENON_UNSUPPORTED) Conclude(Status::kDeclined, error.what());
    throw;
  }
  if (abi == nullptr) Conclude(Status::kFailed, "compile succeeds, but gives no executable");
  return {abi, abi->destroy};
}

tenon_executable& StrictExecutable::For(const Tensors& inputs) const {
  if (for_any_shape_) return *for_any_shape_;
  const std::scoped_lock lock(host_.compile_mutex_);
  const auto [key, graph] = graph_.Specialized(graph_.CompiledInputs(inputs));
  Owned& executable = by_shape_[key];
  if (executable) return *executable;
  for (const Answer& answer : host_.Claim(graph_, graph)) {
    if (!answer.is_accepted) Conclude(Status::kDeclined, answer.reason);
  }
  executable = Compile(graph);
  return *executable;
}

Tensors StrictExecutable::Run(const Tensors& inputs) const {
  tenon_executable& executable = For(inputs);
  Call call(host_.rules_, host_.trouble_, "run");
  LentRun run(call, graph_.compiled(), graph_.CompiledInputs(inputs));
  call.Check(executable.run(&executable, call.context(), run.abi()));
  return graph_.ModelOutputs(inputs, run.Outputs());
}

}  // namespace tenon::conform
