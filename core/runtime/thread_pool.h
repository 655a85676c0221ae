#ifndef TENON_CORE_RUNTIME_THREAD_POOL_H_
#define TENON_CORE_RUNTIME_THREAD_POOL_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "tenon/abi/ext/thread_pool.h"

namespace tenon::core {

inline constexpr size_t kMaxThreads = 1024;

// The threads of the process. A loop hires whichever are idle and never waits for one, so loops may
// nest and overlap. Threads start when first needed, in a forked child too.
class Workers {
 public:
  // The one instance. Its threads end with the last session.
  static std::shared_ptr<Workers> Shared();

  Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  void ParallelFor(size_t thread_limit, size_t count, tenon_task task, void* closure);

 private:
  class Loop;
  class Worker;

  // Returns how many there are, which is fewer if the system refuses threads.
  size_t Start(size_t wanted);

  std::mutex mutex_;
  std::atomic<uint32_t> fork_count_;
  std::atomic<size_t> count_ = 0;
  std::array<Worker*, kMaxThreads> workers_{};
};

// The thread pool extension: one session's share of the workers.
class ThreadPool : public tenon_thread_pool {
 public:
  // 0 means one thread per usable core.
  explicit ThreadPool(size_t threads);

 private:
  std::shared_ptr<Workers> workers_ = Workers::Shared();
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_THREAD_POOL_H_
