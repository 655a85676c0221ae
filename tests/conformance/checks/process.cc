// How a plugin shares a process: with other hosts, threads and children, and over time.

#include <malloc.h>

#include <array>
#include <future>
#include <iterator>
#include <thread>

#include "tests/conformance/checks/check.h"

namespace tenon::conform {
namespace {

namespace fs = std::filesystem;

int64_t CountEntries(const char* folder) {
  return std::distance(fs::directory_iterator(folder), {});
}

void RequireProperty(bool is_declared) {
  if (!is_declared) Conclude(Status::kDeclined, "it does not declare this");
}

// A subject, compiled on a host of its own.
struct Loaded {
  Loaded(const Trial& trial, const Subject& subject)
      : target(trial.target),
        example(subject.example),
        graph(example.model, example.base_dir),
        host(target, {}),
        executable(host, graph) {}

  void Check(std::string_view problem) const {
    ExpectClose(target, RunAll(executable, example), example, problem);
  }

  const Target& target;
  const Example& example;
  CaseGraph graph;
  StrictHost host;
  StrictExecutable executable;
};

void TwoHosts(const Trial& trial) {
  std::unique_ptr<Loaded> earlier;
  trial.ForEach(
      [&](const Subject& subject) {
        auto later = std::make_unique<Loaded>(trial, subject);
        if (earlier) earlier->Check("a second provider changes the first one's result");
        earlier = std::move(later);
        earlier->Check("destroying one provider changes another's result");
        Loaded(trial, subject).Check("a provider's result changes beside another");
        earlier->Check("destroying one provider changes another's result");
      },
      2 * kFewSubjects);
}

void AnyThread(const Trial& trial) {
  trial.ForEach(
      [&](const Subject& subject) {
        std::array<std::future<std::unique_ptr<Loaded>>, 3> loading;
        for (auto& each : loading) {
          each = std::async(std::launch::async,
                            [&] { return std::make_unique<Loaded>(trial, subject); });
        }
        std::array<std::unique_ptr<Loaded>, loading.size()> all;
        for (size_t i = 0; i < all.size(); ++i) all[i] = loading[i].get();
        for (std::unique_ptr<Loaded>& loaded : all) {
          loaded->Check("the result changes on another thread than the one that compiled");
          std::async(std::launch::async, [&] {
            loaded->Check("the result changes on a new thread");
          }).get();
          std::async(std::launch::async, [&] { loaded.reset(); }).get();
        }
      },
      kFewSubjects);
}

// Growth counts only if it goes on, since caches and pools fill at first.
void ExpectNoLeak(const char* unit, const std::function<void()>& step) {
  constexpr int kSteps = 4;
  // With a driver's threads, the heap's own lists of free blocks can grow for seventy rounds.
  constexpr std::array kRounds{384, 48, 48};
  constexpr std::array kNames{"bytes", "file descriptors", "threads"};
  const auto measure = [&] {
    for (int i = 0; i < kSteps; ++i) step();
    const struct mallinfo heap = mallinfo();
    return std::array{int64_t{heap.uordblks} + heap.hblkhd, CountEntries("/proc/self/fd"),
                      CountEntries("/proc/self/task")};
  };
  std::array<int64_t, 3> least{INT64_MAX, INT64_MAX, INT64_MAX};
  auto before = measure();
  for (int round = 1; std::ranges::max(least) >= kSteps; ++round) {
    const auto after = measure();
    for (size_t i = 0; i < least.size(); ++i) {
      least[i] = std::min(least[i], after[i] - before[i]);
      Expect(least[i] < kSteps || round < kRounds[i], "it leaks ", least[i] / kSteps, " ",
             kNames[i], " with each ", unit);
    }
    before = after;
  }
}

void Leaks(const Trial& trial) {
  trial.ForEach(
      [&](const Subject& subject) {
        const Loaded loaded(trial, subject);
        ExpectNoLeak("run", [&] { loaded.executable.Run(subject.example.inputs[0]); });
        ExpectNoLeak("session",
                     [&] { Loaded(trial, subject).executable.Run(subject.example.inputs[0]); });
      },
      kFewSubjects);
}

void Reload(const Trial& trial) {
  trial.ForEach(
      [&](const Subject& subject) {
        for (int i = 0; i < 3; ++i)
          Loaded(trial, subject).Check("the result changes once the library is loaded again");
      },
      kFewSubjects);
}

void MayUnload(const Trial& trial) {
  RequireProperty(trial.target.may_unload);
  trial.ForEach(
      [&](const Subject& subject) {
        // The library stays loaded until the threads are counted, or they would crash first.
        const core::Plugin plugin(trial.target.path);
        Loaded(trial, subject).Check("the result changes");
        for (int wait = 0; wait < 200 && CountEntries("/proc/self/task") > 1; ++wait)
          std::this_thread::sleep_for(std::chrono::milliseconds(5));
        Expect(CountEntries("/proc/self/task") == 1,
               "a thread outlives its last provider, so the library must not be unloaded");
      },
      kFewSubjects);
  // The destructors of thread-local data run when the thread ends, after the library is gone.
  std::async(std::launch::async, [&] {
    Loaded(trial, trial.subjects[0]).Check("the result changes");
  }).get();
}

void Deterministic(const Trial& trial) {
  RequireProperty(trial.target.Has(TENON_DETERMINISTIC));
  StrictHost host(trial.target, {});
  trial.ForEach([&](const Subject& subject) {
    const CaseGraph graph(subject.example.model, subject.example.base_dir);
    const StrictExecutable executable(host, graph);
    for (int repeat = 0; repeat < 3; ++repeat) {
      ExpectSame(trial.target, RunAll(executable, subject.example), subject.example,
                 "equal inputs give other bits");
    }
  });
}

void ConcurrentRuns(const Trial& trial) {
  RequireProperty(trial.target.Has(TENON_CONCURRENT_RUNS));
  constexpr size_t kThreads = 4;
  trial.ForEach([&](const Subject& subject) {
    const Example& example = subject.example;
    Loaded loaded(trial, subject);
    const StrictExecutable sibling(loaded.host, loaded.graph);
    loaded.host.trouble().keeps_step = true;
    Comparison comparison = example.comparison;
    comparison.arithmetic = trial.target.arithmetic;
    const size_t runs =
        static_cast<size_t>(&subject - trial.subjects.data()) < 2 * kFewSubjects ? 40 : 4;
    const auto work = [&](size_t thread) {
      for (size_t i = 0; i < runs; ++i) {
        const size_t run = (thread + i) % example.inputs.size();
        const StrictExecutable& executable = thread + 1 < kThreads ? loaded.executable : sibling;
        ExpectClose(executable.Run(example.inputs[run]), example.expected[run], comparison,
                    "runs at the same time disturb each other");
      }
    };
    std::vector<std::future<void>> threads;
    while (threads.size() < kThreads)
      threads.push_back(std::async(std::launch::async, work, threads.size()));
    for (std::future<void>& thread : threads) thread.get();
  });
}

void SurvivesFork(const Trial& trial) {
  RequireProperty(trial.target.Has(TENON_SURVIVES_FORK));
  trial.ForEach(
      [&](const Subject& subject) {
        auto loaded = std::make_unique<Loaded>(trial, subject);
        loaded->Check("the result changes");
        Isolated([&] {
          loaded->Check("the result changes in a forked child");
          loaded.reset();
          Loaded(trial, subject).Check("a new provider's result changes in a forked child");
          return std::string();
        }).Result();
        loaded->Check("the result changes after a fork");
      },
      kFewSubjects);
}

const CheckFamily kFamily{
    {"abi", "two_hosts", TwoHosts},
    {"abi", "any_thread", AnyThread},
    {"abi", "leaks", Leaks},
    {"abi", "reload", Reload},
    {"property", "deterministic", Deterministic},
    {"property", "concurrent_runs", ConcurrentRuns},
    {"property", "survives_fork", SurvivesFork},
    {"property", "may_unload", MayUnload},
};

}  // namespace
}  // namespace tenon::conform
