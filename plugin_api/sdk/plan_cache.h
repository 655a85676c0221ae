#ifndef TENON_SDK_PLAN_CACHE_H_
#define TENON_SDK_PLAN_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace tenon::sdk {

// Keeps the plans of the most recently used input shapes. Any thread may use it.
template <class Plan>
class PlanCache {
 public:
  using Key = std::vector<int64_t>;

  explicit PlanCache(size_t capacity) : capacity_(capacity) {}

  // `make` runs without the lock, so planning one shape never blocks runs of another.
  template <class Make>
  std::shared_ptr<const Plan> GetOrMake(const Key& key, const Make& make) {
    {
      const std::scoped_lock lock(mutex_);
      if (Promote(key)) return entries_.front().second;
    }
    auto plan = std::make_shared<const Plan>(make());
    const std::scoped_lock lock(mutex_);
    if (!Promote(key)) entries_.emplace_front(key, plan);
    if (entries_.size() > capacity_) entries_.pop_back();
    return plan;
  }

 private:
  bool Promote(const Key& key) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->first != key) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return true;
    }
    return false;
  }

  size_t capacity_;
  std::mutex mutex_;
  std::list<std::pair<Key, std::shared_ptr<const Plan>>> entries_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLAN_CACHE_H_
