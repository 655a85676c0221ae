#include <algorithm>
#include <chrono>
#include <format>
#include <fstream>

#include "frontends/cli/commands.h"
#include "frontends/cli/printing.h"
#include "frontends/cli/trace.h"

namespace tenon::cli {
namespace {

using Clock = std::chrono::steady_clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

uint64_t ProcessBytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

void PrintReport(const Json& report) {
  const auto time = [](const Json& milliseconds) {
    return std::format("{:.3f} ms", milliseconds.get<double>());
  };
  const Json& latency = report["latency_ms"];
  std::vector<std::vector<std::string>> rows;
  for (const Json& input : report["generated_inputs"]) rows.push_back({"input", input});
  rows.insert(
      rows.end(),
      {{"threads", report["cache"]["threads"].dump()},
       {"start-up", std::format("{} to create, {} for the first run", time(report["create_ms"]),
                                time(report["first_run_ms"]))},
       {"latency", std::format("p50 {}, p90 {}, p99 {}, best {} ({} runs)", time(latency["p50"]),
                               time(latency["p90"]), time(latency["p99"]), time(latency["min"]),
                               report["runs"].dump())},
       {"memory", std::format("{} private, {} of shared files", SizeText(report["private_bytes"]),
                              SizeText(report["file_bytes"]))},
       {"cache", CacheText(report["cache"])}});
  PrintTable(rows);
}

}  // namespace

int BenchCommand(const Flags& flags) {
  Trace trace;
  const tenon_monitor tracing = trace.Monitor();
  Flags traced = flags;
  if (!flags.trace_path.empty()) traced.session.monitor = &tracing;

  const Clock::time_point start = Clock::now();
  const Session session = OpenSession(traced);
  const double create_ms = MillisecondsSince(start);
  const Inputs inputs(session, flags.inputs);
  const auto time_run = [&](const tenon_monitor* monitor = nullptr) {
    const Clock::time_point before = Clock::now();
    session.Run(inputs.views(), {}, {}, monitor);
    return MillisecondsSince(before);
  };
  const double first_run_ms = time_run(traced.session.monitor);
  time_run();
  const uint64_t private_bytes = ProcessBytes("RssAnon:");

  constexpr size_t kMinRuns = 5;
  std::vector<double> times;
  for (const Clock::time_point begin = Clock::now();
       times.size() < kMinRuns || MillisecondsSince(begin) < flags.seconds * 1000;) {
    times.push_back(time_run());
  }
  if (!flags.trace_path.empty()) {
    // Apart from the timed runs, which tracing would slow.
    constexpr size_t kTracedRuns = 20;
    for (size_t i = 0; i < std::min(kTracedRuns, times.size()); ++i) time_run(&tracing);
    trace.Save(flags.trace_path);
  }
  std::ranges::sort(times);
  const auto percentile = [&](size_t percent) { return times[times.size() * percent / 100]; };

  const Json report{{"generated_inputs", inputs.generated()},
                    {"create_ms", create_ms},
                    {"first_run_ms", first_run_ms},
                    {"runs", times.size()},
                    {"latency_ms",
                     {{"min", times.front()},
                      {"p50", percentile(50)},
                      {"p90", percentile(90)},
                      {"p99", percentile(99)}}},
                    {"private_bytes", private_bytes},
                    {"file_bytes", ProcessBytes("RssFile:")},
                    {"cache", Json::parse(session.Stats())}};
  flags.json ? PrintJson(report) : PrintReport(report);
  return 0;
}

}  // namespace tenon::cli
