#include "frontends/cli/progress_bar.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <iostream>

#include "frontends/cli/printing.h"

namespace tenon::cli {

using namespace std::chrono_literals;

namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar()
    : monitor_{.size = TENON_MONITOR_SIZE, .user = this},
      next_draw_(std::chrono::steady_clock::now() + 1s) {
  if (isatty(STDERR_FILENO) == 0) return;
  monitor_.progress = [](void* self, const char* activity, uint64_t done, uint64_t total) {
    static_cast<ProgressBar*>(self)->Update(activity, done, total);
  };
}

ProgressBar::~ProgressBar() {
  if (is_shown_) std::cerr << kEraseLine;
}

void ProgressBar::Update(const char* activity, uint64_t done, uint64_t total) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_ || total == 0) return;
  next_draw_ = now + 100ms;
  is_shown_ = true;
  constexpr int kWidth = 30;
  const double share = std::min(static_cast<double>(done) / static_cast<double>(total), 1.0);
  std::cerr << std::format("{}{} [{:{}}] {:3.0f}%", kEraseLine, Printable(activity),
                           std::string(static_cast<size_t>(share * kWidth), '#'), kWidth,
                           share * 100);
}

}  // namespace tenon::cli
