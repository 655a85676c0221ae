#ifndef TENON_PLUGINS_CPU_CONSTANTS_H_
#define TENON_PLUGINS_CPU_CONSTANTS_H_

#include <map>
#include <string>
#include <utility>

#include "plugins/cpu/plan.h"
#include "tenon/sdk/weight_cache.h"

namespace tenon::cpu {

// The weights of one subgraph in the forms that its kernels read: packed, or else pinned as they
// are.
class Constants {
 public:
  Constants(const sdk::Context& context, const Machine& machine, const sdk::WeightCache& cache,
            const sdk::Graph& graph);

  const void* Pinned(const sdk::Weight& weight) const { return pinned_.at(weight.abi()).second; }

  // Null if the weight is not kept in this form.
  const void* Packed(const sdk::Weight& weight, const std::string& recipe) const {
    const auto found = packed_.find({weight.abi(), recipe});
    return found != packed_.end() ? found->second.get() : nullptr;
  }

 private:
  class Loader;

  std::map<const tenon_weight*, std::pair<sdk::Weight, const void*>> pinned_;
  std::map<std::pair<const tenon_weight*, std::string>, sdk::Blob> packed_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_CONSTANTS_H_
