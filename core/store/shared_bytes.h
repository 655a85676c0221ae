#ifndef TENON_CORE_STORE_SHARED_BYTES_H_
#define TENON_CORE_STORE_SHARED_BYTES_H_

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <unordered_map>

#include "core/base/bytes.h"

namespace tenon::core {

// Lets the sessions of a process share bytes by key, for as long as any of them holds the bytes.
class SharedBytes {
 public:
  // Among threads that ask for one key at once, one calls `make` and the others wait.
  Bytes GetOrMake(const std::string& key, const std::function<Bytes()>& make);

 private:
  struct Slot {
    std::weak_ptr<const void> owner;
    std::string_view view;
    bool is_being_made = false;
  };

  std::mutex mutex_;
  std::condition_variable made_;
  std::unordered_map<std::string, Slot> slots_;
  size_t sweep_at_ = 0;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_SHARED_BYTES_H_
