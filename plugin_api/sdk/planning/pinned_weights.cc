#include "tenon/sdk/planning/pinned_weights.h"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace tenon::sdk {

PinnedWeights::PinnedWeights(const Context& context, const ThreadPool& pool, const Graph& graph,
                             const std::function<uint32_t(const Node&)>& pack,
                             const std::function<const void*(const Weight&)>& place) {
  std::mutex mutex;
  const auto pin = [&](const Weight& weight) {
    if (!weight) return;
    const void* bytes = place ? place(weight) : weight.Pin(context);
    const std::scoped_lock lock(mutex);
    bytes_[weight.abi()] = bytes;
  };
  const auto load = [&](const Node& node) {
    const uint32_t packed = pack(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const bool is_packed = i < 32 && ((packed >> i) & 1) != 0;
      if (node.inputs[i] != kNoValue && !is_packed) pin(graph.values[node.inputs[i]].constant);
    }
    for (const Attribute& attribute : node.attributes) {
      if (const auto* weights = std::get_if<std::vector<Weight>>(&attribute.values))
        std::for_each(weights->begin(), weights->end(), pin);
    }
  };

  // A few at once, so that one weight's writing overlaps another's packing. Each holds a weight's
  // worth of memory meanwhile, and further threads help within them.
  constexpr size_t kMaxAtOnce = 4;
  const size_t count = graph.nodes.size();
  std::atomic<size_t> next = 0;
  pool.For(static_cast<int64_t>(std::min(kMaxAtOnce, count)),
           [&](int64_t /*lane*/, int64_t /*thread*/) {
             for (size_t id = next++; id < count; id = next++) {
               context.ThrowIfCancelled();
               context.Progress("packing weights", id, count);
               AtNode(graph.nodes[id], [&] { load(graph.nodes[id]); });
             }
           });
}

}  // namespace tenon::sdk
