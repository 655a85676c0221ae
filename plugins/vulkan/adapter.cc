#include "plugins/vulkan/adapter.h"

#include <algorithm>
#include <tuple>

#include "plugins/vulkan/features.h"
#include "tenon/sdk/error.h"

namespace tenon::vulkan {
namespace {

constexpr uint32_t kSharedBytes = 32 << 10;

// Vulkan's way to list things: one call for their number, and one for them. A failure lists none.
template <class Item, class List, class... Arguments>
std::vector<Item> ListOf(const Item& blank, List list, Arguments... arguments) {
  uint32_t count = 0;
  list(arguments..., &count, nullptr);
  std::vector<Item> items(count, blank);
  if (count != 0) list(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

std::optional<CooperativeShape> FindCooperativeShape(const Api& api, const Adapter& adapter) {
  const auto extensions = ListOf(VkExtensionProperties{}, api.EnumerateDeviceExtensionProperties,
                                 adapter.handle, nullptr);
  for (const std::string_view name : kCooperativeExtensions) {
    if (std::ranges::count(extensions, name, &VkExtensionProperties::extensionName) == 0)
      return std::nullopt;
  }
  Features features;
  api.GetPhysicalDeviceFeatures2(adapter.handle, features.Chain(/*with_cooperative=*/true));
  if (!std::ranges::all_of(features.ForCooperative(),
                           [](const VkBool32* flag) { return *flag != 0; }))
    return std::nullopt;
  if (adapter.subgroup_size < 8 || adapter.subgroup_size > 64) return std::nullopt;

  // The largest that leaves each subgroup a part of a 64 x 64 tile.
  const int limit = adapter.subgroup_size >= 32 ? 32 : 16;
  std::optional<CooperativeShape> best;
  for (const auto& offer : ListOf(
           VkCooperativeMatrixPropertiesKHR{
               .sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR,
               .scope = VK_SCOPE_SUBGROUP_KHR},
           api.GetPhysicalDeviceCooperativeMatrixPropertiesKHR, adapter.handle)) {
    const CooperativeShape shape{static_cast<int>(offer.MSize), static_cast<int>(offer.NSize),
                                 static_cast<int>(offer.KSize)};
    const auto fits = [&](int size) { return size >= 8 && limit % size == 0; };
    const auto volume = [](const CooperativeShape& each) {
      return each.rows * each.columns * each.depth;
    };
    if (offer.AType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
        offer.BType == VK_COMPONENT_TYPE_FLOAT16_KHR &&
        offer.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
        offer.ResultType == VK_COMPONENT_TYPE_FLOAT32_KHR && offer.scope == VK_SCOPE_SUBGROUP_KHR &&
        offer.saturatingAccumulation == 0 && fits(shape.rows) && fits(shape.columns) &&
        fits(shape.depth) && (!best || volume(shape) > volume(*best))) {
      best = shape;
    }
  }
  return best;
}

Adapter Describe(const Api& api, VkPhysicalDevice handle) {
  Adapter adapter{handle};
  api.GetPhysicalDeviceProperties(handle, &adapter.properties);
  if (adapter.properties.apiVersion < kApiVersion) {
    adapter.lack = "Vulkan 1.2";
    return adapter;
  }
  VkPhysicalDeviceVulkan11Properties limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  api.GetPhysicalDeviceProperties2(handle, &properties);
  adapter.max_allocation = limits.maxMemoryAllocationSize;
  adapter.subgroup_size = static_cast<int>(limits.subgroupSize);

  const auto families =
      ListOf(VkQueueFamilyProperties{}, api.GetPhysicalDeviceQueueFamilyProperties, handle);
  const auto family = std::ranges::find_if(
      families, [](const auto& each) { return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; });
  adapter.queue_family = family - families.begin();
  adapter.has_timestamps = family != families.end() && family->timestampValidBits != 0;

  std::vector<const char*> lacking;
  if (family == families.end()) lacking.push_back("a compute queue");
  if ((limits.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) == 0)
    lacking.push_back("subgroup arithmetic");
  if (adapter.properties.limits.maxComputeSharedMemorySize < kSharedBytes)
    lacking.push_back("32 KiB of shared memory");
  Features features;
  api.GetPhysicalDeviceFeatures2(handle, features.Chain(/*with_cooperative=*/false));
  for (const auto& [name, flag] : features.Required()) {
    if (*flag == 0) lacking.push_back(name);
  }
  adapter.lack = sdk::Join(lacking);
  adapter.cooperative = FindCooperativeShape(api, adapter);
  return adapter;
}

}  // namespace

std::vector<Adapter> ListAdapters(const Api& api) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle :
       ListOf(VkPhysicalDevice{}, api.EnumeratePhysicalDevices, api.instance.get())) {
    adapters.push_back(Describe(api, handle));
  }
  if (adapters.empty()) sdk::Fail(TENON_NOT_FOUND, "there is no Vulkan device");
  std::ranges::stable_sort(adapters, {}, [](const Adapter& adapter) {
    const VkPhysicalDeviceType type = adapter.properties.deviceType;
    return std::tuple(!adapter.lack.empty(), type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                      type == VK_PHYSICAL_DEVICE_TYPE_CPU);
  });
  return adapters;
}

size_t ChooseAdapter(const std::vector<Adapter>& adapters, std::string_view choice) {
  const bool is_index =
      choice.size() <= 2 && choice.find_first_not_of("0123456789") == std::string_view::npos;
  std::vector<std::string> names;
  for (size_t index = 0; index < adapters.size(); ++index) {
    const std::string_view name = adapters[index].properties.deviceName;
    if (choice == "best" || (is_index ? choice == std::to_string(index)
                                      : name.find(choice) != std::string_view::npos)) {
      if (!adapters[index].lack.empty())
        sdk::Fail(TENON_UNSUPPORTED, "the device '", name, "' lacks ", adapters[index].lack);
      return index;
    }
    names.push_back(sdk::StrCat(index, ": ", name));
  }
  sdk::Fail(TENON_NOT_FOUND, "vulkan.device is '", choice, "', but the devices are ",
            sdk::Join(names, "; "));
}

std::string TextOf(const Adapter& adapter) {
  const char* const name = adapter.properties.deviceName;
  if (!adapter.lack.empty()) return sdk::StrCat(name, ", which lacks ", adapter.lack);
  return sdk::StrCat(name, adapter.cooperative ? ", with cooperative matrices" : "");
}

}  // namespace tenon::vulkan
