// The elements of string tensors, and the bytes of string weights.

#ifndef TENON_PLUGIN_API_SDK_STRINGS_H_
#define TENON_PLUGIN_API_SDK_STRINGS_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/abi/base.h"

namespace tenon::sdk {

inline std::string_view ViewOf(const tenon_string& text) { return {text.data, text.length}; }

template <class Strings>
std::string PackStrings(const Strings& strings) {
  std::string ends;
  std::string characters;
  for (const auto& text : strings) {
    const uint64_t end = characters.append(text).size();
    ends.append(reinterpret_cast<const char*>(&end), sizeof(end));
  }
  return ends + characters;
}

// They point into `bytes`.
inline std::vector<tenon_string> UnpackStrings(const void* bytes, size_t count) {
  const auto* const ends = static_cast<const char*>(bytes);
  std::vector<tenon_string> strings(count);
  uint64_t end = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t begin = end;
    std::memcpy(&end, ends + i * sizeof(end), sizeof(end));
    strings[i] = {ends + count * sizeof(end) + begin, end - begin};
  }
  return strings;
}

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_STRINGS_H_
