#include "tests/conformance/checks/check.h"

#include <algorithm>
#include <map>

namespace tenon::conform {

std::vector<Check>& AllChecks() {
  static std::vector<Check> checks;
  return checks;
}

CheckFamily::CheckFamily(std::initializer_list<Check> checks) {
  AllChecks().insert(AllChecks().end(), checks);
}

void Trial::ForEach(const std::function<void(const Subject&)>& body, size_t limit) const {
  if (subjects.empty()) Conclude(Status::kUntested, "the plugin runs no case to check this with");
  for (const Subject& subject : std::span(subjects).first(std::min(limit, subjects.size()))) {
    NoteActivity("with the model of " + subject.name);
    body(subject);
  }
}

std::vector<Subject> ChooseSubjects(const Target& target, std::span<const Case> cases,
                                    std::span<const Finding> findings, Seconds timeout) {
  std::vector<size_t> order;
  for (size_t i = 0; i < cases.size(); ++i) {
    if (findings[i].outcome.status == Status::kPassed && cases[i].is_ordinary &&
        cases[i].suite != "mixed")
      order.push_back(i);
  }
  // ONNX's cases are small and have one shape, so they serve only where there is nothing else.
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) {
    const std::string& suite = cases[i].suite;
    return std::tuple(suite != "twin", !suite.starts_with("onnx"), findings[i].weight_bytes,
                      findings[i].input_bytes);
  });

  constexpr int kGraphs = 2;
  constexpr int kMaxFailures = 2;
  std::map<std::string, std::pair<int, int>> counts;  // Subjects and failures, by kind.
  std::vector<Subject> subjects;
  for (const size_t i : order) {
    const Case& each = cases[i];
    const bool is_graph = each.suite == "graph" || findings[i].operators.size() != 1;
    const bool is_twin = each.suite == "twin";
    auto& [chosen, failures] = counts[is_twin    ? each.name
                                      : is_graph ? ""
                                                 : *findings[i].operators.begin()];
    if (chosen == (is_graph ? kGraphs : 1) || failures == kMaxFailures) continue;
    Example example = each.make();
    const Outcome outcome = Isolated([&] {
                              return Encode(RunStrictly(target, {}, example, /*optimizes=*/true));
                            }).Wait(timeout);
    ++(outcome.status == Status::kPassed ? chosen : failures);
    if (outcome.status != Status::kPassed) continue;
    example.expected = Decode(outcome.text);
    subjects.push_back(
        {each.suite + '.' + each.name, std::move(example), findings[i].weight_bytes != 0, is_twin});
  }
  std::ranges::stable_partition(subjects, &Subject::has_weights);
  return subjects;
}

}  // namespace tenon::conform
