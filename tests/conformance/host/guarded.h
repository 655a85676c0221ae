// Memory that tells when a plugin misuses it.
#ifndef TENON_TESTS_CONFORMANCE_HOST_GUARDED_H_
#define TENON_TESTS_CONFORMANCE_HOST_GUARDED_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>

#include "tenon/abi/base.h"

namespace tenon::conform {

// Which of the ABI's rules the host enforces. It tolerates a breach of the others, so that a fault
// fails the check that is named after it.
struct Rules {
  static Rules All() {
    return {.bounds = true, .read_only = true, .lifetimes = true, .handles = true, .poison = 0xFF};
  }

  bool bounds = false;     // Each buffer ends at a page that cannot be touched.
  bool read_only = false;  // Inputs and weights cannot be written.
  bool lifetimes = false;  // Whatever is lent disappears when the loan ends.
  bool handles = false;    // Each reference is released exactly once.
  uint8_t poison = 0;      // What fresh outputs and scratch hold.
  bool has_extensions = true;
  size_t growth = 0;  // The bytes that a newer host has added to each struct.
};

class Guarded {
 public:
  // `name` is such as "input 0", and `loan_end` such as "its run returned".
  Guarded(const Rules& rules, size_t size, size_t alignment, std::string_view name,
          const char* loan_end);
  // A read-only copy.
  Guarded(const Rules& rules, std::string_view bytes, size_t alignment, std::string_view name,
          const char* loan_end);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  // Checks that nothing was written beside it.
  ~Guarded();

  char* data() const;
  std::string_view view() const;
  void MakeReadOnly();

  struct Region;

 private:
  Rules rules_;
  Region* region_;
};

// Explains a bad access to guarded memory, and returns if the address lies in none.
void ConcludeIfGuarded(const void* address);

// The structs, arrays and strings of one loan.
class Arena {
 public:
  Arena(const Rules& rules, const char* name, const char* loan_end)
      : rules_(rules), name_(name), loan_end_(loan_end) {}

  // A struct as large as the host's age makes it, which remembers its owner.
  template <class Struct>
  Struct* Place(Struct value, void* owner = nullptr) {
    char* memory = Allocate(sizeof(owner) + sizeof(Struct) + rules_.growth);
    std::memcpy(memory, static_cast<const void*>(&owner), sizeof(owner));
    return Grown(memory + sizeof(owner), value);
  }
  template <class Owner>
  static Owner& OwnerOf(const void* placed) {
    return *static_cast<Owner* const*>(placed)[-1];
  }

  template <class Range, class Convert>
  tenon_array Structs(const Range& range, const Convert& convert) {
    const size_t stride = sizeof(convert(*range.begin())) + rules_.growth;
    char* const memory = Allocate(range.size() * stride);
    size_t count = 0;
    for (const auto& item : range) Grown(memory + stride * count++, convert(item));
    return {memory, count, stride};
  }

  template <class Range>
  auto Copy(const Range& range) {
    auto* copy =
        reinterpret_cast<Range::value_type*>(Allocate(range.size() * sizeof(*range.data())));
    std::copy(range.begin(), range.end(), copy);
    return copy;
  }
  const char* Text(const std::string& text) {
    return Copy(std::string_view(text.c_str(), text.size() + 1));
  }

 private:
  char* Allocate(size_t size);

  template <class Struct>
  Struct* Grown(char* memory, Struct value) const {
    value.size += rules_.growth;
    std::memset(memory + sizeof(Struct), 0xAB, rules_.growth);
    return new (memory) Struct(value);
  }

  Rules rules_;
  const char* name_;
  const char* loan_end_;
  std::deque<Guarded> blocks_;
  size_t used_ = 0;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_GUARDED_H_
