#ifndef TENON_FRONTENDS_CLI_PROGRESS_BAR_H_
#define TENON_FRONTENDS_CLI_PROGRESS_BAR_H_

#include <chrono>
#include <mutex>

#include "tenon/api/tenon.h"

namespace tenon::cli {

// Shows on stderr, if that is a terminal, once work has taken a second. It erases itself at the
// end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  const tenon_monitor* monitor() const { return &monitor_; }

 private:
  void Update(const char* activity, uint64_t done, uint64_t total);

  tenon_monitor monitor_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_draw_;
  bool is_shown_ = false;
};

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_PROGRESS_BAR_H_
