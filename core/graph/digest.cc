#include "core/graph/digest.h"

// The older interface has no start-up cost; the first digest through EVP takes milliseconds.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

namespace tenon::core {

tenon_digest Sha256(std::string_view bytes) {
  tenon_digest digest{};
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  SHA256_Final(digest.bytes, &state);
  return digest;
}

std::vector<tenon_digest> ChunkedDigests(std::span<const std::string_view> contents,
                                         const sdk::ThreadPool& pool) {
  constexpr size_t kChunkSize = size_t{256} << 10;
  std::vector<std::string_view> chunks;
  std::vector<size_t> ends;
  for (const std::string_view content : contents) {
    for (size_t at = 0; at < content.size(); at += kChunkSize) {
      chunks.push_back(content.substr(at, kChunkSize));
    }
    ends.push_back(chunks.size());
  }
  std::vector<tenon_digest> of_chunks(chunks.size());
  pool.For(std::ssize(chunks),
           [&](int64_t i, int64_t /*thread*/) { of_chunks[i] = Sha256(chunks[i]); });

  std::vector<tenon_digest> digests;
  size_t begin = 0;
  for (const size_t end : ends) {
    digests.push_back(Sha256({reinterpret_cast<const char*>(of_chunks.data() + begin),
                              (end - begin) * sizeof(tenon_digest)}));
    begin = end;
  }
  return digests;
}

}  // namespace tenon::core
