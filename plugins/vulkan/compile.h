#ifndef TENON_PLUGINS_VULKAN_COMPILE_H_
#define TENON_PLUGINS_VULKAN_COMPILE_H_

#include "plugins/vulkan/machine.h"

namespace tenon::vulkan {

// Uploads the weights, and makes the pipelines that a run is likely to need.
std::unique_ptr<sdk::Executable> CompileFor(const sdk::Context& context, const Machine& machine,
                                            sdk::Graph graph);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_COMPILE_H_
