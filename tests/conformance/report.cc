#include "tests/conformance/report.h"

#include <algorithm>
#include <format>
#include <iostream>
#include <ranges>

#include "core/graph/digest.h"
#include "core/store/entry.h"
#include "frontends/cli/files.h"

namespace tenon::conform {
namespace {

using cli::Json;

constexpr std::array kStatusNames{"passed", "failed", "declined", "untested"};
constexpr std::array kArithmeticNames{"f32", "f16", "bf16"};

size_t IndexOf(Status status) { return static_cast<size_t>(status); }

std::string CountsText(const auto& counts) {
  return std::format("{} passed, {} failed, {} declined, {} untested", counts[0], counts[1],
                     counts[2], counts[3]);
}

Json JsonOf(const auto& counts) {
  Json json;
  for (size_t i = 0; i < counts.size(); ++i) json[kStatusNames[i]] = counts[i];
  return json;
}

Json TableJson(const auto& table) {
  Json json = Json::object();
  for (const auto& [name, counts] : table) json[name] = JsonOf(counts);
  return json;
}

// The rows that the plugin took part in come last, where they stay on the screen.
void PrintCounts(const char* heading, const auto& table) {
  std::vector<std::vector<std::string>> rows{{heading, "PASSED", "FAILED", "DECLINED", "UNTESTED"}};
  for (const bool has_run : {false, true}) {
    for (const auto& [name, counts] : table) {
      if (has_run != (counts[0] + counts[1] != 0)) continue;
      std::vector<std::string>& row = rows.emplace_back(1, name);
      for (const size_t count : counts) row.push_back(std::to_string(count));
    }
  }
  if (rows.size() == 1) return;
  std::cout << '\n';
  cli::PrintTable(rows);
}

}  // namespace

Report::Report(const Target& target, uint32_t seed, std::vector<std::string> command)
    : heading_{{"library", target.path.string()},
               {"sha256", core::HexOf(core::BytesOf(core::Sha256(cli::ReadFile(target.path))))},
               {"plugin", target.name},
               {"version", target.version},
               {"device", sdk::Join(target.devices)},
               {"arithmetic", kArithmeticNames[std::clamp(target.arithmetic, 0, 2)]},
               {"seed", std::to_string(seed)},
               {"tenon", tenon_version()}},
      command_(std::move(command)) {}

std::string Report::Add(const std::string& name, const Outcome& outcome, const Finding* finding) {
  const size_t status = IndexOf(outcome.status);
  ++total_[status];
  ++suites_[name.substr(0, name.find('.'))][status];
  for (const std::string& op : finding != nullptr ? finding->operators : std::set<std::string>{}) {
    const bool is_bystander =
        !finding->declined_operators.empty() && !finding->declined_operators.contains(op);
    ++operators_[op][is_bystander ? IndexOf(Status::kUntested) : status];
  }
  Json& entry = cases_.emplace_back(Json{{"name", name}, {"status", kStatusNames[status]}});
  if (outcome.status != Status::kPassed) entry["reason"] = outcome.text;
  if (outcome.status != Status::kFailed) return "";

  std::vector<std::string> words = command_;
  words.insert(words.end(), {"--filter", name});
  const std::string replay = cli::CommandText(words);
  entry["replay"] = replay;
  std::cout << "\nFAILED " << name << '\n';
  for (const auto line : std::views::split(outcome.text, '\n'))
    std::cout << "  " << cli::Printable({line.begin(), line.end()}) << '\n';
  std::cout << "  replay: " << cli::Printable(replay) << '\n' << std::flush;
  return outcome.text + "\nreplay: " + replay;
}

bool Report::Passes(bool is_filtered) const {
  const bool has_run_an_operator = std::ranges::any_of(
      operators_, [](const auto& row) { return row.second[IndexOf(Status::kPassed)] != 0; });
  return total_[IndexOf(Status::kFailed)] == 0 &&
         (is_filtered ? total_[IndexOf(Status::kPassed)] != 0 : has_run_an_operator);
}

void Report::PrintHeading() const {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, value] : heading_.items()) rows.push_back({name, value});
  cli::PrintTable(rows);
  std::cout.flush();
}

void Report::PrintSummary(bool is_filtered) const {
  PrintCounts("OPERATOR", operators_);
  PrintCounts("SUITE", suites_);
  constexpr size_t kMaxListed = 10;
  size_t listed = 0;
  for (const Json& entry : cases_) {
    if (entry["status"] != "failed" || listed++ >= kMaxListed) continue;
    std::cout << (listed == 1 ? "\n" : "") << "failed: " << entry["name"].get<std::string>()
              << '\n';
  }
  const char* verdict =
      Passes(is_filtered)                     ? "PASS"
      : total_[IndexOf(Status::kFailed)] != 0 ? "FAIL"
      : is_filtered ? "FAIL, because no case that the filter selects has run"
                    : "FAIL, because the plugin runs none of the cases; give some with --cases";
  std::cout << std::format("\n{}: {}\n", verdict, CountsText(total_));
}

Json Report::ToJson(bool is_filtered) const {
  Json json = heading_;
  json["passes"] = Passes(is_filtered);
  json["total"] = JsonOf(total_);
  json["suites"] = TableJson(suites_);
  json["operators"] = TableJson(operators_);
  json["cases"] = cases_;
  return json;
}

std::vector<std::pair<std::string, std::string>> Report::Properties() const {
  std::vector<std::pair<std::string, std::string>> properties;
  for (const auto& [name, value] : heading_.items()) properties.emplace_back(name, value);
  for (const auto& [name, counts] : operators_)
    properties.emplace_back("operator." + name, CountsText(counts));
  return properties;
}

}  // namespace tenon::conform
