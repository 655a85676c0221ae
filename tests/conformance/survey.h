// What the plugin says of itself and of each case, asked in isolated processes.
#ifndef TENON_TESTS_CONFORMANCE_SURVEY_H_
#define TENON_TESTS_CONFORMANCE_SURVEY_H_

#include <chrono>
#include <set>
#include <span>

#include "tests/conformance/cases/case.h"
#include "tests/conformance/isolation.h"
#include "tests/conformance/target.h"

namespace tenon::conform {

using Seconds = std::chrono::duration<double>;

// Fills in the rest of `target`, if the plugin loads and creates a provider.
Outcome Describe(Target& target, Seconds timeout);

struct Finding {
  Outcome outcome;  // A pass means that the plugin claims every node.
  std::set<std::string> operators;
  std::set<std::string> declined_operators;
  size_t weight_bytes = 0;
  size_t input_bytes = 0;
};

// Most cases are declined, and one process can ask about many of them.
std::vector<Finding> Survey(const Target& target, std::span<const Case> cases, Seconds timeout);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_SURVEY_H_
