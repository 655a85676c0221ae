#include <format>
#include <iostream>
#include <set>

#include "frontends/cli/commands.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

void PrintPlacement(const Json& nodes) {
  struct Share {
    size_t nodes = 0;
    std::set<size_t> partitions;
  };
  std::map<std::string, Share> shares;
  std::vector<std::vector<std::string>> rows{{"NODE", "OP", "PROVIDER", "PARTITION", "DECLINED"}};
  for (const Json& node : nodes) {
    const std::string provider =
        node["provider"].is_null() ? "(none)" : node["provider"].get<std::string>();
    std::string declined;
    for (const auto& [name, reason] : node["declined"].items()) {
      declined +=
          std::format("{}{}: {}", declined.empty() ? "" : "; ", name, reason.get<std::string>());
    }
    rows.push_back({node["node"], node["op"], provider, node["partition"].dump(), declined});
    ++shares[provider].nodes;
    shares[provider].partitions.insert(node["partition"].get<size_t>());
  }
  PrintTable(rows);
  std::cout << '\n';
  for (const auto& [provider, share] : shares) {
    std::cout << std::format("{}: {} of {} nodes in {} partition{}\n", provider, share.nodes,
                             nodes.size(), share.partitions.size(),
                             share.partitions.size() == 1 ? "" : "s");
  }
}

}  // namespace

int ExplainCommand(const Flags& flags) {
  const auto print = [&](const Session& session) {
    const Json nodes = Json::parse(session.Explain());
    flags.json ? PrintJson(nodes) : PrintPlacement(nodes);
  };
  try {
    // Only compiling shows the nodes that a provider claims and then refuses.
    print(OpenSession(flags));
  } catch (const Error& error) {
    if (error.code() != TENON_UNSUPPORTED) throw;
    Flags uncompiled = flags;
    uncompiled.session.partition_only = true;
    print(OpenSession(uncompiled));
    throw;
  }
  return 0;
}

}  // namespace tenon::cli
