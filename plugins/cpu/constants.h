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

 private:
  class Loader;

  std::mutex mutex_;  // For loading.
  std::map<std::pair<const tenon_weight*, std::string>, sdk::Blob> packed_;
  sdk::PinnedWeights pinned_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_CONSTANTS_H_
