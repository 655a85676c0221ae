#include "core/store/entry.h"

#include <cstring>

#include "tenon/sdk/text.h"
#include "xxhash.h"

namespace tenon::core {
namespace {

constexpr std::array<char, 8> kMagic{'T', 'E', 'N', 'O', 'N', 'v', '1', '\n'};

struct Footer {
  uint64_t payload_size;
  uint64_t key_size;
  Hash checksum;
  std::array<char, 8> magic;
};

Hash ChecksumOf(std::string_view key, std::string_view payload) {
  return HashOf(std::string(BytesOf(HashOf(payload))).append(key));
}

}  // namespace

Hash HashOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

std::string HexOf(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

Path EntryKey::PathIn(const Path& root) const {
  // Joined as text, because each step on a Path parses it again.
  return sdk::StrCat((root / "").native(), kFormatFolder, "/", area, "/", HexOf(BytesOf(Name())),
                     kEntrySuffix);
}

std::optional<Entry> Entry::Parse(const Bytes& file) {
  Footer footer{};
  if (file.size() < sizeof(footer)) return std::nullopt;
  const size_t body = file.size() - sizeof(footer);
  std::memcpy(&footer, file.view.data() + body, sizeof(footer));
  if (footer.magic != kMagic || footer.payload_size > body ||
      footer.key_size != body - footer.payload_size) {
    return std::nullopt;
  }
  return Entry{file.Part(0, footer.payload_size),
               file.view.substr(footer.payload_size, footer.key_size), footer.checksum};
}

void Entry::Write(const File& file, std::string_view key, std::string_view payload) {
  const Footer footer{payload.size(), key.size(), ChecksumOf(key, payload), kMagic};
  file.Write(payload);
  file.Write(std::string(key).append(BytesOf(footer)));
}

uint64_t Entry::FileSize(std::string_view key, std::string_view payload) {
  return payload.size() + key.size() + sizeof(Footer);
}

bool Entry::MatchesChecksum() const { return ChecksumOf(key, payload.view) == checksum; }

}  // namespace tenon::core
