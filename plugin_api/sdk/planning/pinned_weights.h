#ifndef TENON_SDK_PLANNING_PINNED_WEIGHTS_H_
#define TENON_SDK_PLANNING_PINNED_WEIGHTS_H_

#include <functional>
#include <map>

#include "tenon/sdk/graph.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::sdk {

// The weights of a graph that kernels read as they are.
class PinnedWeights {
 public:
  // Calls `pack` for each node, on several threads. It returns a mask of the inputs that the
  // provider keeps in a form of its own, and the others are pinned, or given to `place` if
  // there is one, which says where kernels are to read them.
  PinnedWeights(const Context& context, const ThreadPool& pool, const Graph& graph,
                const std::function<uint32_t(const Node&)>& pack,
                const std::function<const void*(const Weight&)>& place = {});

  const void* Find(const Weight& weight) const { return bytes_.at(weight.abi()); }

 private:
  std::map<const tenon_weight*, const void*> bytes_;  // The graph holds the references.
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_PINNED_WEIGHTS_H_
