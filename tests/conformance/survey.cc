#include "tests/conformance/survey.h"

#include <nlohmann/json.hpp>

#include "tests/conformance/cases/protos.h"
#include "tests/conformance/host/strict_host.h"

namespace tenon::conform {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, status, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, outcome, operators, declined_operators, weight_bytes,
                                   input_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, name, version, devices, properties, arithmetic,
                                   may_unload, newest_opset)

namespace {

using Json = nlohmann::json;

std::string TextOf(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void Ask(StrictHost& host, const Example& example, Finding& finding) {
  const CaseGraph graph(example.model, example.base_dir);
  for (const sdk::Value& value : graph.whole().values) {
    if (value.constant && value.constant.type() == TENON_FLOAT32)
      finding.weight_bytes += value.constant.byte_count();
  }
  for (const Tensors& run : example.inputs) {
    for (const Tensor& input : run) finding.input_bytes += input.bytes.size();
  }
  std::vector<Answer> answers;
  try {
    answers = host.Claim(graph, graph.whole());
  } catch (const sdk::Error& error) {
    sdk::Fail(TENON_FAILED, error.what());
  }
  for (size_t i = 0; i < answers.size(); ++i) {
    if (answers[i].is_accepted) continue;
    const sdk::Node& node = graph.whole().nodes[i];
    finding.declined_operators.insert(node.QualifiedOp());
    finding.outcome = {Status::kDeclined, sdk::StrCat(node.op_type, ": ", answers[i].reason)};
  }
}

std::string AskAll(const Target& target, std::span<const Case> cases) {
  // It is never destroyed: a fault there is for the checks to find.
  StrictHost& host = *new StrictHost(target, {});
  std::vector<Finding> findings;
  for (const Case& each : cases) {
    Finding& finding = findings.emplace_back();
    try {
      finding.operators = OperatorsOf(each.model());
      Ask(host, each.make(), finding);
    } catch (const sdk::Error& error) {
      finding.outcome = {error.code() == TENON_UNSUPPORTED ? Status::kUntested : Status::kFailed,
                         error.what()};
    }
  }
  return TextOf(findings);
}

}  // namespace

Outcome Describe(Target& target, Seconds timeout) {
  Outcome outcome =
      Isolated([&] {
        const StrictHost& host = *new StrictHost(target, {});
        const core::Plugin& plugin = host.plugin();
        const tenon_provider& provider = host.provider();
        Expect(provider.size >= TENON_PROVIDER_SIZE, "the size of its tenon_provider is ",
               provider.size, ", expected TENON_PROVIDER_SIZE");
        return TextOf(Target{
            .name = plugin.name,
            .version = plugin.version,
            .devices = {provider.device_names, provider.device_names + provider.device_count},
            .properties = provider.properties,
            .arithmetic = provider.arithmetic,
            .may_unload = plugin.abi->may_unload,
            .newest_opset = plugin.opsets.contains("") ? plugin.opsets.at("") : 0});
      }).Wait(timeout);
  if (outcome.status != Status::kPassed) return outcome;
  Json::parse(outcome.text).get_to(target);
  // A host offers nothing to a provider that is less exact than allowed.
  if (target.arithmetic != TENON_PRECISION_MODEL) target.precision = target.arithmetic;
  return {};
}

std::vector<Finding> Survey(const Target& target, std::span<const Case> cases, Seconds timeout) {
  constexpr size_t kCasesPerProcess = 256;
  std::vector<Finding> findings;
  while (findings.size() < cases.size()) {
    const std::span<const Case> batch =
        cases.subspan(findings.size(), std::min(kCasesPerProcess, cases.size() - findings.size()));
    const Outcome outcome = Isolated([&] { return AskAll(target, batch); }).Wait(timeout);
    if (outcome.status == Status::kPassed) {
      for (const Json& finding : Json::parse(outcome.text)) findings.push_back(finding);
    } else if (batch.size() == 1) {
      findings.push_back(
          {{Status::kFailed, "while it is asked to claim the model, " + outcome.text},
           OperatorsOf(batch[0].model())});
    } else {
      for (const Case& each : batch) findings.push_back(Survey(target, {&each, 1}, timeout)[0]);
    }
  }
  return findings;
}

}  // namespace tenon::conform
