// All that the checks do to a serialised model.
#ifndef TENON_TESTS_CONFORMANCE_CASES_PROTOS_H_
#define TENON_TESTS_CONFORMANCE_CASES_PROTOS_H_

#include <optional>
#include <set>

#include "tests/conformance/cases/case.h"

namespace tenon::conform {

// With their domains, if those are not ONNX's default.
std::set<std::string> OperatorsOf(const std::string& model);

// Makes all the inputs after the first constant. It keeps only the first run.
Example WithConstants(const Example& example);

// The same model with its float weights changed: all of each, or only one element. Nothing if it
// holds none.
std::optional<std::string> WithOtherWeights(const std::string& model, bool changes_all);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_CASES_PROTOS_H_
