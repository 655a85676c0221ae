#include "core/runtime/run_tensors.h"

namespace tenon::core {

void RunTensors::Send(size_t slot, const Device* device) {
  const Tensor& original = originals_[slot];
  if (Device::AreSame(original.device, device) || copies_.contains({slot, device})) return;
  copies_.try_emplace({slot, device}, allocators_,
                      device != nullptr ? Read(slot, nullptr) : original, device);
}

const Tensor& RunTensors::Read(size_t slot, const Device* device) {
  if (Device::AreSame(originals_[slot].device, device)) return originals_[slot];
  if (device == nullptr) Send(slot, nullptr);
  const auto copy = copies_.find({slot, device});
  return copy != copies_.end() ? copy->second.Get() : Read(slot, nullptr);
}

void RunTensors::Free(size_t slot) {
  copies_.erase(copies_.lower_bound({slot, nullptr}), copies_.lower_bound({slot + 1, nullptr}));
  originals_[slot] = {};
}

}  // namespace tenon::core
