#ifndef TENON_CORE_RUNTIME_ALLOCATOR_H_
#define TENON_CORE_RUNTIME_ALLOCATOR_H_

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/providers/device.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::core {

// The working memory of one session, of one kind on one device. Blocks are kept between runs, so
// steady runs get them without faulting. Any thread may use it.
class Allocator {
 public:
  // Goes back to its allocator when destroyed.
  class Block {
   public:
    Block() = default;
    Block(Block&& other) noexcept = default;
    Block& operator=(Block other) noexcept {
      std::swap(allocator_, other.allocator_);
      entry_.swap(other.entry_);
      return *this;
    }
    ~Block();

    void* data() const { return entry_.mapped().get(); }

   private:
    friend class Allocator;

    Allocator* allocator_ = nullptr;
    std::multimap<size_t, std::shared_ptr<void>>::node_type entry_;
  };

  // `limit` bounds all blocks together, and each output. 0 means none. `pool` helps to fault in
  // new blocks.
  explicit Allocator(size_t limit, sdk::ThreadPool pool = {}) : limit_(limit), pool_(pool) {}
  Allocator(size_t limit, const Device* device, tenon_device memory)
      : limit_(limit), device_(device), memory_(memory) {}

  Block Allocate(size_t size);

  // For an output, which the application keeps for as long as it likes.
  std::shared_ptr<void> AllocateDetached(size_t size) const;

 private:
  void RequireWithinLimit(size_t size) const;

  size_t limit_;
  sdk::ThreadPool pool_;
  const Device* device_ = nullptr;
  tenon_device memory_ = TENON_DEVICE_HOST;
  std::mutex mutex_;
  std::multimap<size_t, std::shared_ptr<void>> idle_;
  size_t total_size_ = 0;
};

// A session's allocators, indexed by device and kind of memory. The limit holds for each.
class Allocators {
 public:
  explicit Allocators(size_t limit, sdk::ThreadPool pool = {})
      : limit_(limit), host_(limit, pool) {}

  // Before any run. Null is ignored.
  void Add(const Device* device);

  Allocator& host() const { return host_; }
  bool Has(const Device* device) const;
  Allocator& For(const Device* device, tenon_device memory) const;

 private:
  size_t limit_;
  mutable Allocator host_;
  mutable std::map<std::pair<const Device*, tenon_device>, Allocator> on_devices_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_ALLOCATOR_H_
