// Putting messages together. The SDK builds with GCC 12, which has no std::format.

#ifndef TENON_SDK_TEXT_H_
#define TENON_SDK_TEXT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace tenon::sdk {

inline void Append(std::string& text, std::string_view part) { text += part; }

template <class Number>
  requires std::is_arithmetic_v<Number>
void Append(std::string& text, Number number) {
  text += std::to_string(number);
}

// Shapes and axes read as [1, 3, 224].
void Append(std::string& text, std::span<const int64_t> numbers);

template <class... Parts>
std::string StrCat(const Parts&... parts) {
  std::string text;
  (Append(text, parts), ...);
  return text;
}

template <class Range>
std::string Join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  std::string_view before;
  for (const auto& part : parts) {
    text += before;
    Append(text, part);
    before = separator;
  }
  return text;
}

inline void Append(std::string& text, std::span<const int64_t> numbers) {
  text += '[' + Join(numbers) + ']';
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_TEXT_H_
