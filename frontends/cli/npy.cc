#include "frontends/cli/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <format>
#include <ranges>

#include "frontends/cli/files.h"

namespace tenon::cli {
namespace {

constexpr std::pair<std::string_view, tenon_element_type> kTypes[] = {
    {"b1", TENON_BOOL},      {"i1", TENON_INT8},        {"i2", TENON_INT16},
    {"i4", TENON_INT32},     {"i8", TENON_INT64},       {"u1", TENON_UINT8},
    {"u2", TENON_UINT16},    {"u4", TENON_UINT32},      {"u8", TENON_UINT64},
    {"f2", TENON_FLOAT16},   {"f4", TENON_FLOAT32},     {"f8", TENON_FLOAT64},
    {"c8", TENON_COMPLEX64}, {"c16", TENON_COMPLEX128},
};

// The text after `key` in the header's dictionary, from one of `openers` up to one of `closers`.
std::string_view Field(std::string_view header, std::string_view key, const char* openers,
                       const char* closers) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = header.find_first_of(openers, colon);
  const size_t end =
      start == std::string_view::npos ? start : header.find_first_of(closers, start + 1);
  if (end == std::string_view::npos) Reject(std::format("its .npy header has no {}", key));
  return header.substr(start + 1, end - start - 1);
}

std::vector<int64_t> ParseShape(std::string_view text) {
  std::vector<int64_t> shape;
  for (const auto part : std::views::split(text, ',')) {
    std::string digits(part.begin(), part.end());
    std::erase(digits, ' ');
    if (digits.empty()) continue;
    int64_t dim = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), dim);
    if (dim < 0) Reject(std::format("its .npy header has the shape ({})", text));
    shape.push_back(dim);
  }
  return shape;
}

void ToRowMajor(Array& array, size_t element_size) {
  std::vector<std::byte> result(array.bytes.size());
  for (size_t source = 0; source < result.size() / element_size; ++source) {
    size_t target = 0;
    size_t rest = source;
    for (const int64_t dim : array.shape) {
      target = target * dim + rest % dim;
      rest /= dim;
    }
    std::memcpy(&result[target * element_size], &array.bytes[source * element_size], element_size);
  }
  array.bytes = std::move(result);
}

}  // namespace

Array ParseNpy(std::string_view file) {
  constexpr size_t kVersionEnd = 8;
  const size_t length_size = file.size() > kNpyMagic.size() && file[kNpyMagic.size()] == 1 ? 2 : 4;
  const size_t header_start = kVersionEnd + length_size;
  uint32_t length = 0;
  if (file.size() >= header_start) std::memcpy(&length, &file[kVersionEnd], length_size);
  if (file.size() < header_start + length) Reject("its .npy header is cut short");
  const std::string_view header = file.substr(header_start, length);
  const std::string_view data = file.substr(header_start + length);

  const std::string_view code = Field(header, "descr", "'\"[", "'\"]");
  const auto* const known = std::ranges::find(kTypes, code.substr(code.empty() ? 0 : 1),
                                              [](auto entry) { return entry.first; });
  if (known == std::end(kTypes))
    Reject(std::format("it holds '{}' elements, expected plain numbers", code));
  Array array{known->second, ParseShape(Field(header, "shape", "(", ")"))};
  const size_t size = ByteCount(array.type, array.shape);
  if (data.size() < size)
    Reject(std::format("it has {} bytes of data, but its shape takes {}", data.size(), size));
  const auto bytes = std::as_bytes(std::span(data).first(size));
  array.bytes.assign(bytes.begin(), bytes.end());

  const size_t element_size = tenon_element_type_bits(array.type) / 8;
  if (code.front() == '>') {
    const size_t word = code[1] == 'c' ? element_size / 2 : element_size;
    for (size_t at = 0; at < size; at += word)
      std::ranges::reverse(std::span(array.bytes).subspan(at, word));
  }
  if (Field(header, "fortran_order", ":", ",}").find("True") != std::string_view::npos)
    ToRowMajor(array, element_size);
  return array;
}

void WriteNpy(const std::filesystem::path& path, const Output& tensor) {
  const auto* const known =
      std::ranges::find(kTypes, tensor.type(), [](auto entry) { return entry.second; });
  if (known == std::end(kTypes)) {
    Reject(std::format("cannot write '{}': .npy has no {}", path.string(),
                       tenon_element_type_name(tensor.type())));
  }
  std::string header =
      std::format("{{'descr': '<{}', 'fortran_order': False, 'shape': (", known->first);
  for (const int64_t dim : tensor.shape()) header += std::format("{}, ", dim);
  header += ")}";
  // The data starts at a multiple of 64, after ten bytes of preamble and a newline.
  header.append(-(header.size() + 11) % 64, ' ').push_back('\n');

  const std::string preamble{1, 0, static_cast<char>(header.size() % 256),
                             static_cast<char>(header.size() / 256)};
  WriteFile(path, {kNpyMagic,
                   preamble,
                   header,
                   {static_cast<const char*>(tensor.data()), tensor.byte_count()}});
}

}  // namespace tenon::cli
