#ifndef TENON_PLUGINS_ONEDNN_WEIGHTS_H_
#define TENON_PLUGINS_ONEDNN_WEIGHTS_H_

#include <map>
#include <mutex>

#include "plugins/onednn/machine.h"
#include "plugins/onednn/primitive.h"
#include "tenon/sdk/planning/pinned_weights.h"

namespace tenon::onednn {

struct Reordering {
  Desc from;
  Desc to;
};

struct ReorderedWeight {
  Desc desc;
  sdk::Blob bytes;
};

// The weights of one stage: reordered once ever, or else pinned as they are.
class Weights {
 public:
  Weights(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph);

  const sdk::PinnedWeights& pinned() const { return pinned_; }
  // A node's weights, or null if they are not reordered.
  const ReorderedWeight* Find(const sdk::Node& node) const;

 private:
  bool Reorder(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph,
               const sdk::Node& node);

  std::mutex mutex_;  // For loading.
  std::map<const sdk::Node*, ReorderedWeight> reordered_;
  sdk::PinnedWeights pinned_;
};

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_WEIGHTS_H_
