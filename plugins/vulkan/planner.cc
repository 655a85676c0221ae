#include "plugins/vulkan/planner.h"

#include "plugins/vulkan/kernel.h"

namespace tenon::vulkan {

void Planner::Add(Dispatch dispatch) {
  for (const Access& access : dispatch.accesses) unread_maps_.erase(access.ref.buffer);
  dispatches_.push_back(std::move(dispatch));
}

Tensor Planner::Arranged(const sdk::Node& node) {
  const Arrange arrange = KernelFamily::Find(node)->packer;
  if (const ArrangedWeight* weight = weights_.Find(node)) {
    const sdk::Shape shape =
        arrange(node, sdk::Layout::Dense(Info(node.inputs[1]).shape)).view.shape;
    return Fixed(weight->type, sdk::Layout::Dense(shape), weight->address);
  }
  const Tensor source = Input(node, 1);
  return Dense(source.With(arrange(node, source.layout).view));
}

void Planner::AddStep(std::function<void(const sdk::Frame&)> /*run*/) {
  sdk::Fail(TENON_UNSUPPORTED, "it has no shader for these types");
}

}  // namespace tenon::vulkan
