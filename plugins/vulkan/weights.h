#ifndef TENON_PLUGINS_VULKAN_WEIGHTS_H_
#define TENON_PLUGINS_VULKAN_WEIGHTS_H_

#include "plugins/vulkan/machine.h"
#include "tenon/sdk/layout.h"
#include "tenon/sdk/planning/pinned_weights.h"

namespace tenon::vulkan {

// How a kernel wants its node's second input.
struct Arrangement {
  sdk::Layout view;  // The shader reads its elements in row-major order.
  bool may_be_half;
};

// A weight as its kernel arranges it, dense.
struct ArrangedWeight {
  sdk::ElementType type;
  const void* address;
};

// The weights of one stage, on the device. Their addresses stand in the place of pointers.
class Weights {
 public:
  Weights(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph);

  const sdk::PinnedWeights& plain() const { return *plain_; }
  // Null if the node's second input is not constant.
  const ArrangedWeight* Find(const sdk::Node& node) const;

 private:
  std::map<std::string, std::shared_ptr<const Buffer>> buffers_;
  std::map<const sdk::Node*, ArrangedWeight> arranged_;
  std::unique_ptr<sdk::PinnedWeights> plain_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_WEIGHTS_H_
