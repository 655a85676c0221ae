// One file of the store: the payload, then the full key, then a footer with a checksum of both.

#ifndef TENON_CORE_STORE_ENTRY_H_
#define TENON_CORE_STORE_ENTRY_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/file.h"

namespace tenon::core {

// Each format has a folder of its own, so releases can share a store.
inline constexpr std::string_view kFormatPrefix = "store-v";
inline constexpr std::string_view kFormatFolder = "store-v1";
inline constexpr std::string_view kOwnFolders = "plugin-data";
inline constexpr std::string_view kEntrySuffix = ".blob";
inline constexpr std::string_view kPartialSuffix = ".partial";

using Hash = std::array<uint64_t, 2>;

// XXH3: fast, and only against accidents.
Hash HashOf(std::string_view bytes);

std::string HexOf(std::string_view bytes);

struct EntryKey {
  std::string area;
  std::string text;  // Never empty. The file holds all of it, so names need not be unique.

  // Names the file.
  Hash Name() const { return HashOf(area + '/' + text); }
  Path PathIn(const Path& root) const;
};

struct Entry {
  // Nothing if the file is not laid out as an entry. It reads no payload.
  static std::optional<Entry> Parse(const Bytes& file);

  static void Write(const File& file, std::string_view key, std::string_view payload);
  static uint64_t FileSize(std::string_view key, std::string_view payload);

  bool MatchesChecksum() const;

  Bytes payload;
  std::string_view key;
  Hash checksum;
};

}  // namespace tenon::core

#endif  // TENON_CORE_STORE_ENTRY_H_
