#include "tests/conformance/isolation.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <format>
#include <iostream>
#include <thread>

#include "core/base/file.h"
#include "tests/conformance/host/guarded.h"

namespace tenon::conform {
namespace {

using namespace std::chrono_literals;

constexpr size_t kActivitySize = 512;
constexpr size_t kMaxPrinted = 2000;

// Set in an isolated process. Those that it starts in turn share its activity.
int own_outcome_file = -1;
char* own_activity = nullptr;
std::atomic_flag has_concluded;

std::string ContentsOf(int file, size_t limit = SIZE_MAX) {
  const size_t size = lseek(file, 0, SEEK_END);
  std::string text(std::min(size, limit), '\0');
  core::CheckSystem(pread(file, text.data(), text.size(), static_cast<off_t>(size - text.size())),
                    "read");
  return text;
}

char* NewActivity() {
  void* memory =
      mmap(nullptr, kActivitySize, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  core::CheckSystem(memory == MAP_FAILED ? -1 : 0, "mmap");
  return static_cast<char*>(memory);
}

void OnBadAccess(int signal, siginfo_t* info, void* /*context*/) {
  ConcludeIfGuarded(info->si_addr);
  std::signal(signal, SIG_DFL);
  raise(signal);
}

}  // namespace

void Conclude(Status status, std::string_view text) {
  // The first thread to conclude ends the others.
  while (has_concluded.test_and_set()) pause();
  const bool is_written = write(own_outcome_file, &status, 1) == 1 &&
                          write(own_outcome_file, text.data(), text.size()) == std::ssize(text);
  _exit(is_written ? 0 : 1);
}

void NoteActivity(std::string_view activity) {
  own_activity[activity.copy(own_activity, kActivitySize - 1)] = '\0';
}

Isolated::Isolated(const std::function<std::string()>& body)
    : outcome_file_(memfd_create("outcome", MFD_CLOEXEC)),
      printed_file_(memfd_create("printed", MFD_CLOEXEC)),
      activity_(own_activity != nullptr ? own_activity : NewActivity()) {
  core::CheckSystem(std::min(outcome_file_, printed_file_), "memfd_create");
  std::cout.flush();
  process_ = fork();
  core::CheckSystem(process_, "fork");
  if (process_ != 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  if (own_activity == nullptr) {
    dup2(printed_file_, STDOUT_FILENO);
    dup2(printed_file_, STDERR_FILENO);
  }
  own_outcome_file = outcome_file_;
  own_activity = activity_;
  struct sigaction action{};
  action.sa_sigaction = OnBadAccess;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  try {
    Conclude(Status::kPassed, body());
  } catch (const std::exception& error) {
    Conclude(Status::kFailed, error.what());
  } catch (...) {
    Conclude(Status::kFailed, "an exception left the plugin");
  }
}

Isolated::~Isolated() {
  Kill();
  close(outcome_file_);
  close(printed_file_);
  if (activity_ != own_activity) munmap(activity_, kActivitySize);
}

void Isolated::Kill() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

Outcome Isolated::Wait(std::chrono::duration<double> timeout) {
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  bool hangs = false;
  while (!hangs && waitpid(process_, &status, WNOHANG) == 0) {
    const auto waited = std::chrono::steady_clock::now() - start;
    hangs = waited > timeout;
    std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 10, 100us, 10ms));
  }
  if (hangs) Kill();
  process_ = 0;

  Outcome outcome{Status::kFailed};
  if (const std::string written = ContentsOf(outcome_file_); hangs) {
    outcome.text = std::format("it hangs: there is no result after {:g} s", timeout.count());
  } else if (WIFSIGNALED(status)) {
    outcome.text = std::format("it crashes: {}", strsignal(WTERMSIG(status)));
  } else if (written.empty() || WEXITSTATUS(status) != 0) {
    outcome.text = std::format("it ends the process, with status {}", WEXITSTATUS(status));
  } else {
    outcome = {static_cast<Status>(written[0]), written.substr(1)};
  }
  if (outcome.status != Status::kFailed || activity_ == own_activity) return outcome;
  if (*activity_ != '\0') outcome.text += std::format(" ({})", activity_);
  const std::string printed = ContentsOf(printed_file_, kMaxPrinted);
  if (!printed.empty())
    outcome.text += "\nit printed: " + printed.substr(0, printed.find_last_not_of('\n') + 1);
  return outcome;
}

std::string Isolated::Result() {
  Outcome outcome = Wait(std::chrono::years(1));
  if (outcome.status != Status::kPassed) Conclude(outcome.status, outcome.text);
  return std::move(outcome.text);
}

}  // namespace tenon::conform
