#include "plugins/cpu/constants.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

// Prepares the weights of one node at a time, on any number of threads.
class Constants::Loader {
 public:
  Loader(const sdk::Context& context, const Machine& machine, const sdk::WeightCache& cache,
         const sdk::Graph& graph, Constants& result)
      : context_(context), machine_(machine), cache_(cache), graph_(graph), result_(result) {}

  void Load(const sdk::Node& node) {
    const Kernel& kernel = *FindKernel(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == sdk::kNoValue) continue;
      const sdk::Weight& weight = graph_.values[node.inputs[i]].constant;
      if (!weight) continue;
      if (kernel.pack == nullptr || i != kPackedInput) {
        Pin(weight);
      } else if (!TryTransform(kernel, node, weight)) {
        Pack(kernel, node, weight);
      }
    }
    for (const sdk::Attribute& attribute : node.attributes) {
      const auto* weights = std::get_if<std::vector<sdk::Weight>>(&attribute.values);
      if (weights == nullptr) continue;
      for (const sdk::Weight& weight : *weights) Pin(weight);
    }
  }

 private:
  void Pin(const sdk::Weight& weight) {
    const void* bytes = weight.Pin(context_);
    const std::scoped_lock lock(mutex_);
    result_.pinned_[weight.abi()] = {weight, bytes};
  }

  void Pack(const Kernel& kernel, const sdk::Node& node, const sdk::Weight& weight) {
    const Packing packing = kernel.pack(machine_.simd, node, sdk::Layout::Dense(weight.shape()));
    const auto run = [&](const float* source, float* packed) {
      packing.Run(source, packed, machine_.pool);
    };
    Keep(weight, packing.recipe(), Derive(weight, packing.recipe(), packing.element_count(), run));
  }

  bool TryTransform(const Kernel& kernel, const sdk::Node& node, const sdk::Weight& weight) {
    if (kernel.transform == nullptr || !machine_.optimizes) return false;
    const std::optional<WeightTransform> transform = kernel.transform(machine_.simd, graph_, node);
    if (!transform) return false;
    // The verdict is stored after the result, so that a warm start need not read the weights.
    const int64_t count = transform->element_count;
    sdk::Blob blob =
        Derive(weight, transform->recipe, count + 1, [&](const float* source, float* result) {
          result[count] = transform->run(source, result, machine_.pool) ? 1 : 0;
        });
    if (static_cast<const float*>(blob.get())[count] == 0) return false;
    Keep(weight, transform->recipe, std::move(blob));
    return true;
  }

  template <class Make>
  sdk::Blob Derive(const sdk::Weight& weight, const std::string& recipe, int64_t count,
                   const Make& make) {
    sdk::Require(weight.type() == TENON_FLOAT32, "the weights are ", sdk::TypeName(weight.type()),
                 ", not float32");
    {
      const std::scoped_lock lock(mutex_);
      const auto known = result_.packed_.find({weight.abi(), recipe});
      if (known != result_.packed_.end()) return known->second;
    }
    return cache_.GetOrPack(
        context_, {&weight, 1}, recipe, count * sizeof(float),
        [&](const sdk::Context& building, void* result) {
          make(static_cast<const float*>(weight.Borrow(building, alignof(float))),
               static_cast<float*>(result));
        });
  }

  void Keep(const sdk::Weight& weight, const std::string& recipe, sdk::Blob blob) {
    const std::scoped_lock lock(mutex_);
    result_.packed_.emplace(std::pair{weight.abi(), recipe}, std::move(blob));
  }

  const sdk::Context& context_;
  const Machine& machine_;
  const sdk::WeightCache& cache_;
  const sdk::Graph& graph_;
  Constants& result_;
  std::mutex mutex_;
};

Constants::Constants(const sdk::Context& context, const Machine& machine,
                     const sdk::WeightCache& cache, const sdk::Graph& graph) {
  // A few at once, so that one weight's writing overlaps another's packing. Each holds a weight's
  // worth of memory meanwhile, and further threads help within them.
  constexpr size_t kMaxAtOnce = 4;
  Loader loader(context, machine, cache, graph, *this);
  const size_t count = graph.nodes.size();
  std::atomic<size_t> next = 0;
  machine.pool.For(static_cast<int64_t>(std::min(kMaxAtOnce, count)),
                   [&](int64_t /*lane*/, int64_t /*thread*/) {
                     for (size_t id = next++; id < count; id = next++) {
                       context.ThrowIfCancelled();
                       context.Progress("packing weights", id, count);
                       sdk::AtNode(graph.nodes[id], [&] { loader.Load(graph.nodes[id]); });
                     }
                   });
}

}  // namespace tenon::cpu
