#ifndef TENON_PLUGINS_VULKAN_UPLOADER_H_
#define TENON_PLUGINS_VULKAN_UPLOADER_H_

#include "plugins/vulkan/commands.h"

namespace tenon::vulkan {

// Fills many buffers through one small staging buffer, in few submits.
class Uploader {
 public:
  explicit Uploader(Device& device) : device_(device) {}

  // The bytes are read now, and have arrived after the next Flush.
  void Add(const void* bytes, size_t size, const Buffer& target);
  void Flush();

 private:
  Device& device_;
  std::unique_ptr<Buffer> staging_;
  std::unique_ptr<Commands> commands_;
  size_t used_ = 0;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_UPLOADER_H_
