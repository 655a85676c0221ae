#ifndef TENON_PLUGINS_CPU_CONSTANTS_H_
#define TENON_PLUGINS_CPU_CONSTANTS_H_

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "plugins/cpu/machine.h"
#include "tenon/sdk/planning/pinned_weights.h"

namespace tenon::cpu {

// The weights of one stage in the forms that its kernels read: packed, or else pinned as they are.
class Constants {
 public:
  Constants(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph);

  const sdk::PinnedWeights& pinned() const { return pinned_; }

  // Null if the weight is not kept in this form.
  const void* Packed(const sdk::Weight& weight, const std::string& recipe) const {
    const auto found = packed_.find({weight.abi(), recipe});
    return found != packed_.end() ? found->second.get() : nullptr;
  }

  // The result of the node's `form`, or null if one of its inputs is not constant.
  const void* Formed(const sdk::Node& node) const {
    const auto found = formed_.find(&node);
    return found != formed_.end() ? found->second.get() : nullptr;
  }

  // What a node keeps for all shapes. The first plan that asks makes it.
  template <class Make>
  auto StateOf(const sdk::Node& node, const Make& make) const {
    using State = decltype(make());
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& state = states_[&node];
    if (!state) state = std::make_shared<State>(make());
    return std::static_pointer_cast<State>(state);
  }

 private:
  class Loader;

  mutable std::mutex mutex_;  // For loading, and for the states.
  mutable std::map<const sdk::Node*, std::shared_ptr<void>> states_;
  std::map<const sdk::Node*, sdk::Blob> formed_;
  std::map<std::pair<const tenon_weight*, std::string>, sdk::Blob> packed_;
  sdk::PinnedWeights pinned_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_CONSTANTS_H_
