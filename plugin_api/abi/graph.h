// A graph as flat, read-only arrays. All of it is owned by the host and valid until the call that
// received it returns; copy what you keep, and retain the weights.

#ifndef TENON_ABI_GRAPH_H_
#define TENON_ABI_GRAPH_H_

#include "tenon/abi/weight.h"

// An index into tenon_graph.values.
typedef int32_t tenon_value_id;
// An optional input or output that is left out.
#define TENON_NO_VALUE (-1)

typedef struct tenon_value {
  size_t size;
  const char* name;
  const tenon_type* type;        // Never NULL. As declared or inferred; a run's shapes are final.
  const tenon_weight* constant;  // NULL unless the value is a constant.
} tenon_value;

#define TENON_VALUE_SIZE TENON_FIELD_END(tenon_value, constant)

// A single value is a list of one.
typedef int32_t tenon_attribute_kind;
enum {
  TENON_ATTRIBUTE_INTS = 1,     // int64_t
  TENON_ATTRIBUTE_FLOATS = 2,   // float
  TENON_ATTRIBUTE_STRINGS = 3,  // tenon_string, each followed by a NUL
  TENON_ATTRIBUTE_TENSORS = 4,  // const tenon_weight*
};

typedef struct tenon_attribute {
  size_t size;
  const char* name;
  tenon_attribute_kind kind;
  size_t count;
  const void* values;
} tenon_attribute;

#define TENON_ATTRIBUTE_SIZE TENON_FIELD_END(tenon_attribute, values)

typedef struct tenon_node {
  size_t size;
  const char* name;    // Never empty, not always unique.
  const char* domain;  // "" is ONNX's default domain.
  const char* op_type;
  // The opset in which this definition of the operator first appeared. For an operator that ONNX
  // does not define, the version of its domain that the model imports.
  int64_t version;
  size_t input_count;
  const tenon_value_id* inputs;
  size_t output_count;
  const tenon_value_id* outputs;
  tenon_array attributes;  // tenon_attribute: one that has its default may be absent.
} tenon_node;

#define TENON_NODE_SIZE TENON_FIELD_END(tenon_node, attributes)

typedef struct tenon_graph tenon_graph;
struct tenon_graph {
  size_t size;
  tenon_array values;  // tenon_value
  tenon_array nodes;   // tenon_node, in topological order
  // What a run supplies and must produce, in this order. No input is a constant. In a graph given
  // to compile, the outputs are distinct and each is produced by one of its nodes.
  size_t input_count;
  const tenon_value_id* inputs;
  size_t output_count;
  const tenon_value_id* outputs;

  // Covers the operators, attributes, wiring, types, shapes and weights, and no names: a key for
  // whatever is compiled from the whole graph.
  tenon_code (*digest)(const tenon_graph* self, tenon_context* context, tenon_digest* digest);
};

#define TENON_GRAPH_SIZE TENON_FIELD_END(tenon_graph, digest)

#endif  // TENON_ABI_GRAPH_H_
