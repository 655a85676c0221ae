// The `tenon-conform` command.

#include <gtest/gtest.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "core/providers/search.h"
#include "frontends/cli/files.h"
#include "tests/conformance/suite.h"

namespace tenon::conform {
namespace {

namespace fs = std::filesystem;

// Puts the report's heading and operator table into googletest's JUnit file.
class PropertyRecorder final : public testing::Environment {
 public:
  PropertyRecorder(const Report& report, bool is_filtered)
      : report_(report), is_filtered_(is_filtered) {}

  void TearDown() override {
    for (const auto& [name, value] : report_.Properties())
      testing::Test::RecordProperty(name, value);
    if (!report_.Passes(is_filtered_) && testing::UnitTest::GetInstance()->Passed())
      ADD_FAILURE() << "the plugin runs none of the cases";
  }

 private:
  const Report& report_;
  bool is_filtered_;
};

int Main(int argc, char** argv) {
  std::string plugin;
  std::vector<std::string> settings;
  std::string precision = "f32";
  std::string json_path;
  std::string junit_path;
  SuiteOptions options;

  CLI::App app("Tests a plugin against Tenon's ABI, ONNX's cases and the cache's promises.",
               "tenon-conform");
  app.set_version_flag("--version", tenon_version());
  app.add_option("PLUGIN", plugin, "A library's path, or a provider's name")->required();
  app.add_option("--json", json_path, "Save the report as JSON")->type_name("FILE");
  app.add_option("--junit", junit_path, "Save the report as JUnit XML")->type_name("FILE");
  app.add_option("--cases", options.case_folders, "More cases, laid out as ONNX's")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option("--filter", options.filter, "The cases to run, such as 'generated.Conv/*:cache.*'")
      ->type_name("PATTERNS");
  app.add_option("--option", settings, "One of the plugin's options")
      ->type_name("PLUGIN.NAME=VALUE")
      ->allow_extra_args(false);
  app.add_option("--precision", precision, "The least precision allowed: f32, f16 or bf16");
  app.add_option("--seed", options.seed, "For the generated cases")->capture_default_str();
  app.add_option("--rounds", options.rounds, "Generated cases per operator")
      ->check(CLI::Range(6, 100000))
      ->capture_default_str();
  app.add_option("--timeout", options.timeout, "Seconds after which a case counts as hung")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("-j,--jobs", options.jobs,
                 "Cases at a time, if the device allows several processes")
      ->check(CLI::Range(1, 256))
      ->capture_default_str();
  app.add_option("--onnx-data", options.onnx_data,
                 "ONNX's cases. By default, those of the installed onnx")
      ->type_name("DIR")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  CLI11_PARSE(app, argc, argv);
  sdk::Require(!options.onnx_data.empty(),
               "ONNX's test cases are not installed; run: pip install 'tenon-runtime[conform]'");

  Target target{.path = fs::absolute(core::FindPlugin(plugin, "")).lexically_normal(),
                .precision = ParsePrecision(precision)};
  options.command = {"tenon-conform", target.path, "--seed", std::to_string(options.seed)};
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    sdk::Require(equals != std::string::npos, "got '", setting,
                 "', expected --option PLUGIN.NAME=VALUE");
    target.options[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  for (const char* flag : {"--option", "--precision", "--rounds", "--timeout"}) {
    for (const std::string& value : app[flag]->results())
      options.command.insert(options.command.end(), {flag, value});
  }
  for (fs::path& folder : options.case_folders) {
    folder = fs::absolute(folder);
    options.command.insert(options.command.end(), {"--cases", folder});
  }
  // The user's own cache stays out of it.
  for (const char* name : {"TENON_CACHE_DIR", "TENON_CACHE_LIMIT", "TENON_CACHE_SEALED"})
    unsetenv(name);
  // Now, rather than after the whole run.
  for (const std::string& path : {json_path, junit_path}) {
    if (!path.empty()) cli::WriteFile(path, {});
  }

  const bool is_filtered = !options.filter.empty();
  GTEST_FLAG_SET(filter, is_filtered ? options.filter : "*");
  GTEST_FLAG_SET(output, junit_path.empty() ? "" : "xml:" + junit_path);
  testing::InitGoogleTest();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  Suite suite(target, options);
  const Report& report = suite.report();
  testing::AddGlobalTestEnvironment(new PropertyRecorder(report, is_filtered));
  const int status = RUN_ALL_TESTS();

  report.PrintSummary(is_filtered);
  if (!json_path.empty()) {
    cli::WriteFile(
        json_path,
        {report.ToJson(is_filtered).dump(1, ' ', true, cli::Json::error_handler_t::replace), "\n"});
  }
  return status == 0 && report.Passes(is_filtered) ? 0 : 1;
}

}  // namespace
}  // namespace tenon::conform

int main(int argc, char** argv) try {
  return tenon::conform::Main(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "tenon-conform: error: " << tenon::cli::Printable(error.what()) << '\n';
  return 2;
}
