#ifndef TENON_PLUGINS_VULKAN_PIPELINES_H_
#define TENON_PLUGINS_VULKAN_PIPELINES_H_

#include <map>

#include "plugins/vulkan/device.h"
#include "plugins/vulkan/shader.h"
#include "tenon/sdk/weight_cache.h"

namespace tenon::vulkan {

// A device's pipelines, each made once. Any thread may use it.
class Pipelines {
 public:
  explicit Pipelines(const Device& device);

  // Shaders reach all memory by address, so there are no descriptors, and no limit on their range.
  VkPipelineLayout layout() const { return layout_.get(); }

  // During compile: makes the pipeline, through the driver's cache in the host's store.
  void Prepare(const sdk::Context& context, const sdk::WeightCache& store,
               const Specialization& wanted);
  VkPipeline Get(const Specialization& wanted);

 private:
  struct Entry {
    std::mutex mutex;
    Owned<VkPipeline> pipeline;
  };

  Entry& EntryOf(const Specialization& wanted);
  Owned<VkPipelineCache> NewCache(std::string_view contents) const;
  Owned<VkPipeline> Create(const Specialization& wanted, VkPipelineCache cache) const;

  const Device& device_;
  Owned<VkPipelineLayout> layout_;
  std::mutex mutex_;
  std::map<Specialization, Entry> entries_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_PIPELINES_H_
