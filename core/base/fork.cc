#include "core/base/fork.h"

#include <pthread.h>

#include <atomic>

namespace tenon::core {
namespace {

// It prefers the fork, which overlapping runs would otherwise starve.
constexpr pthread_rwlock_t kUnlocked = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t calls = kUnlocked;
std::atomic<uint32_t> fork_count = 0;
thread_local int call_depth = 0;

// A plugin may fork within a call, to start its compiler. That fork cannot wait for the call.
void BeforeFork() {
  if (call_depth == 0) pthread_rwlock_wrlock(&calls);
}

void InParent() {
  if (call_depth == 0) pthread_rwlock_unlock(&calls);
}

void InChild() {
  calls = kUnlocked;
  if (call_depth != 0) pthread_rwlock_rdlock(&calls);
  ++fork_count;
}

[[maybe_unused]] const int kRegistered = pthread_atfork(BeforeFork, InParent, InChild);

}  // namespace

uint32_t ForkCount() { return fork_count.load(std::memory_order_relaxed); }

void MarkThreadAsHelper() { ++call_depth; }

ForkGuard::ForkGuard() {
  if (call_depth++ == 0) pthread_rwlock_rdlock(&calls);
}

ForkGuard::~ForkGuard() {
  if (--call_depth == 0) pthread_rwlock_unlock(&calls);
}

}  // namespace tenon::core
