// The rules of one session, each on a host that enforces it alone.

#include <cfenv>
#include <limits>

#include "tests/conformance/checks/check.h"

namespace tenon::conform {
namespace {

void RunUnder(const Trial& trial, const Rules& rules, std::string_view problem) {
  StrictHost host(trial.target, rules);
  trial.ForEach([&](const Subject& subject) {
    const CaseGraph graph(subject.example.model, subject.example.base_dir);
    ExpectClose(trial.target, RunAll(StrictExecutable(host, graph), subject.example),
                subject.example, problem);
  });
  NoteActivity("");
}

void Bounds(const Trial& trial) {
  RunUnder(trial, {.bounds = true}, "the result depends on memory outside its buffers");
}
void InputsUnchanged(const Trial& trial) {
  RunUnder(trial, {.read_only = true}, "the result changes with read-only inputs");
}
void Lifetimes(const Trial& trial) {
  RunUnder(trial, {.lifetimes = true}, "the result depends on memory whose loan has ended");
}
void Handles(const Trial& trial) { RunUnder(trial, {.handles = true}, "the result changes"); }

void FreshMemory(const Trial& trial) {
  for (const uint8_t poison : {0xFF, 0x7B}) {
    RunUnder(trial, {.poison = poison},
             "the result depends on what an output or scratch held before");
  }
}

void OlderHost(const Trial& trial) {
  try {
    RunUnder(trial, {.has_extensions = false}, "the result changes on a host without extensions");
  } catch (const sdk::Error& error) {
    if (error.code() != TENON_UNSUPPORTED) throw;
    Conclude(Status::kDeclined, error.what());
  }
}

void NewerHost(const Trial& trial) {
  RunUnder(trial, {.growth = 24}, "the result changes on a host with larger structs");
  const StrictHost host(trial.target, {});
  tenon_provider& provider = host.provider();
  Expect(provider.get_extension == nullptr ||
             provider.get_extension(&provider, "tenon.no_such_extension/1") == nullptr,
         "it answers to an extension id that it cannot know");
}

// Each call to the host that can fail does so in turn. The plugin may pass that on or do without.
void HostFailures(const Trial& trial) {
  trial.ForEach(
      [&](const Subject& subject) {
        const Example& example = subject.example;
        const CaseGraph graph(example.model, example.base_dir);
        StrictHost host(trial.target, {});
        std::optional<StrictExecutable> executable;
        const auto for_each_failure = [&](const std::function<void()>& attempt,
                                          const std::function<void()>& afterwards) {
          for (int64_t calls = 0; true; calls += 1 + calls / 8) {
            host.trouble().calls_until_failure = calls;
            try {
              attempt();
            } catch (const sdk::Error&) {
              if (host.trouble().calls_until_failure >= 0) throw;
            }
            if (host.trouble().calls_until_failure.exchange(-1) >= 0) return;
            afterwards();
          }
        };
        const auto run = [&] {
          ExpectClose(trial.target, {executable->Run(example.inputs[0])}, example,
                      "the result is wrong around a failure of the host");
        };
        for_each_failure([&] { executable.emplace(host, graph); },
                         [&] {
                           if (executable) run();
                         });
        for_each_failure(run, run);
      },
      kFewSubjects);
}

// It need not notice, but it must not call a cancelled run a success unless it has finished it.
void Cancellation(const Trial& trial) {
  StrictHost host(trial.target, {});
  trial.ForEach(
      [&](const Subject& subject) {
        const CaseGraph graph(subject.example.model, subject.example.base_dir);
        const auto run = [&](const StrictExecutable& executable) {
          ExpectClose(trial.target, RunAll(executable, subject.example), subject.example,
                      "the result is wrong around a cancellation");
        };
        const auto while_cancelled = [&](const std::function<void()>& attempt) {
          host.trouble().is_cancelled = true;
          try {
            attempt();
          } catch (const sdk::Error& error) {
            Expect(error.code() == TENON_CANCELLED, "once cancelled, ", error.what(),
                   ", with another code than TENON_CANCELLED");
          }
          host.trouble().is_cancelled = false;
        };
        while_cancelled([&] { run(StrictExecutable(host, graph)); });
        const StrictExecutable executable(host, graph);
        while_cancelled([&] { run(executable); });
        run(executable);
      },
      kFewSubjects);
}

void FloatEnvironment(const Trial& trial) {
  RunUnder(trial, {}, "the result changes");
  const volatile float tiny = std::numeric_limits<float>::denorm_min();
  Expect(tiny + tiny != 0 && std::fegetround() == FE_TONEAREST,
         "it leaves the application's thread flushing subnormals or rounding differently, as "
         "linking with -ffast-math does");
}

const CheckFamily kFamily{
    {"abi", "older_host", OlderHost},
    {"abi", "newer_host", NewerHost},
    {"abi", "lifetimes", Lifetimes},
    {"abi", "handles", Handles},
    {"abi", "inputs_unchanged", InputsUnchanged},
    {"abi", "bounds", Bounds},
    {"abi", "fresh_memory", FreshMemory},
    {"abi", "host_failures", HostFailures},
    {"abi", "cancellation", Cancellation},
    {"abi", "float_environment", FloatEnvironment},
};

}  // namespace
}  // namespace tenon::conform
