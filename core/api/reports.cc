// The functions of the C API that answer in JSON.

#include <cstring>
#include <nlohmann/json.hpp>

#include "core/api/boundary.h"
#include "core/model/parse.h"
#include "core/providers/search.h"

namespace tenon::core {
namespace {

using Json = nlohmann::ordered_json;

template <class Make>
tenon_error* Report(char** json, const Make& make) {
  return ApiCall([&] {
    // A model's names need not be valid UTF-8.
    *json = strdup(make().dump(-1, ' ', false, Json::error_handler_t::replace).c_str());
    if (*json == nullptr) throw std::bad_alloc();
  });
}

Json DescribePlugin(const std::string& name, const Path& path) {
  Json entry{{"name", name},
             {"path", path.string()},
             {"version", nullptr},
             {"devices", Json::array()},
             {"options", Json::array()},
             {"error", nullptr}};
  try {
    Plugin plugin(path);
    entry["version"] = plugin.version;
    for (const OptionSpec& spec : plugin.options) {
      entry["options"].push_back({{"name", plugin.name + '.' + spec.name},
                                  {"default", spec.default_value},
                                  {"description", spec.description}});
    }
    const ThreadPool pool(1);
    Store store({});
    entry["devices"] = Provider(std::move(plugin), {&pool, store}, {}, {}).Devices();
  } catch (const sdk::Error& error) {
    entry["error"] = error.what();
  }
  return entry;
}

// With open sizes, `bytes` is for each unit of those in `per`.
Json DescribeCopy(const CopyReport& copy) {
  const sdk::Type& type = copy.type;
  sdk::Shape known;
  Json open = type.has_rank ? Json::array() : Json::array({"?"});
  for (size_t axis = 0; axis < type.shape.size(); ++axis) {
    if (type.shape[axis] != TENON_DYNAMIC) {
      known.push_back(type.shape[axis]);
    } else {
      open.push_back(type.dim_names.empty() || type.dim_names[axis].empty() ? "?"
                                                                            : type.dim_names[axis]);
    }
  }
  return {{"value", copy.value},
          {"from", copy.from},
          {"to", copy.to},
          {"type", type.Text()},
          {"bytes", sdk::ByteCount(type.element_type, known)},
          {"per", open}};
}

Json DescribeNode(const NodeReport& node) {
  Json copies = Json::array();
  for (const CopyReport& copy : node.copies) copies.push_back(DescribeCopy(copy));
  Json declined = Json::object();
  for (const auto& [provider, reason] : node.declined) declined[provider] = reason;
  return {{"node", node.name},
          {"op", node.op},
          {"provider", node.provider.empty() ? Json() : Json(node.provider)},
          {"partition", node.partition},
          {"sources", node.sources},
          {"copies", copies},
          {"declined", declined}};
}

Json DescribeModel(const Path& path) {
  const Monitor monitor;
  Context context(monitor);
  const ModelLocation location{.path = path};
  ModelFiles files(location);
  const sdk::Graph graph = ParseModel(context, files, {}).graph;
  const auto names_of = [&](const std::vector<sdk::ValueId>& values) {
    Json names = Json::array();
    for (const sdk::ValueId id : values)
      names.push_back(id != sdk::kNoValue ? graph.values[id].name : "");
    return names;
  };
  Json nodes = Json::array();
  for (const sdk::Node& node : graph.nodes) {
    Json entry{{"node", node.name},
               {"op", node.op_type},
               {"inputs", names_of(node.inputs)},
               {"outputs", names_of(node.outputs)}};
    if (node.Is("Gather") && graph.values[node.inputs[0]].constant) {
      const sdk::Shape table = graph.values[node.inputs[0]].constant.shape();
      entry["index_limit"] = table[sdk::NormalizeAxis(node.Int("axis", 0), table.size())];
    }
    nodes.push_back(std::move(entry));
  }
  return nodes;
}

Json DescribeStats(const Session& session) {
  const StoreStats stats = session.stats();
  uint64_t misses = 0;
  for (const auto& [reason, count] : stats.misses) misses += count;
  return {{"cache_hits", stats.hits},
          {"cache_misses", misses},
          {"miss_reasons", stats.misses},
          {"packed_bytes", stats.packed_bytes},
          {"unstored_bytes", stats.unstored_bytes},
          {"mapped_bytes", stats.mapped_bytes},
          {"private_weight_bytes", stats.private_bytes},
          {"threads", session.thread_count()}};
}

Json ManageCache(tenon_cache_action action, Path folder, const std::string& limit_text) {
  if (folder.empty()) folder = DefaultStoreFolder();
  sdk::Require(!folder.empty(),
               "there is no cache folder: neither TENON_CACHE_DIR nor HOME is set");
  sdk::Require(action >= TENON_CACHE_LIST && action <= TENON_CACHE_CLEAR, "the cache action ",
               action, " is unknown");
  Inventory inventory(folder);
  const uint64_t limit =
      limit_text.empty() ? inventory.DefaultLimit() : ParseByteSize(limit_text, "the limit");
  const size_t count_before = inventory.items().size();
  const uint64_t size_before = inventory.total_size();
  Json damaged = Json::array();
  if (action == TENON_CACHE_VERIFY) {
    for (const Inventory::Item& item : inventory.RemoveDamaged())
      damaged.push_back(item.path.string());
  }
  if (action == TENON_CACHE_PRUNE) inventory.EvictTo(limit);
  if (action == TENON_CACHE_CLEAR) inventory.Clear();

  Json entries = Json::array();
  for (const Inventory::Item& item : inventory.items()) {
    entries.push_back({{"area", item.path.parent_path().filename().string()},
                       {"path", item.path.string()},
                       {"bytes", item.size}});
  }
  return {{"folder", folder.string()},
          {"bytes", inventory.total_size()},
          {"limit", limit},
          {"removed_entries", count_before - inventory.items().size()},
          {"removed_bytes", size_before - inventory.total_size()},
          {"damaged", damaged},
          {"entries", entries}};
}

}  // namespace
}  // namespace tenon::core

namespace core = tenon::core;

void tenon_json_release(char* json) { std::free(json); }

tenon_error* tenon_list_providers(const char* plugin_path, char** json) {
  return core::Report(json, [&] {
    core::Json plugins = core::Json::array();
    for (const auto& [name, path] : core::ListPlugins(core::TextOrEmpty(plugin_path))) {
      plugins.push_back(core::DescribePlugin(name, path));
    }
    return plugins;
  });
}

tenon_error* tenon_session_explain(const tenon_session* session, char** json) {
  return core::Report(json, [&] {
    core::Json nodes = core::Json::array();
    for (const core::NodeReport& node : session->session.Report())
      nodes.push_back(core::DescribeNode(node));
    return nodes;
  });
}

tenon_error* tenon_list_nodes(const char* model_path, char** json) {
  return core::Report(json, [&] { return core::DescribeModel(core::TextOrEmpty(model_path)); });
}

tenon_error* tenon_session_stats(const tenon_session* session, char** json) {
  return core::Report(json, [&] { return core::DescribeStats(session->session); });
}

tenon_error* tenon_cache_manage(tenon_cache_action action, const char* cache_dir, const char* limit,
                                char** json) {
  return core::Report(json, [&] {
    return core::ManageCache(action, core::TextOrEmpty(cache_dir), core::TextOrEmpty(limit));
  });
}
