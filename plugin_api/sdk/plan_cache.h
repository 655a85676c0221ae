#ifndef TENON_SDK_PLAN_CACHE_H_
#define TENON_SDK_PLAN_CACHE_H_

#include <algorithm>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace tenon::sdk {

// Keeps the plans of the most recently used input shapes. Any thread may use it.
template <class Plan>
class PlanCache {
 public:
  using Key = std::span<const int64_t>;

  explicit PlanCache(size_t capacity) : capacity_(capacity) {}

  // `make` runs without the lock, so planning one shape never blocks runs of another.
  template <class Make>
  std::shared_ptr<const Plan> GetOrMake(Key key, const Make& make) {
    {
      const std::scoped_lock lock(mutex_);
      if (Promote(key)) return entries_.front().second;
    }
    auto plan = std::make_shared<const Plan>(make());
    const std::scoped_lock lock(mutex_);
    if (!Promote(key)) entries_.emplace_front(std::vector(key.begin(), key.end()), plan);
    if (entries_.size() > capacity_) entries_.pop_back();
    return plan;
  }

 private:
  bool Promote(Key key) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (!std::ranges::equal(entry->first, key)) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return true;
    }
    return false;
  }

  size_t capacity_;
  std::mutex mutex_;
  std::list<std::pair<std::vector<int64_t>, std::shared_ptr<const Plan>>> entries_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLAN_CACHE_H_
