#include "core/model/graph_source.h"

#include <set>

#include "core/base/context.h"
#include "core/model/parse.h"

namespace tenon::core {

GraphSource::GraphSource(const sdk::Graph& graph) {
  const Monitor monitor;
  Context context(monitor);
  bytes_ = WriteGraph(graph, "", [&](const sdk::Weight& weight, sdk::ValueId value) -> WeightPlace {
    const tenon_weight& abi = *weight.abi();
    sdk::Require(abi.byte_count == sdk::ByteCount(abi.element_type, weight.shape()),
                 "a weight has ", abi.byte_count, " bytes, which does not fit its shape ",
                 weight.shape());
    const void* data = nullptr;
    context.Check(abi.borrow(&abi, &context, 1, &data), "a weight of the graph");
    if (value == sdk::kNoValue) return {.bytes = {static_cast<const char*>(data), abi.byte_count}};
    location_.initializers[graph.values[value].name] = {
        TENON_TENSOR_SIZE, abi.element_type, TENON_DEVICE_HOST, abi.rank, abi.dims, data};
    return {.location = "supplied"};
  });
  location_.bytes = bytes_;
}

sdk::Graph GraphSource::Read(const tenon_graph& abi) {
  sdk::Graph graph = sdk::Graph::FromAbi(abi);
  std::set<std::string_view> names{""};
  for (const sdk::Value& value : graph.values) {
    sdk::Require(names.insert(value.name).second, "the graph's value '", value.name,
                 "' has no name of its own");
  }
  const auto check = [&](const std::vector<sdk::ValueId>& ids, sdk::ValueId least) {
    for (const sdk::ValueId id : ids)
      sdk::Require(id >= least && id < std::ssize(graph.values), "the graph has no value ", id);
  };
  check(graph.inputs, 0);
  check(graph.outputs, 0);
  for (const sdk::Node& node : graph.nodes) {
    check(node.inputs, sdk::kNoValue);
    check(node.outputs, sdk::kNoValue);
  }
  return graph;
}

}  // namespace tenon::core
