// Provider extension: the provider compiles only fixed shapes, as most NPUs do.
//
// The host then compiles a subgraph once for each set of input shapes, with its shape arithmetic
// turned into constants. Every input of that graph has a fixed shape, which each run has too. So
// has every other value, unless it depends on data or on an operator that the host does not know.
// For a new shape, `claim` and `compile` are called during a run, while other runs go on.
#ifndef TENON_ABI_EXT_STATIC_SHAPES_H_
#define TENON_ABI_EXT_STATIC_SHAPES_H_

#include "tenon/abi/base.h"

#define TENON_EXT_STATIC_SHAPES "tenon.static_shapes/1"

// Owned by the plugin, and constant until the provider's `destroy`.
typedef struct tenon_static_shapes {
  size_t size;
  // The host keeps this many shapes of a subgraph, the most recently used. 0 means 8.
  size_t max_shapes;
} tenon_static_shapes;
#define TENON_STATIC_SHAPES_SIZE TENON_FIELD_END(tenon_static_shapes, max_shapes)

#endif  // TENON_ABI_EXT_STATIC_SHAPES_H_
