// Host extension: the thread pool that all providers share.

#ifndef TENON_ABI_EXT_THREAD_POOL_H_
#define TENON_ABI_EXT_THREAD_POOL_H_

#include "tenon/abi/base.h"

#define TENON_EXT_THREAD_POOL "tenon.thread_pool/1"

// `thread` is below thread_count and differs between tasks of one loop that run at the same time,
// so it can index per-thread scratch.
typedef void (*tenon_task)(void* closure, size_t index, size_t thread);

// Owned by the host and valid until the provider's `destroy` returns, in a forked child too.
typedef struct tenon_thread_pool tenon_thread_pool;
struct tenon_thread_pool {
  size_t size;

  // The most threads that one loop uses, the caller included. It never changes.
  size_t thread_count;

  // Runs `task` for each index below `count`, and returns when all are done. Any thread, a task
  // included. Neighbouring indices tend to share a thread. A busy pool gives fewer threads, so a
  // task must never wait for another.
  void (*parallel_for)(const tenon_thread_pool* self, size_t count, tenon_task task, void* closure);
};

#define TENON_THREAD_POOL_SIZE TENON_FIELD_END(tenon_thread_pool, parallel_for)

#endif  // TENON_ABI_EXT_THREAD_POOL_H_
