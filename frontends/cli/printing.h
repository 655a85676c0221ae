#ifndef TENON_FRONTENDS_CLI_PRINTING_H_
#define TENON_FRONTENDS_CLI_PRINTING_H_

#include <bit>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "tenon/api/tenon.hpp"

namespace tenon::cli {

using Json = nlohmann::ordered_json;

// Text from a model or a plugin, with control characters escaped so that it cannot steer a
// terminal.
std::string Printable(std::string_view text);

std::string TypeText(tenon_element_type type, std::span<const int64_t> shape);
std::string SizeText(uint64_t bytes);
// From a copy as Session::Explain gives it: such as "602 kB x batch".
std::string CopySizeText(const Json& copy);

// One line on what the cache did, from a session's statistics.
std::string CacheText(const Json& stats);

void PrintJson(const Json& json);

// Left-aligned columns. Cells are made printable.
void PrintTable(const std::vector<std::vector<std::string>>& rows);

// Words that a shell reads back as they are.
std::string CommandText(const std::vector<std::string>& words);

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) : bits(std::bit_cast<uint32_t>(value) >> 16) {}
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
  explicit operator double() const { return static_cast<float>(*this); }

  uint16_t bits;
};

// Calls `visit(T{})` with the C++ type of real numbers of this type. False if there is none.
template <class Visitor>
bool VisitElements(tenon_element_type type, const Visitor& visit) {
  if (type == TENON_FLOAT16) return visit(_Float16{}), true;
  if (type == TENON_BFLOAT16) return visit(BFloat16{}), true;
  if (type == TENON_BOOL) return visit(uint8_t{}), true;
  return [&]<class... T>(T...) {
    return ((type == ElementTypeOf<T>() && (visit(T{}), true)) || ...);
  }(float{}, double{}, int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
         uint64_t{});
}

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_PRINTING_H_
