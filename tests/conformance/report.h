#ifndef TENON_TESTS_CONFORMANCE_REPORT_H_
#define TENON_TESTS_CONFORMANCE_REPORT_H_

#include <array>
#include <map>

#include "frontends/cli/printing.h"
#include "tests/conformance/survey.h"

namespace tenon::conform {

class Report {
 public:
  // `command` replays a case once `--filter NAME` is added.
  Report(const Target& target, uint32_t seed, std::vector<std::string> command);

  // `finding` is given for a case that counts in the operator table. Returns the text of a failure.
  std::string Add(const std::string& name, const Outcome& outcome, const Finding* finding);

  // A plugin must fail nothing, and run something. With a filter, that may be a check alone.
  bool Passes(bool is_filtered) const;

  void PrintHeading() const;
  void PrintSummary(bool is_filtered) const;
  cli::Json ToJson(bool is_filtered) const;
  // Flat names and values: the heading and the operator table.
  std::vector<std::pair<std::string, std::string>> Properties() const;

 private:
  using Counts = std::array<size_t, 4>;  // By Status.

  cli::Json heading_;
  std::vector<std::string> command_;
  cli::Json cases_ = cli::Json::array();
  Counts total_{};
  std::map<std::string, Counts> suites_;
  std::map<std::string, Counts> operators_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_REPORT_H_
