// Every case runs in a process of its own, so that a crash or a hang fails that case alone.
#ifndef TENON_TESTS_CONFORMANCE_ISOLATION_H_
#define TENON_TESTS_CONFORMANCE_ISOLATION_H_

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tenon/sdk/text.h"

namespace tenon::conform {

enum class Status : uint8_t { kPassed, kFailed, kDeclined, kUntested };

struct Outcome {
  Status status = Status::kPassed;
  std::string text;  // Why not, or else whatever the process returned.
};

// Ends this isolated process. It may be called within a plugin's call, and by a signal handler.
[[noreturn]] void Conclude(Status status, std::string_view text);

template <class... Parts>
void Expect(bool condition, const Parts&... problem) {
  if (!condition) Conclude(Status::kFailed, sdk::StrCat(problem...));
}

// Says what the process is doing, for when it fails, crashes or hangs.
void NoteActivity(std::string_view activity);

class Isolated {
 public:
  // An exception from `body` is a failure.
  explicit Isolated(const std::function<std::string()>& body);
  Isolated(const Isolated&) = delete;
  Isolated& operator=(const Isolated&) = delete;
  // Kills the process if it still runs.
  ~Isolated();

  Outcome Wait(std::chrono::duration<double> timeout);
  // Within an isolated process, whose own time limit applies. Any outcome but a pass ends it too.
  std::string Result();

 private:
  void Kill();

  int outcome_file_;
  int printed_file_;
  char* activity_;
  pid_t process_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_ISOLATION_H_
