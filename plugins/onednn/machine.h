#ifndef TENON_PLUGINS_ONEDNN_MACHINE_H_
#define TENON_PLUGINS_ONEDNN_MACHINE_H_

#include <oneapi/dnnl/dnnl.hpp>
#include <string>

#include "tenon/sdk/weight_cache.h"

namespace tenon::onednn {

// What a session's primitives run on.
struct Machine {
  explicit Machine(const sdk::Host& host);

  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  sdk::ThreadPool pool;
  sdk::WeightCache cache;
  bool optimizes;
  bool has_bfloat16;
  // Of the operands and results of products: bfloat16 if that is allowed and the processor has it.
  sdk::ElementType type;
  bool has_wide_vectors;
  // VNNI. Without it, oneDNN's sums of byte products saturate.
  bool has_byte_products;
  // oneDNN's version and the instruction set, both as they are at run time.
  std::string description;
};

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_MACHINE_H_
