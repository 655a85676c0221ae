// The cache's promises, on Tenon itself. They are checked from outside, so they hold a plugin to
// the same standard whether it uses the store, its own folder, or any other in the user's home.

#include <unistd.h>

#include <csignal>
#include <list>
#include <map>
#include <thread>

#include "frontends/cli/files.h"
#include "frontends/cli/printing.h"
#include "tests/conformance/cases/protos.h"
#include "tests/conformance/checks/check.h"
#include "tests/conformance/full_disk.h"

namespace tenon::conform {
namespace {

namespace fs = std::filesystem;

// Forked processes would all use the same addresses, which real ones do not.
void ShiftAddresses() {
  static std::vector<std::unique_ptr<char[]>> ballast;
  for (size_t size = 16; size <= size_t{1} << 20; size += size < 512 ? 16 : size) {
    for (int count = getpid() % (size < 512 ? 31 : 3); count >= 0; --count)
      ballast.push_back(std::make_unique_for_overwrite<char[]>(size));
  }
}

// A user's machine: a home, and a model's file that always has the same path.
class Machine {
 public:
  explicit Machine(const Trial& trial) : target_(trial.target) {
    static int count = 0;
    root_ = trial.folder / std::to_string(count++);
    fs::create_directories(home());
  }

  fs::path home() const { return root_ / "home"; }
  fs::path model_path() const { return root_ / "model.onnx"; }
  void Install(const Example& example) const { cli::WriteFile(model_path(), {example.model}); }

  std::vector<fs::path> Files() const {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(home())) {
      if (entry.is_regular_file()) files.push_back(entry);
    }
    return files;
  }

  // `body` as a program of this machine.
  std::function<std::string()> Program(const std::function<Results()>& body) const {
    return [this, body] {
      for (const char* name : {"HOME", "TMPDIR", "XDG_CACHE_HOME"}) setenv(name, home().c_str(), 1);
      fs::current_path(home());
      ShiftAddresses();
      return Encode(body());
    };
  }
  Results InNewProcess(const std::function<Results()>& body) const {
    return Decode(Isolated(Program(body)).Result());
  }

  Session Open(const Example& example) const {
    return Session(model_path(), OptionsFor(target_, example));
  }
  Results Run(const Example& example) const { return RunAll(Open(example), example); }

  void ExpectRightStart(const Example& example, std::string_view problem) const {
    ExpectSame(target_, InNewProcess([&] { return Run(example); }), example, problem);
  }

 private:
  const Target& target_;
  fs::path root_;
};

// With what a new process on a new machine gives for it with the cache off.
Example WithBaseline(const Trial& trial, Example example) {
  example.expected = Machine(trial).InNewProcess([&] {
    SessionOptions options = OptionsFor(trial.target, example);
    options.cache = false;
    return RunAll(Session(BytesOf(example.model), options), example);
  });
  return example;
}

void ForEachInstalled(const Trial& trial, size_t limit,
                      const std::function<void(const Machine&, const Example&)>& body) {
  trial.ForEach(
      [&](const Subject& subject) {
        const Machine machine(trial);
        machine.Install(subject.example);
        body(machine, WithBaseline(trial, subject.example));
      },
      limit);
}

// Gives `body` a subject, and the same with other weights.
void ForEachWeighted(const Trial& trial, bool changes_all,
                     const std::function<void(const Example&, const Example&)>& body) {
  bool has_any = false;
  trial.ForEach(
      [&](const Subject& subject) {
        Example other = subject.example;
        other.model = WithOtherWeights(other.model, changes_all).value_or("");
        if (other.model.empty()) return;
        has_any = true;
        body(WithBaseline(trial, subject.example), WithBaseline(trial, other));
      },
      2 * kFewSubjects);
  if (!has_any) Conclude(Status::kDeclined, "it takes no node with float weights");
}

void SameAnswers(const Trial& trial) {
  ForEachInstalled(trial, 2 * kFewSubjects, [&](const Machine& machine, const Example& example) {
    machine.ExpectRightStart(example, "a cold start differs from one with the cache off");
    machine.ExpectRightStart(example, "a warm start differs from one with the cache off");
  });
}

void Hits(const Trial& trial) {
  ForEachInstalled(trial, 2 * kFewSubjects, [&](const Machine& machine, const Example& example) {
    machine.InNewProcess([&] { return machine.Run(example); });
    const size_t files = machine.Files().size();
    machine.InNewProcess([&] {
      const Session session = machine.Open(example);
      RunAll(session, example);
      const uint64_t packed = cli::Json::parse(session.Stats())["packed_bytes"];
      Expect(packed == 0, "a second start packs ", packed,
             " bytes again, so a recipe holds something that changes, such as an address");
      return Results{};
    });
    machine.InNewProcess([&] { return machine.Run(example); });
    // The host may add its graph late, if the model's file was too new to trust.
    Expect(machine.Files().size() <= files + 1, "each start adds files to the cache");
  });
}

// Within one process, and then each in a new one.
void ExpectRightInTurn(const Trial& trial, const std::vector<Example>& examples,
                       std::string_view problem) {
  const Machine machine(trial);
  machine.InNewProcess([&] {
    std::vector<Session> alive;
    for (const Example& example : examples) {
      machine.Install(example);
      ExpectSame(trial.target, RunAll(alive.emplace_back(machine.Open(example)), example), example,
                 problem);
    }
    return Results{};
  });
  for (const Example& example : examples) {
    machine.Install(example);
    machine.ExpectRightStart(example, problem);
  }
}

void ChangedWeights(const Trial& trial) {
  for (const bool changes_all : {true, false}) {
    ForEachWeighted(trial, changes_all, [&](const Example& first, const Example& second) {
      ExpectRightInTurn(trial, {first, second, first},
                        changes_all ? "stale after the weights change under the same names"
                                    : "stale after one element of each weight changes");
    });
  }
}

void OtherModels(const Trial& trial) {
  std::vector<Example> examples;
  trial.ForEach([&](const Subject& subject) {
    if (subject.is_twin || examples.size() < 2 * kFewSubjects)
      examples.push_back(WithBaseline(trial, subject.example));
  });
  NoteActivity("");
  ExpectRightInTurn(
      trial, examples,
      "it is served another model's entry, so a key leaves out an operator, attribute or shape");
}

void Damage(const Trial& trial) {
  constexpr std::pair<const char*, void (*)(std::string&)> kHarms[] = {
      {"cut short", [](std::string& bytes) { bytes.resize(bytes.size() / 2); }},
      {"half zeroed",
       [](std::string& bytes) {
         std::fill(bytes.begin() + std::ssize(bytes) / 2, bytes.end(), 0);
       }},
      {"changed in a few bytes",
       [](std::string& bytes) {
         for (size_t at = bytes.size() / 8 * 4; at < std::min(bytes.size(), bytes.size() / 2 + 8);
              ++at)
           bytes[at] ^= 0x41;
       }},
      {"emptied", [](std::string& bytes) { bytes.clear(); }},
  };
  ForEachInstalled(trial, kFewSubjects, [&](const Machine& machine, const Example& example) {
    machine.InNewProcess([&] { return machine.Run(example); });
    for (const auto& [name, harm] : kHarms) {
      for (const fs::path& file : machine.Files()) {
        std::string bytes = cli::ReadFile(file);
        harm(bytes);
        fs::permissions(file, fs::perms::owner_write, fs::perm_options::add);
        cli::WriteFile(file, {bytes});
      }
      machine.ExpectRightStart(example, sdk::StrCat("wrong after the cache's files are ", name));
    }
  });
}

void Unwritable(const Trial& trial) {
  ForEachInstalled(trial, kFewSubjects, [&](const Machine& machine, const Example& example) {
    const auto expect_right = [&](const char* problem, const std::function<void()>& arrange) {
      machine.InNewProcess([&] {
        arrange();
        ExpectSame(trial.target, machine.Run(example), example, problem);
        return Results{};
      });
    };
    expect_right("wrong where the cache's folder cannot be made",
                 [&] { setenv("TENON_CACHE_DIR", (machine.model_path() / "cache").c_str(), 1); });
    expect_right("wrong on a full disk", FillDisk);
    machine.ExpectRightStart(example, "wrong after a start on a full disk");
  });
}

void LiveSession(const Trial& trial) {
  ForEachInstalled(trial, kFewSubjects, [&](const Machine& machine, const Example& example) {
    for (const char* start : {"cold", "warm"}) {
      machine.Install(example);
      if (start == std::string_view("warm"))
        machine.InNewProcess([&] { return machine.Run(example); });
      machine.InNewProcess([&] {
        const Session session = machine.Open(example);
        cli::WriteFile(machine.model_path(), {std::string(example.model.size(), '\x41')});
        ExpectSame(trial.target, RunAll(session, example), example,
                   "overwriting the model's file disturbs a live session");
        fs::resize_file(machine.model_path(), 0);
        for (const fs::path& file : machine.Files()) fs::remove(file);
        ExpectSame(trial.target, RunAll(session, example), example,
                   "emptying the model's file and the cache disturbs a live session");
        return Results{};
      });
    }
  });
}

// A driver may write files of its own. Those that count are the same whenever the weights are, and
// differ when they do. Others can look so by chance, so the two sets take many turns.
void Secrets(const Trial& trial) {
  const auto files_after = [&](const Example& example) {
    const Machine machine(trial);
    machine.InNewProcess([&] {
      return RunAll(Session(BytesOf(example.model), OptionsFor(trial.target, example)), example);
    });
    std::map<std::string, fs::path> files;
    for (const fs::path& file : machine.Files())
      files[cli::ReadFile(file)] = file.lexically_relative(machine.home());
    return files;
  };
  ForEachWeighted(trial, /*changes_all=*/true, [&](const Example& first, const Example& second) {
    constexpr int kTurns = 12;
    std::map<std::string, fs::path> suspects = files_after(first);
    for (int turn = 1; turn < 2 * kTurns && !suspects.empty(); ++turn) {
      const bool is_first = turn % 2 == 0;
      const auto files = files_after(is_first ? first : second);
      std::erase_if(suspects,
                    [&](const auto& file) { return files.contains(file.first) != is_first; });
    }
    for (const auto& [contents, path] : suspects)
      Expect(false, "weights from the application's memory reach the disk, in ", path.string());
  });
}

void Races(const Trial& trial) {
  ForEachInstalled(trial, kFewSubjects, [&](const Machine& machine, const Example& example) {
    std::list<Isolated> processes;
    while (processes.size() < 6)
      processes.emplace_back(machine.Program([&] { return machine.Run(example); }));
    for (Isolated& process : processes) {
      ExpectSame(trial.target, Decode(process.Result()), example,
                 "wrong when cold processes start at once");
    }
    machine.ExpectRightStart(example, "wrong after cold processes started at once");
  });
}

void Kills(const Trial& trial) {
  ForEachInstalled(trial, 1, [&](const Machine& machine, const Example& example) {
    const auto start = std::chrono::steady_clock::now();
    machine.InNewProcess([&] { return machine.Run(example); });
    const auto cold_start = std::chrono::steady_clock::now() - start;
    constexpr int kMoments = 12;
    for (int moment = 1; moment <= kMoments; ++moment) {
      for (const fs::path& file : machine.Files()) fs::remove(file);
      {
        const Isolated doomed(machine.Program([&] { return machine.Run(example); }));
        std::this_thread::sleep_for(cold_start * moment / kMoments);
      }
      machine.ExpectRightStart(example, "wrong after a cold start was killed");
    }
  });
}

const CheckFamily kFamily{
    {"cache", "same_answers", SameAnswers},
    {"cache", "hits", Hits},
    {"cache", "changed_weights", ChangedWeights},
    {"cache", "other_models", OtherModels},
    {"cache", "damage", Damage},
    {"cache", "unwritable", Unwritable},
    {"cache", "live_session", LiveSession},
    {"cache", "secrets", Secrets},
    {"cache", "races", Races},
    {"cache", "kills", Kills},
};

}  // namespace
}  // namespace tenon::conform
