#include "core/partition/copies.h"

#include <set>

#include "tenon/sdk/wiring.h"

namespace tenon::core {

void ReportCopies(const sdk::Graph& graph, std::span<const Device* const> node_devices,
                  std::vector<NodeReport>& reports) {
  const sdk::Wiring wiring(graph);
  for (size_t id = 0; id < graph.values.size(); ++id) {
    const sdk::Value& value = graph.values[id];
    if (value.constant) continue;
    const sdk::NodeId producer = wiring.producer[id];
    const Device* const home = producer != sdk::kNoNode ? node_devices[producer] : nullptr;
    std::set<const Device*> reached{home};
    const auto reach = [&](const Device* device, sdk::NodeId user) {
      if (reached.contains(device)) return;
      if (reached.insert(nullptr).second)
        reports[producer].copies.push_back({value.name, value.type, home->name(), "host"});
      if (reached.insert(device).second)
        reports[user].copies.push_back({value.name, value.type, "host", device->name()});
    };
    for (const sdk::NodeId user : wiring.users[id]) reach(node_devices[user], user);
    if (wiring.is_output[id]) reach(nullptr, producer);
  }
}

}  // namespace tenon::core
