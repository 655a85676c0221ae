#include "core/runtime/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/base/fork.h"
#include "core/runtime/cpu_count.h"
#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

using namespace std::chrono_literals;

constexpr size_t kCacheLine = 64;
// Long enough to bridge the serial parts of a run, after which an idle session uses no CPU.
constexpr auto kSpinTime = 500us;

// Spins for a few microseconds. Yielding then lets a thread that has real work use this core.
template <class Condition>
bool SpinBriefly(const Condition& is_met) {
  for (int i = 0; i < 256; ++i) {
    if (is_met()) return true;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

// Each thread starts on its own share of the indices, which keeps its data in its own cache from
// one loop to the next, and then helps with the others' shares.
class Workers::Loop {
 public:
  Loop(size_t threads, size_t count, tenon_task task, void* closure)
      : task_(task), closure_(closure), share_count_(std::min(threads, kMaxShares)) {
    for (size_t i = 0; i < share_count_; ++i) {
      shares_[i].next = count * i / share_count_;
      shares_[i].end = count * (i + 1) / share_count_;
    }
  }

  void Work(size_t thread) {
    for (size_t i = 0; i < share_count_; ++i) {
      Share& share = shares_[(thread + i) % share_count_];
      const std::atomic_ref<size_t> next(share.next);
      while (next.load(std::memory_order_relaxed) < share.end) {
        const size_t index = next.fetch_add(1, std::memory_order_relaxed);
        if (index < share.end) task_(closure_, index, thread);
      }
    }
  }

  std::atomic<size_t> helpers = 0;

 private:
  static constexpr size_t kMaxShares = 128;

  struct alignas(kCacheLine) Share {
    size_t next;
    size_t end;
  };

  tenon_task task_;
  void* closure_;
  size_t share_count_;
  std::array<Share, kMaxShares> shares_;
};

class alignas(kCacheLine) Workers::Worker {
 public:
  Worker() : thread_([this] { Serve(); }) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    Post(kStopped);
    thread_.join();
  }

  bool TryHire(Loop& loop, size_t thread) {
    uintptr_t idle = kIdle;
    if (!state_.compare_exchange_strong(idle, kBusy)) return false;
    loop_ = &loop;
    thread_index_ = thread;
    ++loop.helpers;
    Post(reinterpret_cast<uintptr_t>(&loop));
    return true;
  }

  // Takes back an offer that the worker has not started on.
  void Dismiss(Loop& loop) {
    auto offer = reinterpret_cast<uintptr_t>(&loop);
    if (state_.load() == offer && state_.compare_exchange_strong(offer, kIdle)) --loop.helpers;
  }

 private:
  // Any other state is the address of a loop on offer.
  static constexpr uintptr_t kIdle = 0;
  static constexpr uintptr_t kBusy = 1;
  static constexpr uintptr_t kStopped = 2;

  void Post(uintptr_t state) {
    state_ = state;
    if (asleep_ != 0 && asleep_.exchange(0) != 0) asleep_.notify_one();
  }

  void Serve() {
    pthread_setname_np(pthread_self(), "tenon-worker");
    MarkThreadAsHelper();
    while (true) {
      uintptr_t state = Await();
      if (state == kStopped) return;
      if (!state_.compare_exchange_strong(state, kBusy)) continue;
      Loop& loop = *loop_;
      loop.Work(thread_index_);
      state_ = kIdle;  // First, so that the caller's next loop finds this worker free.
      --loop.helpers;
    }
  }

  uintptr_t Await() {
    uintptr_t state = kIdle;
    const auto has_news = [&] {
      state = state_;
      return state > kBusy;
    };
    auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!SpinBriefly(has_news)) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      asleep_ = 1;
      if (!has_news()) asleep_.wait(1);
      asleep_ = 0;
      deadline = std::chrono::steady_clock::now() + kSpinTime;
    }
    return state;
  }

  std::atomic<uintptr_t> state_ = kIdle;
  std::atomic<int> asleep_ = 0;
  Loop* loop_ = nullptr;
  size_t thread_index_ = 0;
  std::thread thread_;
};

std::shared_ptr<Workers> Workers::Shared() {
  static std::mutex mutex;
  static std::weak_ptr<Workers> instance;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Workers> workers = instance.lock();
  if (!workers) instance = workers = std::make_shared<Workers>();
  return workers;
}

Workers::Workers() : fork_count_(ForkCount()) {}

Workers::~Workers() {
  // A child inherits the objects but not their threads, so it can only abandon them.
  if (fork_count_ != ForkCount()) return;
  for (size_t i = 0; i < count_; ++i) delete workers_[i];
}

size_t Workers::Start(size_t wanted) {
  if (fork_count_ == ForkCount() && count_ >= wanted) return count_;
  const std::scoped_lock lock(mutex_);
  if (fork_count_ != ForkCount()) {
    count_ = 0;
    fork_count_ = ForkCount();
  }
  try {
    for (; count_ < wanted; ++count_) workers_[count_] = new Worker;
  } catch (const std::exception&) {
    return count_;
  }
  return count_;
}

void Workers::ParallelFor(size_t thread_limit, size_t count, tenon_task task, void* closure) {
  const size_t threads = std::clamp<size_t>(count, 1, thread_limit);
  const size_t available = Start(threads - 1);
  Loop loop(threads, count, task, closure);
  size_t asked = 0;
  for (size_t hired = 1; hired < threads && asked < available; ++asked) {
    if (workers_[asked]->TryHire(loop, hired)) ++hired;
  }
  loop.Work(0);
  for (size_t i = 0; i < asked; ++i) workers_[i]->Dismiss(loop);
  while (!SpinBriefly([&] { return loop.helpers == 0; })) {
  }
}

ThreadPool::ThreadPool(size_t threads)
    : tenon_thread_pool{TENON_THREAD_POOL_SIZE,
                        threads != 0 ? threads : std::min(UsableCoreCount(), kMaxThreads)} {
  sdk::Require(threads <= kMaxThreads, "threads is ", threads, ", but the limit is ", kMaxThreads);
  parallel_for = [](const tenon_thread_pool* self, size_t count, tenon_task task,
                    void* closure) noexcept {
    static_cast<const ThreadPool*>(self)->workers_->ParallelFor(self->thread_count, count, task,
                                                                closure);
  };
}

}  // namespace tenon::core
