#include "frontends/onnxruntime/provider.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>

#include "frontends/onnxruntime/fused_node.h"
#include "frontends/onnxruntime/translation.h"

namespace tenon::bridge {
namespace {

// ONNX Runtime keeps a provider's options among the session's, under this.
constexpr std::string_view kPrefix = "ep.tenonexecutionprovider.";

size_t NumberOf(const std::string& name, const std::string& text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0')
    throw Error(TENON_INVALID_ARGUMENT, name + " is '" + text + "', expected a number");
  return number;
}

void Set(SessionOptions& options, const std::string& name, const std::string& value) {
  if (name == "providers") {
    options.providers.clear();
    std::istringstream list(value);
    for (std::string each; std::getline(list, each, ',');) options.providers.push_back(each);
  } else if (name == "threads") {
    options.threads = NumberOf(name, value);
  } else if (name == "cache") {
    options.cache = NumberOf(name, value) != 0;
  } else if (name == "precision") {
    options.precision = ParsePrecision(value);
  } else if (name == "cache_dir") {
    options.cache_dir = value;
  } else if (name == "plugin_path") {
    options.plugin_path = value;
  } else {
    options.options[name] = value;
  }
}

SessionOptions OptionsOf(const OrtSessionOptions* settings) {
  OrtKeyValuePairs* entries = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(settings, &entries));
  SessionOptions options{.providers = {"cpu"}, .fallback = false};
  for (const auto& [key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
    if (key.starts_with(kPrefix)) Set(options, key.substr(kPrefix.size()), value);
  }
  return options;
}

// ONNX Runtime may yet expand such a node, and then fails on any fused node in its graphs. It shows
// only the nearest parent.
bool LiesInFunction(Ort::ConstGraph graph) {
  const Ort::ConstNode parent = graph.GetParentNode();
  if (parent == nullptr) return false;
  const std::string op = parent.GetOperatorType();
  return op != "If" && op != "Loop" && op != "Scan";
}

}  // namespace

Provider::Provider(const OrtSessionOptions* settings, const OrtLogger* logger)
    : OrtEp{.ort_version_supported = ORT_API_VERSION},
      options_(OptionsOf(settings)),
      logger_(logger) {
  // A bad setting must fail here, since ONNX Runtime only logs an error in claiming.
  Session::GroupNodes({.size = TENON_GRAPH_SIZE}, options_);
  GetName = [](const OrtEp* /*self*/) noexcept { return kName; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* support) noexcept {
    return Guard([&] { static_cast<Provider*>(self)->Claim(Ort::ConstGraph(graph), support); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** nodes, size_t count,
               OrtNodeComputeInfo** results, OrtNode** /*context_nodes*/) noexcept {
    return Guard([&] {
      for (size_t i = 0; i < count; ++i) {
        results[i] = static_cast<Provider*>(self)->CompileGroup(Ort::ConstGraph(graphs[i]),
                                                                Ort::ConstNode(nodes[i]));
      }
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp* /*self*/, OrtNodeComputeInfo** nodes, size_t count) noexcept {
    for (OrtNodeComputeInfo* node : std::span(nodes, count)) delete static_cast<FusedNode*>(node);
  };
}

void Provider::Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* support) const {
  if (LiesInFunction(graph)) return;
  const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  std::vector<int32_t> numbers;
  try {
    numbers = Session::GroupNodes(*Translation(graph).get(), options_);
  } catch (const Error& error) {
    // ONNX Runtime takes some models that ONNX's rules refuse, and may know newer opsets.
    if (error.code() != TENON_INVALID_MODEL && error.code() != TENON_UNSUPPORTED) throw;
    ORT_CXX_LOGF(logger_, ORT_LOGGING_LEVEL_WARNING, "Tenon leaves a graph to ONNX Runtime: %s",
                 error.what());
  }
  std::map<int32_t, std::vector<const OrtNode*>> groups;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] >= 0) groups[numbers[i]].push_back(nodes[i]);
  }
  const OrtNodeFusionOptions fusion{ORT_API_VERSION, /*drop_constant_initializers=*/true};
  for (const auto& [number, group] : groups) {
    Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(support, group.data(),
                                                                        group.size(), &fusion));
  }
}

OrtNodeComputeInfo* Provider::CompileGroup(Ort::ConstGraph graph, Ort::ConstNode node) const {
  SessionOptions options = options_;
  options.graph_is_from_file = !graph.GetModelPath().empty();
  // It is too late to give back what a provider now refuses.
  if (std::ranges::count(options.providers, "cpu") == 0) options.providers.emplace_back("cpu");
  auto fused = std::make_unique<FusedNode>(graph, node, options);
  ORT_CXX_LOGF(logger_, ORT_LOGGING_LEVEL_INFO, "Tenon compiled %zu nodes: %s",
               graph.GetNodes().size(), fused->session().Stats().c_str());
  return fused.release();
}

}  // namespace tenon::bridge
