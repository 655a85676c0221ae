#include "plugins/vulkan/weights.h"

#include <algorithm>

#include "plugins/vulkan/kernel.h"
#include "plugins/vulkan/uploader.h"
#include "tenon/sdk/half.h"
#include "tenon/sdk/planning/strided_copy.h"

namespace tenon::vulkan {
namespace {

using Buffers = std::map<std::string, std::shared_ptr<const Buffer>>;

// Puts weights on the device, unless a session of this process has already. Any thread may use it.
class Loader {
 public:
  Loader(const sdk::Context& context, const Machine& machine)
      : context_(context),
        machine_(machine),
        gpu_lock_(machine.gpu->weight_mutex),
        uploader_(machine.gpu->device) {}

  const void* Plain(const sdk::Weight& weight) {
    return Load(weight, "", weight.byte_count(),
                [&] { return sdk::Blob(sdk::Blob(), weight.Borrow(context_)); });
  }

  ArrangedWeight Arranged(const sdk::Weight& weight, const Arrangement& arrangement) {
    const sdk::Layout& view = arrangement.view;
    const sdk::ElementType type =
        arrangement.may_be_half && machine_.cooperative ? TENON_FLOAT16 : TENON_FLOAT32;
    const auto pack = [&](const sdk::Context& building, void* packed) {
      std::vector<float> floats(type == TENON_FLOAT16 ? sdk::ElementCount(view.shape) : 0);
      sdk::StridedCopy(view, sdk::Layout::Dense(view.shape), sizeof(float))
          .Run(weight.Borrow(building, alignof(float)), floats.empty() ? packed : floats.data(),
               machine_.host.thread_pool());
      std::ranges::transform(floats, static_cast<uint16_t*>(packed), sdk::ToHalf<float>);
    };
    const std::string recipe = sdk::StrCat(sdk::TypeName(type), view.shape, " by ", view.strides);
    const size_t size = sdk::ByteCount(type, view.shape);
    return {type, Load(weight, recipe, size, [&] {
              return sdk::WeightCache(machine_.host)
                  .GetOrPack(context_, {&weight, 1}, recipe, size, pack);
            })};
  }

  // Only now may other sessions see them.
  Buffers Finish() {
    uploader_.Flush();
    auto& shared = machine_.gpu->weights;
    std::erase_if(shared, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [key, buffer] : buffers_) shared[key] = buffer;
    return std::move(buffers_);
  }

 private:
  const void* Load(const sdk::Weight& weight, const std::string& recipe, size_t size,
                   const std::function<sdk::Blob()>& read) {
    const tenon_digest digest = weight.Digest(context_);
    const std::string key = std::string(std::begin(digest.bytes), std::end(digest.bytes)) + recipe;
    std::unique_lock lock(mutex_);
    std::shared_ptr<const Buffer>& buffer = buffers_[key];
    if (!buffer) buffer = machine_.gpu->weights[key].lock();
    if (buffer) return buffer->data();
    buffer = std::make_shared<const Buffer>(machine_.gpu->device, TENON_DEVICE_OWN, size);
    lock.unlock();
    const sdk::Blob bytes = read();
    lock.lock();
    uploader_.Add(bytes.get(), size, *buffer);
    return buffer->data();
  }

  const sdk::Context& context_;
  const Machine& machine_;
  std::scoped_lock<std::mutex> gpu_lock_;
  std::mutex mutex_;
  Buffers buffers_;
  Uploader uploader_;
};

}  // namespace

Weights::Weights(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph) {
  Loader loader(context, machine);
  std::mutex mutex;
  const auto arrange = [&](const sdk::Node& node) -> uint32_t {
    const auto* kernel = KernelFamily::Find(node);
    if (kernel == nullptr || kernel->packer == nullptr) return 0;
    const sdk::Weight& weight = graph.values[node.inputs[1]].constant;
    if (!weight) return 0;
    const ArrangedWeight arranged =
        loader.Arranged(weight, kernel->packer(node, sdk::Layout::Dense(weight.shape())));
    const std::scoped_lock lock(mutex);
    arranged_[&node] = arranged;
    return 0b10;
  };
  plain_ = std::make_unique<sdk::PinnedWeights>(
      context, machine.host.thread_pool(), graph, arrange,
      [&](const sdk::Weight& weight) { return loader.Plain(weight); });
  buffers_ = loader.Finish();
}

const ArrangedWeight* Weights::Find(const sdk::Node& node) const {
  const auto found = arranged_.find(&node);
  return found != arranged_.end() ? &found->second : nullptr;
}

}  // namespace tenon::vulkan
