#include "core/providers/provider.h"

#include <algorithm>
#include <ranges>

#include "core/base/fork.h"
#include "core/graph/abi_graph.h"
#include "tenon/abi/ext/static_shapes.h"

namespace tenon::core {
namespace {

struct Claims : tenon_claims {
  explicit Claims(std::vector<bool> nodes)
      : tenon_claims{TENON_CLAIMS_SIZE}, offered(std::move(nodes)), answers(offered.size()) {
    is_offered = [](const tenon_claims* abi, size_t node) noexcept {
      const Claims& self = *static_cast<const Claims*>(abi);
      return node < self.offered.size() && self.offered[node];
    };
    accept = [](tenon_claims* abi, size_t node, uint32_t group) noexcept {
      if (abi->is_offered(abi, node)) static_cast<Claims*>(abi)->answers[node] = {true, group};
    };
    decline = [](tenon_claims* abi, size_t node, const char* reason) noexcept {
      if (!abi->is_offered(abi, node)) return;
      static_cast<Claims*>(abi)->answers[node] = {false, 0, reason != nullptr ? reason : ""};
    };
  }

  std::vector<bool> offered;
  std::vector<Claim> answers;
};

// Why the plugin cannot know this node, or "".
std::string OpsetObjection(const Plugin& plugin, const sdk::Node& node) {
  const auto known = plugin.opsets.find(node.domain);
  if (known == plugin.opsets.end()) {
    return sdk::StrCat("it does not know the domain '",
                       node.domain.empty() ? "ai.onnx" : node.domain, "'");
  }
  if (node.version <= known->second) return "";
  return sdk::StrCat("this ", node.op_type, " is of opset ", node.version, ", and it knows up to ",
                     known->second);
}

// Why the provider's arithmetic is less exact than the user allows, or "".
std::string PrecisionObjection(tenon_precision arithmetic, tenon_precision allowed) {
  if (arithmetic == TENON_PRECISION_MODEL || arithmetic == allowed) return "";
  const char* name = arithmetic == TENON_PRECISION_FLOAT16 ? "f16" : "bf16";
  return sdk::StrCat("it computes in ", name, "; to allow that, set the precision to ", name);
}

}  // namespace

Provider::Provider(Plugin plugin, const HostServices& services,
                   std::map<std::string, std::string> user_options, const Monitor& monitor)
    : tenon_host{
          .size = TENON_HOST_SIZE, .precision = services.precision, .optimize = services.optimize},
      plugin_(std::move(plugin)),
      thread_pool_(services.thread_pool),
      onnx_export_(services.onnx_export),
      blob_store_(services.store, plugin_),
      fork_count_(ForkCount()) {
  for (const OptionSpec& spec : plugin_.options) option_values_[spec.name] = spec.default_value;
  for (auto& [option, value] : user_options) {
    sdk::Require(option_values_.contains(option), "the provider '", name(), "' has no option '",
                 option, "'; it has: ",
                 option_values_.empty() ? "none" : sdk::Join(std::views::keys(option_values_)));
    option_values_[option] = std::move(value);
  }
  for (const auto& [option, value] : option_values_) {
    abi_options_.push_back({TENON_OPTION_SIZE, option.c_str(), value.c_str()});
  }
  options = {abi_options_.data(), abi_options_.size(), sizeof(tenon_option)};
  get_extension = [](const tenon_host* host, const char* id) noexcept -> const void* {
    const Provider& self = *static_cast<const Provider*>(host);
    if (std::string_view(id) == TENON_EXT_THREAD_POOL) return self.thread_pool_;
    if (std::string_view(id) == TENON_EXT_ONNX_EXPORT) return self.onnx_export_;
    if (std::string_view(id) == TENON_EXT_PROFILING) return &Context::kProfiling;
    if (std::string_view(id) == TENON_EXT_BLOB_STORE)
      return static_cast<const tenon_blob_store*>(&self.blob_store_);
    return nullptr;
  };

  Context context(monitor);
  try {
    context.Check(plugin_.abi->create_provider(this, &context, &abi_), "create_provider");
    sdk::Require(abi_ != nullptr && TENON_HAS_FIELD(tenon_provider, abi_, destroy) &&
                     abi_->claim != nullptr && abi_->compile != nullptr && abi_->destroy != nullptr,
                 "its tenon_provider is incomplete");
  } catch (const sdk::Error& error) {
    sdk::Fail(error.code(), "the provider '", name(), "' cannot start: ", error.what());
  }
  if (abi_->get_extension == nullptr) return;
  if (const void* table = abi_->get_extension(abi_, TENON_EXT_STATIC_SHAPES)) {
    const size_t wanted = static_cast<const tenon_static_shapes*>(table)->max_shapes;
    max_static_shapes_ = wanted != 0 ? wanted : 8;
  }
  if (const void* memory = abi_->get_extension(abi_, TENON_EXT_DEVICE_MEMORY)) {
    device_ = std::make_shared<Device>(plugin_, static_cast<const tenon_device_memory*>(memory),
                                       (abi_->properties & TENON_SURVIVES_FORK) != 0);
  }
}

Provider::~Provider() {
  if (IsCallable()) {
    abi_->destroy(abi_);
  } else {
    plugin_.library.NeverUnload();
  }
}

bool Provider::IsCallable() const {
  return fork_count_ == ForkCount() || (abi_->properties & TENON_SURVIVES_FORK) != 0;
}

void Provider::RequireCallable() const {
  if (IsCallable()) return;
  sdk::Fail(TENON_UNSUPPORTED, "the provider '", name(),
            "' does not survive fork; create the session in the child process");
}

std::unique_lock<std::mutex> Provider::ExcludeRuns() {
  return (abi_->properties & TENON_CONCURRENT_RUNS) == 0 ? std::unique_lock(run_mutex_)
                                                         : std::unique_lock<std::mutex>();
}

std::array<std::unique_lock<std::mutex>, 2> Provider::LockForCompiling() {
  RequireCallable();
  return {std::unique_lock(compile_mutex_),
          max_static_shapes_ == 0 ? ExcludeRuns() : std::unique_lock<std::mutex>()};
}

std::vector<std::string> Provider::Devices() const {
  return {abi_->device_names, abi_->device_names + abi_->device_count};
}

std::vector<Claim> Provider::ClaimNodes(Context& context, const sdk::Graph& graph,
                                        std::vector<bool> offered) {
  const auto locks = LockForCompiling();
  Claims claims(std::move(offered));
  const std::string too_coarse = PrecisionObjection(abi_->arithmetic, precision);
  for (size_t id = 0; id < graph.nodes.size(); ++id) {
    if (!claims.offered[id]) continue;
    claims.answers[id].reason =
        too_coarse.empty() ? OpsetObjection(plugin_, graph.nodes[id]) : too_coarse;
    claims.offered[id] = claims.answers[id].reason.empty();
  }
  Context call = context.Nested();
  call.Measure(name().c_str(), "claim", [&] {
    call.Check(abi_->claim(abi_, &call, AbiGraph(graph).get(), &claims), name());
  });
  for (Claim& answer : claims.answers) {
    if (!answer.accepted && answer.reason.empty()) answer.reason = "it gave no reason";
  }
  return std::move(claims.answers);
}

std::unique_ptr<Executable> Provider::Compile(Context& context, const sdk::Graph& graph) {
  const auto locks = LockForCompiling();
  return CompileUnlocked(context, graph);
}

std::unique_ptr<Executable> Provider::CompileUnlocked(Context& context, const sdk::Graph& graph) {
  Context call = context.Nested();
  tenon_executable* executable = nullptr;
  call.Measure(name().c_str(), "compile", [&] {
    call.Check(abi_->compile(abi_, &call, AbiGraph(graph).get(), &executable), name());
  });
  if (executable == nullptr || !TENON_HAS_FIELD(tenon_executable, executable, destroy) ||
      executable->run == nullptr || executable->destroy == nullptr) {
    sdk::Fail(TENON_FAILED, "the provider '", name(), "' returned an incomplete tenon_executable");
  }
  return std::make_unique<Executable>(*this, executable);
}

Executable::~Executable() {
  if (!provider_.IsCallable()) return;
  const std::unique_lock lock = provider_.ExcludeRuns();
  abi_->destroy(abi_);
}

void Executable::Run(Context& context, tenon_run& run) const {
  provider_.RequireCallable();
  const std::unique_lock lock = provider_.ExcludeRuns();
  context.Measure(provider_.name().c_str(), "partition",
                  [&] { context.Check(abi_->run(abi_, &context, &run), provider_.name()); });
}

}  // namespace tenon::core
