#ifndef TENON_FRONTENDS_CLI_ARRAY_H_
#define TENON_FRONTENDS_CLI_ARRAY_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tenon/api/tenon.hpp"

namespace tenon::cli {

// A dense tensor that the command line owns.
struct Array {
  tenon_element_type type = TENON_UNDEFINED;
  std::vector<int64_t> shape;
  std::vector<std::byte> bytes;
  std::shared_ptr<const Output> characters;  // What strings point to.
};

[[noreturn]] inline void Reject(const std::string& message) {
  throw Error(TENON_INVALID_ARGUMENT, message);
}

// Throws for a shape that no memory could hold.
inline size_t ByteCount(tenon_element_type type, std::span<const int64_t> shape) {
  size_t bits = tenon_element_type_bits(type);
  for (const int64_t dim : shape) {
    if (__builtin_mul_overflow(bits, dim, &bits) || bits >> 56 != 0) Reject("a shape is too large");
  }
  return (bits + 7) / 8;
}

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_ARRAY_H_
