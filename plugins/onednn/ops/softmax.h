#ifndef TENON_PLUGINS_ONEDNN_OPS_SOFTMAX_H_
#define TENON_PLUGINS_ONEDNN_OPS_SOFTMAX_H_

#include <cstdint>

#include "tenon/sdk/element_type.h"

namespace tenon::onednn {

// Where a softmax is undefined, oneDNN leaves NaN in some places of the row and 0 in the others.
// This makes each such row all NaN, or all 0.
void FillUndefinedRows(sdk::ElementType type, void* result, int64_t rows, int64_t width,
                       bool with_zeros);

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_SOFTMAX_H_
