#ifndef TENON_TESTS_PLUGINS_BROKEN_WEIGHTS_H_
#define TENON_TESTS_PLUGINS_BROKEN_WEIGHTS_H_

#include <string.h>

#include "tenon/abi/ext/blob_store.h"
#include "tenon/abi/graph.h"
#include "tenon/abi/host.h"

#define HAS(fault) (strcmp(FAULT, fault) == 0)

// The right operand of a product. Element [k, column] is at k * column_step + column * row_step.
typedef struct {
  const float* data;
  int64_t depth, columns, column_step, row_step;
  const tenon_blob* blob;
  void* owned;
} Matrix;

tenon_code LoadMatrix(const tenon_host* host, tenon_context* context, const tenon_value* value,
                      bool is_transposed, Matrix* matrix);
void ReleaseMatrix(Matrix* matrix);

#endif  // TENON_TESTS_PLUGINS_BROKEN_WEIGHTS_H_
