#include <numeric>
#include <unordered_map>

#include "core/graph/weight.h"
#include "core/passes/passes.h"

namespace tenon::core {
namespace {

// Tells nearly all weights apart without reading them whole, and small ones exactly.
constexpr size_t kSampleSize = 64;

std::string SampleOf(Context& context, const sdk::Weight& handle) {
  const Weight& weight = Weight::From(handle);
  std::string sample = sdk::StrCat(handle.type(), handle.shape());
  if (weight.fold_depth() == 0) sample += weight.Read(context).view.substr(0, kSampleSize);
  return sample;
}

}  // namespace

void ShareConstants(Context& context, sdk::Graph& graph) {
  std::unordered_map<std::string, std::vector<sdk::ValueId>> lookalikes;
  for (sdk::ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (graph.values[id].constant)
      lookalikes[SampleOf(context, graph.values[id].constant)].push_back(id);
  }

  std::vector<sdk::ValueId> replacements(graph.values.size());
  std::iota(replacements.begin(), replacements.end(), 0);
  for (const auto& [sample, ids] : lookalikes) {
    if (ids.size() == 1) continue;
    std::unordered_map<std::string, sdk::ValueId> by_digest;
    for (const sdk::ValueId id : ids) {
      const sdk::Weight& weight = graph.values[id].constant;
      const bool is_whole = weight.byte_count() <= kSampleSize;
      const std::string digest(is_whole ? "" : BytesOf(Weight::From(weight).Digest(context)));
      replacements[id] = by_digest.try_emplace(digest, id).first->second;
    }
  }
  ReplaceUses(graph, replacements);
}

}  // namespace tenon::core
