#ifndef TENON_CORE_GRAPH_DIGEST_H_
#define TENON_CORE_GRAPH_DIGEST_H_

#include <span>
#include <string_view>
#include <vector>

#include "tenon/abi/base.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::core {

tenon_digest Sha256(std::string_view bytes);

// For each of `contents`, the SHA-256 of its chunks' SHA-256s, so that threads can share the work.
std::vector<tenon_digest> ChunkedDigests(std::span<const std::string_view> contents,
                                         const sdk::ThreadPool& pool);

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_DIGEST_H_
