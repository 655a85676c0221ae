#ifndef TENON_PLUGINS_VULKAN_SHADER_H_
#define TENON_PLUGINS_VULKAN_SHADER_H_

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

// C++'s reading of the .inc files in shaders/.
#define CONSTANT inline constexpr int
#define VARIANT(name) struct name {
#define SPECIAL(id, name) int name
#define END_VARIANT }

namespace tenon::vulkan {

using Address = uint64_t;

#include "plugins/vulkan/shaders/common.inc"

// A file in shaders/, as SPIR-V that the build has embedded.
struct Shader {
  const char* name;
  std::span<const uint32_t> code;
  bool needs_full_subgroups = false;
};

// What a pipeline is made from.
struct Specialization {
  template <class Variant>
  static Specialization Of(const Shader& shader, const Variant& variant) {
    const auto values = std::bit_cast<std::array<int, sizeof(Variant) / sizeof(int)>>(variant);
    return {&shader, {values.begin(), values.end()}};
  }
  auto operator<=>(const Specialization&) const = default;

  const Shader* shader;
  std::vector<int> constants;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_SHADER_H_
