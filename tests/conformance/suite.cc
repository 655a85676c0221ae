#include "tests/conformance/suite.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>

#include "tests/conformance/cases/generators.h"

namespace tenon::conform {
namespace {

namespace fs = std::filesystem;

class Test final : public testing::Test {
 public:
  explicit Test(std::function<void()> body) : body_(std::move(body)) {}

 private:
  void TestBody() override { body_(); }
  std::function<void()> body_;
};

// A filter gives other characters a meaning.
std::string FilterSafe(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '/' && c != '.'; }, '_');
  return name;
}

}  // namespace

Suite::Suite(Target target, SuiteOptions options)
    : target_(std::move(target)),
      options_(std::move(options)),
      timeout_(options_.timeout),
      loading_(Describe(target_, timeout_)),
      report_(target_, options_.seed, options_.command) {
  report_.PrintHeading();
  Register("abi", "load", [this] { return loading_; });
  if (loading_.status != Status::kPassed) {
    GTEST_FLAG_SET(filter, "*");
    return;
  }
  CollectAll();
  for (size_t i = 0; i < cases_.size(); ++i) {
    const Case& each = cases_[i];
    const bool has_many_operators = each.suite == "mixed" || each.suite == "graph";
    tests_.push_back(Register(
        each.suite, each.name, [this, i] { return RunCase(i); },
        has_many_operators ? nullptr : &findings_[i]));
  }
  std::ranges::stable_sort(AllChecks(), {},
                           [](const Check& check) { return std::string_view(check.suite); });
  for (const Check& check : AllChecks())
    Register(check.suite, check.name, [this, &check] { return Run(check); });
}

void Suite::Collect(const std::vector<Case>& cases) {
  cases_.insert(cases_.end(), cases.begin(), cases.end());
  for (Finding& finding : Survey(target_, cases, timeout_)) findings_.push_back(std::move(finding));
}

void Suite::CollectAll() {
  const Seeding seeding{options_.seed, options_.rounds, target_.newest_opset,
                        target_.arithmetic != TENON_PRECISION_MODEL};
  const std::vector<Case> generated = OperatorCases(seeding);
  // Starts the parser here, so that the processes need not each do so.
  const CaseGraph first(generated[0].model(), {});
  Collect(generated);

  std::set<std::string> all;
  std::set<std::string> claimed;
  for (const Finding& finding : findings_) {
    all.insert(finding.operators.begin(), finding.operators.end());
    if (finding.outcome.status == Status::kPassed)
      claimed.insert(finding.operators.begin(), finding.operators.end());
  }
  Collect(TwinCases(seeding));
  Collect(GraphCases("graph", seeding, claimed));
  Collect(GraphCases("mixed", {seeding.seed + 1, seeding.rounds, seeding.opset, seeding.is_coarse},
                     all));
  Collect(FolderCases("onnx", options_.onnx_data));
  for (const fs::path& folder : options_.case_folders) Collect(FolderCases("vendor", folder));
}

bool Suite::NeedsProcess(size_t index) const {
  const Status status = findings_[index].outcome.status;
  return status == Status::kPassed ||
         (status == Status::kDeclined && cases_[index].suite == "mixed");
}

// It also starts the next cases of its suite, up to the number of jobs.
Outcome Suite::RunCase(size_t index) {
  if (!NeedsProcess(index)) return findings_[index].outcome;
  for (size_t i = index; i < cases_.size() && (i == index || started_.size() < options_.jobs);
       ++i) {
    const Case& each = cases_[i];
    if (each.suite != cases_[index].suite || !tests_[i]->should_run() || !NeedsProcess(i)) continue;
    started_.try_emplace(i, [&] {
      (each.suite == "mixed" ? CheckMixed : CheckAlone)(target_, each);
      return std::string();
    });
  }
  return started_.extract(index).mapped().Wait(timeout_);
}

const testing::TestInfo* Suite::Register(const std::string& suite, const std::string& name,
                                         std::function<Outcome()> run, const Finding* finding) {
  std::string unique = FilterSafe(name);
  while (!names_.insert(sdk::StrCat(suite, ".", unique)).second) unique += '_';
  const auto body = [this, run = std::move(run), finding, full_name = suite + '.' + unique] {
    Outcome outcome;
    try {
      outcome = run();
    } catch (const std::exception& error) {
      outcome = {Status::kFailed, sdk::StrCat("the suite cannot run this: ", error.what())};
    }
    const std::string failure = report_.Add(full_name, outcome, finding);
    if (outcome.status == Status::kFailed) FAIL() << failure;
    if (outcome.status == Status::kDeclined) GTEST_SKIP() << "declined: " << outcome.text;
    if (outcome.status == Status::kUntested) GTEST_SKIP() << "untested: " << outcome.text;
  };
  return testing::RegisterTest(suite.c_str(), unique.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                               [body]() -> testing::Test* { return new Test(body); });
}

Outcome Suite::Run(const Check& check) {
  if (!subjects_) subjects_ = ChooseSubjects(target_, cases_, findings_, timeout_);
  std::string folder = fs::temp_directory_path() / "tenon-conform-XXXXXX";
  core::CheckSystem(mkdtemp(folder.data()) == nullptr ? -1 : 0, "mkdtemp");
  // A check compiles many models, and a case only one.
  constexpr int kPatience = 5;
  Outcome outcome = Isolated([&] {
                      check.run({target_, *subjects_, folder});
                      return std::string();
                    }).Wait(kPatience * timeout_);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  return outcome;
}

}  // namespace tenon::conform
