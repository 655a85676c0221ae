#include "plugins/vulkan/pipelines.h"

namespace tenon::vulkan {

Pipelines::Pipelines(const Device& device) : device_(device) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Launch)};
  layout_ = device.Create(device.api().CreatePipelineLayout, device.api().DestroyPipelineLayout,
                          {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                           .pushConstantRangeCount = 1,
                           .pPushConstantRanges = &pushed});
}

Pipelines::Entry& Pipelines::EntryOf(const Specialization& wanted) {
  const std::scoped_lock lock(mutex_);
  return entries_[wanted];
}

Owned<VkPipelineCache> Pipelines::NewCache(std::string_view contents) const {
  return device_.Create(device_.api().CreatePipelineCache, device_.api().DestroyPipelineCache,
                        {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                         .initialDataSize = contents.size(),
                         .pInitialData = contents.data()});
}

Owned<VkPipeline> Pipelines::Create(const Specialization& wanted, VkPipelineCache cache) const {
  const Api& api = device_.api();
  const Shader& shader = *wanted.shader;
  const auto module = device_.Create(api.CreateShaderModule, api.DestroyShaderModule,
                                     {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = shader.code.size_bytes(),
                                      .pCode = shader.code.data()});
  std::vector<VkSpecializationMapEntry> places(wanted.constants.size());
  for (uint32_t id = 0; id < places.size(); ++id)
    places[id] = {id, id * uint32_t{sizeof(int)}, sizeof(int)};
  const VkSpecializationInfo constants{static_cast<uint32_t>(places.size()), places.data(),
                                       places.size() * sizeof(int), wanted.constants.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout()};
  if (shader.needs_full_subgroups)
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkPipeline pipeline = nullptr;
  Check(api.CreateComputePipelines(device_.handle(), cache, 1, &info, nullptr, &pipeline),
        "create a pipeline");
  return {pipeline, [this](VkPipeline owned) {
            device_.api().DestroyPipeline(device_.handle(), owned, nullptr);
          }};
}

void Pipelines::Prepare(const sdk::Context& context, const sdk::WeightCache& store,
                        const Specialization& wanted) {
  Entry& entry = EntryOf(wanted);
  const std::scoped_lock lock(entry.mutex);
  if (entry.pipeline) return;
  const VkPhysicalDeviceProperties& device = device_.adapter().properties;
  const std::string recipe = sdk::StrCat(
      "pipeline ", wanted.shader->name, " (", sdk::Join(wanted.constants), ") on ", device.vendorID,
      ":", device.deviceID, " with driver ", device.driverVersion, " (",
      sdk::Join(
          std::vector<int>(device.pipelineCacheUUID, device.pipelineCacheUUID + VK_UUID_SIZE)),
      ")");
  const auto stored = store.GetOrMake(context, recipe, [&](const sdk::Context& /*building*/) {
    const Owned<VkPipelineCache> cache = NewCache({});
    entry.pipeline = Create(wanted, cache.get());
    size_t size = 0;
    Check(device_.api().GetPipelineCacheData(device_.handle(), cache.get(), &size, nullptr),
          "read its cache");
    std::string contents(size, '\0');
    Check(device_.api().GetPipelineCacheData(device_.handle(), cache.get(), &size, contents.data()),
          "read its cache");
    return sdk::WeightCache::Owning(std::move(contents));
  });
  if (!entry.pipeline) entry.pipeline = Create(wanted, NewCache(stored.bytes).get());
}

VkPipeline Pipelines::Get(const Specialization& wanted) {
  Entry& entry = EntryOf(wanted);
  const std::scoped_lock lock(entry.mutex);
  if (!entry.pipeline) entry.pipeline = Create(wanted, nullptr);
  return entry.pipeline.get();
}

}  // namespace tenon::vulkan
