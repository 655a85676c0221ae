#include "frontends/cli/printing.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <iostream>

namespace tenon::cli {

std::string Printable(std::string_view text) {
  std::string result;
  unsigned char previous = 0;
  for (const unsigned char c : text) {
    // UTF-8 spells the second block of control characters with 0xC2 and then one of these.
    const bool is_high_control = previous == 0xC2 && c >= 0x80 && c < 0xA0;
    if (is_high_control) result.pop_back();
    result += c < ' ' || c == 0x7F || is_high_control ? std::format("\\x{:02x}", c)
                                                      : std::string(1, static_cast<char>(c));
    previous = c;
  }
  return result;
}

std::string TypeText(tenon_element_type type, std::span<const int64_t> shape) {
  std::string dims;
  for (const int64_t dim : shape) dims += std::format("{}{}", dims.empty() ? "" : ", ", dim);
  return std::format("{}[{}]", tenon_element_type_name(type), dims);
}

std::string SizeText(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return std::format("{:.2f} GB", size / 1e9);
  if (size >= 1e6) return std::format("{:.1f} MB", size / 1e6);
  return size >= 1e3 ? std::format("{:.1f} kB", size / 1e3) : std::format("{} B", bytes);
}

std::string CopySizeText(const Json& copy) {
  std::string text = SizeText(copy["bytes"]);
  for (const Json& size : copy["per"]) text += " x " + size.get<std::string>();
  return text;
}

std::string CacheText(const Json& stats) {
  std::string reasons;
  for (const auto& [reason, count] : stats["miss_reasons"].items()) {
    reasons += std::format("{}{} {}", reasons.empty() ? " (" : ", ", count.get<uint64_t>(), reason);
  }
  return std::format("{} hits, {} misses{}{}; {} packed, {} mapped, {} private",
                     stats["cache_hits"].get<uint64_t>(), stats["cache_misses"].get<uint64_t>(),
                     reasons, reasons.empty() ? "" : ")", SizeText(stats["packed_bytes"]),
                     SizeText(stats["mapped_bytes"]), SizeText(stats["private_weight_bytes"]));
}

std::string CommandText(const std::vector<std::string>& words) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=,./:@%").find(c) != std::string_view::npos;
  };
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, is_plain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
    text += '\'';
  }
  return text;
}

void PrintJson(const Json& json) {
  std::cout << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

void PrintTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    // One overlong name must not push every row aside.
    constexpr size_t kMaxWidth = 60;
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::clamp(Printable(row[i]).size(), widths[i], kMaxWidth);
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += std::format("{:{}}  ", Printable(row[i]), widths[i]);
    std::cout << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace tenon::cli
