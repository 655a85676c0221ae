#include <algorithm>
#include <format>
#include <iostream>

#include "frontends/cli/commands.h"
#include "frontends/cli/difference.h"
#include "frontends/cli/fault_finder.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

namespace fs = std::filesystem;

// An input with a default counts only if the user gives it.
Names NamesOf(const std::vector<tenon_value_info>& values, const InputFlags& given) {
  Names names;
  for (const tenon_value_info& value : values) {
    const auto is_named = [&](const std::string& flag) {
      return flag.starts_with(std::string(value.name) + '=');
    };
    if (!value.has_default || std::ranges::any_of(given.files, is_named) ||
        std::ranges::any_of(given.shapes, is_named)) {
      names.emplace_back(value.name);
    }
  }
  return names;
}

// If cpu ran every node in a provider's place, a match would say nothing about that provider.
Json CountNodes(const Session& session, const Names& providers) {
  std::map<std::string, size_t> counts;
  for (const Json& node : Json::parse(session.Explain())) ++counts[node["provider"]];
  const bool names_another =
      !providers.empty() && providers[0] != "cpu" && !providers[0].ends_with("libtenon_cpu.so");
  if (names_another && counts.size() == counts.count("cpu")) {
    throw Error(
        TENON_UNSUPPORTED,
        std::format("'{}' takes no node, so there is nothing to verify; 'tenon explain' shows why",
                    providers[0]));
  }
  return counts;
}

Json CompareOutputs(const Session& session, const Session& reference, const Inputs& inputs,
                    tenon_precision precision) {
  const std::vector<Output> expected = reference.Run(inputs.views());
  std::vector<Output> results;
  std::optional<std::string> failure;
  try {
    results = session.Run(inputs.views());
  } catch (const Error& error) {
    failure = std::format("the run fails: {}", error.what());
  }
  Json outputs = Json::array();
  for (const tenon_value_info& output : reference.outputs()) {
    const size_t i = outputs.size();
    const auto difference = failure ? failure : Difference(results[i], expected[i], precision);
    outputs.push_back(
        {{"name", output.name}, {"difference", difference ? Json(*difference) : Json()}});
  }
  return outputs;
}

std::string ReplayOf(const Flags& flags) {
  const fs::path folder = flags.repro_dir;
  Names words{"tenon", "verify", folder / "model.onnx", "--data", folder / "test_data_set_0"};
  for (const std::string& provider : flags.session.providers)
    words.insert(words.end(), {"-p", provider});
  for (const std::string& option : flags.options) words.insert(words.end(), {"--option", option});
  if (flags.precision != "f32") words.insert(words.end(), {"--precision", flags.precision});
  if (flags.session.threads != 0)
    words.insert(words.end(), {"--threads", std::to_string(flags.session.threads)});
  if (!flags.session.optimize) words.emplace_back("--no-optimize");
  return CommandText(words);
}

Json FindFault(const Flags& flags, const ModelNodes& nodes, const Inputs& inputs) {
  const FaultFinder finder(flags.model, nodes, OptionsOf(flags), inputs.views());
  const std::optional<Fault> fault = finder.Find();
  if (!fault) return nullptr;
  Json part = Json::array();
  for (const size_t node : fault->part) part.push_back(nodes.nodes()[node].name);
  const ModelNodes::Node& node = nodes.nodes()[fault->node];
  Json report{{"node", node.name},
              {"op", node.op},
              {"difference", fault->difference},
              {"minimal_nodes", part}};
  if (!flags.repro_dir.empty()) {
    finder.WriteCase(fault->part, flags.repro_dir);
    report["replay"] = ReplayOf(flags);
  }
  return report;
}

void PrintReport(const Json& report) {
  const auto text = [](const Json& value) { return Printable(value.get<std::string>()); };
  for (const Json& input : report["generated_inputs"])
    std::cout << "generated input " << text(input) << '\n';
  for (const auto& [provider, count] : report["nodes"].items())
    std::cout << std::format("{} runs {} nodes\n", provider, count.dump());
  for (const Json& output : report["outputs"]) {
    std::cout << std::format(
        "{}: {}\n", text(output["name"]),
        output["difference"].is_null() ? "matches cpu" : text(output["difference"]));
  }
  if (report["matches"] == true) return;
  const Json& fault = report["fault"];
  if (fault.is_null()) {
    std::cout << "\nNo part of the model shows that with the cache off, so suspect the provider's "
                 "cache, or a race.\n";
    return;
  }
  std::cout << std::format("\nThe first node that differs is '{}' ({}):\n  {}\n",
                           text(fault["node"]), text(fault["op"]), text(fault["difference"]));
  const size_t count = fault["minimal_nodes"].size();
  std::cout << std::format("It shows in a model of {} node{}. {}\n", count, count == 1 ? "" : "s",
                           fault.contains("replay") ? "To run that:\n  " + text(fault["replay"])
                                                    : "--repro DIR writes that.");
}

}  // namespace

int VerifyCommand(const Flags& flags) {
  if (!flags.repro_dir.empty() && fs::exists(flags.repro_dir) && !fs::is_empty(flags.repro_dir)) {
    Reject(std::format("'{}' exists, and is not an empty folder", flags.repro_dir));
  }
  const SessionOptions options = OptionsOf(flags);
  const Session session = OpenSession(flags);
  const Json counts = CountNodes(session, options.providers);
  const Session reference(flags.model, ReferenceOptions(options));
  const ModelNodes nodes(flags.model, NamesOf(session.inputs(), flags.inputs),
                         NamesOf(session.outputs(), {}));
  const Inputs inputs(session, flags.inputs,
                      {.is_demanding = true, .index_limits = nodes.index_limits()});

  const Json outputs = CompareOutputs(session, reference, inputs, options.precision);
  const bool matches = std::ranges::all_of(
      outputs, [](const Json& output) { return output["difference"].is_null(); });
  const Json report{{"matches", matches},
                    {"generated_inputs", inputs.generated()},
                    {"nodes", counts},
                    {"outputs", outputs},
                    {"fault", matches ? Json() : FindFault(flags, nodes, inputs)}};
  flags.json ? PrintJson(report) : PrintReport(report);
  return matches ? 0 : 1;
}

}  // namespace tenon::cli
