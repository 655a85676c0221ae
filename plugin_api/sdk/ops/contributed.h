// The operators of ONNX Runtime's com.microsoft domain that exported models commonly contain.

#ifndef TENON_PLUGIN_API_SDK_OPS_CONTRIBUTED_H_
#define TENON_PLUGIN_API_SDK_OPS_CONTRIBUTED_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// MatMulNBits's weights: [columns, blocks] blocks, each of `block` codes.
struct BlockedWeights {
  int64_t depth;
  int64_t columns;
  int64_t bits;
  int64_t block;
  int64_t blocks;
};

// Checks the codes, the scales and the zero points, and needs no other operand.
BlockedWeights BlockedWeightsOf(const Call& call);

// Of Attention, MultiHeadAttention and GroupQueryAttention.
struct Heads {
  int64_t batch;
  int64_t queries;
  int64_t past;  // The length of the cache that comes in.
  int64_t keys;  // The length of the one that goes out.
  int64_t query_heads;
  int64_t key_heads;
  int64_t depth;
  int64_t value_depth;
};

Heads HeadsOf(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_OPS_CONTRIBUTED_H_
