#include <chrono>
#include <format>
#include <iostream>
#include <set>

#include "frontends/cli/commands.h"
#include "frontends/cli/explain_page.h"
#include "frontends/cli/files.h"
#include "frontends/cli/trace.h"

namespace tenon::cli {
namespace {

void PrintCopies(const Json& nodes) {
  std::vector<std::vector<std::string>> rows{{"COPY OF", "FROM", "TO", "TYPE", "SIZE"}};
  for (const Json& node : nodes) {
    for (const Json& copy : node["copies"])
      rows.push_back({copy["value"], copy["from"], copy["to"], copy["type"], CopySizeText(copy)});
  }
  if (rows.size() == 1) return;
  PrintTable(rows);
  std::cout << '\n';
}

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
  PrintCopies(nodes);
  for (const auto& [provider, share] : shares) {
    std::cout << std::format("{}: {} of {} nodes in {} partition{}\n", provider, share.nodes,
                             nodes.size(), share.partitions.size(),
                             share.partitions.size() == 1 ? "" : "s");
  }
}

// Adds to each node its own and its partition's time in the quickest of a few runs.
void AddTimes(const Session& session, const Inputs& inputs, Json& nodes) {
  Json best;
  auto best_time = std::chrono::steady_clock::duration::max();
  for (int run = 0; run < 5; ++run) {
    Trace trace;
    const tenon_monitor monitor = trace.Monitor();
    const auto start = std::chrono::steady_clock::now();
    session.Run(inputs.views(), {}, {}, &monitor);
    const auto time = std::chrono::steady_clock::now() - start;
    if (time >= best_time) continue;
    best_time = time;
    best = trace.events();
  }
  // A partition's span ends after those of its nodes.
  std::vector<double> partition_times;
  std::map<std::tuple<size_t, std::string, std::string>, double> node_times;
  for (const Json& span : best) {
    const double ms = span["dur"].get<double>() / 1000;
    node_times[{partition_times.size(), span["name"], span["cat"]}] += ms;
    if (span["cat"] == "partition") partition_times.push_back(ms);
  }
  for (Json& node : nodes) {
    node["partition_ms"] = partition_times.at(node["partition"]);
    // Names need not be unique, and the first node of a name gets its time.
    node["ms"] = std::exchange(node_times[{node["partition"], node["node"], node["op"]}], 0);
  }
}

void WritePage(const Flags& flags, const Session& session, Json nodes) {
  std::string subtitle = "Times are from the quickest of five runs";
  try {
    const Inputs inputs(session, flags.inputs);
    AddTimes(session, inputs, nodes);
    for (const std::string& input : inputs.generated()) subtitle += "; generated " + input;
  } catch (const Error& error) {
    subtitle = std::format("There are no times, because the model did not run: {}", error.what());
    std::cerr << "tenon: warning: " << Printable(subtitle) << '\n';
  }
  WriteFile(flags.html_path,
            {ExplainPage(std::filesystem::path(flags.model).filename(), subtitle, nodes)});
}

}  // namespace

int ExplainCommand(const Flags& flags) {
  const auto print = [&](const Session& session) {
    const Json nodes = Json::parse(session.Explain());
    flags.json ? PrintJson(nodes) : PrintPlacement(nodes);
    if (!flags.html_path.empty()) WritePage(flags, session, nodes);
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
