#ifndef TENON_SDK_THREAD_POOL_H_
#define TENON_SDK_THREAD_POOL_H_

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>

#include "tenon/abi/ext/thread_pool.h"

namespace tenon::sdk {

// The host's thread pool. Without one, loops run on the calling thread.
class ThreadPool {
 public:
  ThreadPool() = default;
  explicit ThreadPool(const tenon_thread_pool* pool) : pool_(pool) {}

  int64_t thread_count() const {
    return pool_ != nullptr ? static_cast<int64_t>(pool_->thread_count) : 1;
  }

  // Calls `task(index, thread)` for each index below `count`, and rethrows the first exception.
  template <class Task>
  void For(int64_t count, const Task& task) const {
    if (count <= 1 || thread_count() == 1) {
      for (int64_t index = 0; index < count; ++index) task(index, 0);
      return;
    }
    struct Loop {
      const Task& task;
      std::atomic<bool> failed;
      std::exception_ptr error;
    } loop{task};
    const tenon_task run = [](void* closure, size_t index, size_t thread) noexcept {
      Loop& state = *static_cast<Loop*>(closure);
      try {
        state.task(static_cast<int64_t>(index), static_cast<int64_t>(thread));
      } catch (...) {
        if (!state.failed.exchange(true)) state.error = std::current_exception();
      }
    };
    pool_->parallel_for(pool_, count, run, &loop);
    if (loop.error) std::rethrow_exception(loop.error);
  }

  // Calls `body(begin, end)` on ranges that cover [0, count). An item touches about `item_size`
  // elements; work too small to repay waking a thread stays on this one.
  template <class Body>
  void ForRanges(int64_t count, int64_t item_size, const Body& body) const {
    constexpr int64_t kElementsPerTask = 8192;
    constexpr int64_t kTasksPerThread = 4;
    const int64_t items_per_task = std::max<int64_t>(kElementsPerTask / (item_size + 1), 1);
    int64_t tasks = std::min(count / items_per_task, kTasksPerThread * thread_count());
    if (tasks > thread_count()) tasks -= tasks % thread_count();
    if (tasks <= 1) {
      if (count > 0) body(int64_t{0}, count);
      return;
    }
    For(tasks, [&](int64_t task, int64_t /*thread*/) {
      body(count * task / tasks, count * (task + 1) / tasks);
    });
  }

 private:
  const tenon_thread_pool* pool_ = nullptr;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_THREAD_POOL_H_
