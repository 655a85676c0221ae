// Checks of the rules that hold whatever the operator. Each file here registers one family.
#ifndef TENON_TESTS_CONFORMANCE_CHECKS_CHECK_H_
#define TENON_TESTS_CONFORMANCE_CHECKS_CHECK_H_

#include <filesystem>
#include <initializer_list>
#include <span>

#include "tests/conformance/running.h"
#include "tests/conformance/survey.h"

namespace tenon::conform {

// A case that the plugin runs. What it expects is the plugin's own answer on a tolerant host, so
// that wrong numbers fail the operator's cases and not every check.
struct Subject {
  std::string name;
  Example example;

  bool has_weights;
  bool is_twin;
};

// One for each claimed operator, and some graphs and twins. Those with weights come first.
std::vector<Subject> ChooseSubjects(const Target& target, std::span<const Case> cases,
                                    std::span<const Finding> findings, Seconds timeout);

struct Trial {
  // Calls `body` for the first subjects. If there are none, the check is untested.
  void ForEach(const std::function<void(const Subject&)>& body, size_t limit = SIZE_MAX) const;

  const Target& target;
  const std::vector<Subject>& subjects;
  std::filesystem::path folder;  // Empty, and removed afterwards.
};

// How many subjects a slow check takes.
inline constexpr size_t kFewSubjects = 4;

struct Check {
  const char* suite;
  const char* name;
  void (*run)(const Trial& trial);
};

// Define one at namespace scope.
struct CheckFamily {
  CheckFamily(std::initializer_list<Check> checks);
};

std::vector<Check>& AllChecks();

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_CHECKS_CHECK_H_
