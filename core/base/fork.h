#ifndef TENON_CORE_BASE_FORK_H_
#define TENON_CORE_BASE_FORK_H_

#include <cstdint>

namespace tenon::core {

// How many forks lie between the process that loaded Tenon and this one.
uint32_t ForkCount();

// For a thread that only ever works within other threads' calls.
void MarkThreadAsHelper();

// Held for the length of every call into Tenon. A fork on another thread waits for it, so a child
// never inherits a held lock or a half-updated cache.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_FORK_H_
