// Concat and the Gather family.

#ifndef TENON_SDK_OPS_INDEXING_H_
#define TENON_SDK_OPS_INDEXING_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// The `axis` of Concat, Gather or GatherElements, counted from the front.
int64_t IndexedAxis(const Call& call);

// GatherND's leading axes that the data and the indices share.
int64_t GatherBatchAxes(const Call& call);

// An index that may count from the end, as one in [0, size).
inline int64_t CheckedIndex(int64_t index, int64_t size) {
  Require(index >= -size && index < size, "index ", index, " is out of range for an axis of size ",
          size);
  return index < 0 ? index + size : index;
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_OPS_INDEXING_H_
