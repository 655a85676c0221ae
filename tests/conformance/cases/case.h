// Models with inputs, and where they come from.
#ifndef TENON_TESTS_CONFORMANCE_CASES_CASE_H_
#define TENON_TESTS_CONFORMANCE_CASES_CASE_H_

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tests/conformance/tensor.h"
#include "tests/conformance/tolerance.h"

namespace tenon::conform {

struct Example {
  std::string model;  // Serialised.
  std::filesystem::path base_dir;
  std::vector<Tensors> inputs;    // Of each run.
  std::vector<Tensors> expected;  // Empty if cpu is to say.
  Comparison comparison;
};

struct Case {
  std::string suite;
  std::string name;
  std::function<Example()> make;
  std::function<std::string()> model;  // It works even where the suite cannot make the example.
  bool optimizes = false;
  // Whether it would do for the checks that repeat a model under other conditions.
  bool is_ordinary = true;
};

// Each folder below `root` that holds a model.onnx and test_data_set_N, as it is and with all its
// inputs but the first made constant.
std::vector<Case> FolderCases(const std::string& suite, const std::filesystem::path& root);

struct Seeding {
  uint32_t seed;
  int rounds;      // Cases per operator.
  int64_t opset;   // The newest that the plugin knows.
  bool is_coarse;  // Whether to use only numbers that 16 bits hold exactly.
};

std::vector<Case> OperatorCases(const Seeding& seeding);
// Small graphs of these operators.
std::vector<Case> GraphCases(const std::string& suite, const Seeding& seeding,
                             const std::set<std::string>& operators);
// Models that differ only in how they use the same weights under the same names.
std::vector<Case> TwinCases(const Seeding& seeding);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_CASES_CASE_H_
