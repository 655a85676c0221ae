#ifndef TENON_TESTS_CONFORMANCE_SUITE_H_
#define TENON_TESTS_CONFORMANCE_SUITE_H_

#include <gtest/gtest.h>

#include <optional>

#include "tests/conformance/checks/check.h"
#include "tests/conformance/report.h"

namespace tenon::conform {

struct SuiteOptions {
  std::filesystem::path onnx_data;
  std::vector<std::filesystem::path> case_folders;
  uint32_t seed = 1;
  int rounds = 12;
  double timeout = 60;
  size_t jobs = 1;
  std::string filter;
  std::vector<std::string> command;  // For replays.
};

// Registers the cases and checks for one plugin with googletest.
class Suite {
 public:
  Suite(Target target, SuiteOptions options);
  Suite(const Suite&) = delete;
  Suite& operator=(const Suite&) = delete;

  const Report& report() const { return report_; }

 private:
  void Collect(const std::vector<Case>& cases);
  void CollectAll();
  const testing::TestInfo* Register(const std::string& suite, const std::string& name,
                                    std::function<Outcome()> run, const Finding* finding = nullptr);
  bool NeedsProcess(size_t index) const;
  Outcome RunCase(size_t index);
  Outcome Run(const Check& check);

  Target target_;
  SuiteOptions options_;
  Seconds timeout_;
  Outcome loading_;
  Report report_;
  std::vector<Case> cases_;
  std::vector<Finding> findings_;
  std::vector<const testing::TestInfo*> tests_;
  std::map<size_t, Isolated> started_;  // By the index of their case.
  std::optional<std::vector<Subject>> subjects_;
  std::set<std::string> names_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_SUITE_H_
