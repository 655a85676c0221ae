// A complete Tenon provider in plain C: Relu, Neg and Abs on float32, of any shape.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/abi/plugin.h"

// ---- The kernels

typedef void (*Kernel)(const float* x, float* y, size_t count);

static void Relu(const float* x, float* y, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
}

static void Neg(const float* x, float* y, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] = -x[i];
}

static void Abs(const float* x, float* y, size_t count) {
  for (size_t i = 0; i < count; ++i) y[i] = fabsf(x[i]);
}

static Kernel FindKernel(const tenon_node* node) {
  if (strcmp(node->op_type, "Relu") == 0) return Relu;
  if (strcmp(node->op_type, "Neg") == 0) return Neg;
  if (strcmp(node->op_type, "Abs") == 0) return Abs;
  return NULL;
}

// ---- An executable: one compiled subgraph

// A run numbers its tensors: first the subgraph's inputs, then each step's result.
typedef struct {
  Kernel kernel;
  size_t operand;
  ptrdiff_t output;  // Which output of the subgraph the result is, or -1.
} Step;

typedef struct {
  tenon_executable abi;  // First, so that the host's pointer is also ours.
  size_t step_count;
  Step steps[];
} Executable;

// It changes nothing in the executable, so runs may overlap.
static tenon_code Run(tenon_executable* abi, tenon_context* context, tenon_run* run) {
  const Executable* self = (const Executable*)abi;
  const size_t input_count = run->inputs.count;
  void* memory = NULL;
  // A host function that fails has recorded why, so it is enough to pass its code on.
  tenon_code code = run->allocate_scratch(
      run, TENON_DEVICE_HOST, (input_count + self->step_count) * sizeof(tenon_tensor), &memory);
  if (code != TENON_OK) return code;
  tenon_tensor* tensors = memory;
  for (size_t i = 0; i < input_count; ++i) tensors[i] = *TENON_AT(tenon_tensor, run->inputs, i);

  for (size_t i = 0; i < self->step_count; ++i) {
    if (context->is_cancelled(context)) return context->fail(context, TENON_CANCELLED, "cancelled");
    const Step* step = &self->steps[i];
    const tenon_tensor* x = &tensors[step->operand];
    size_t count = 1;
    for (size_t axis = 0; axis < x->rank; ++axis) count *= (size_t)x->dims[axis];

    code = step->output >= 0
               ? run->allocate_output(run, step->output, TENON_FLOAT32, x->rank, x->dims, &memory)
               : run->allocate_scratch(run, TENON_DEVICE_HOST, count * sizeof(float), &memory);
    if (code != TENON_OK) return code;
    step->kernel(x->data, memory, count);
    tensors[input_count + i] = *x;
    tensors[input_count + i].data = memory;
  }
  return TENON_OK;
}

static void DestroyExecutable(tenon_executable* self) { free(self); }

// ---- The provider: one per session

// The host offers only nodes of the domains and opsets in kOpsets.
static tenon_code Claim(tenon_provider* self, tenon_context* context, const tenon_graph* graph,
                        tenon_claims* claims) {
  (void)self;
  (void)context;
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    if (!claims->is_offered(claims, i)) continue;
    const tenon_node* node = TENON_AT(tenon_node, graph->nodes, i);
    if (FindKernel(node) == NULL) {
      claims->decline(claims, i, "no kernel for this operator");
      continue;
    }
    const tenon_value* x = TENON_AT(tenon_value, graph->values, node->inputs[0]);
    if (x->type->element_type != TENON_FLOAT32 || x->constant != NULL) {
      claims->decline(claims, i, "the input is a constant, or not float32");
    } else {
      claims->accept(claims, i, 0);
    }
  }
  return TENON_OK;
}

// The graph is gone once this returns, so the executable copies what it needs.
static tenon_code Compile(tenon_provider* self, tenon_context* context, const tenon_graph* graph,
                          tenon_executable** executable) {
  (void)self;
  Executable* result = malloc(sizeof(Executable) + graph->nodes.count * sizeof(Step));
  size_t* tensor_of = calloc(graph->values.count, sizeof(size_t));
  if (result == NULL || tensor_of == NULL) {
    free(result);
    free(tensor_of);
    return context->fail(context, TENON_OUT_OF_MEMORY, "out of memory");
  }
  result->abi =
      (tenon_executable){.size = TENON_EXECUTABLE_SIZE, .run = Run, .destroy = DestroyExecutable};
  result->step_count = graph->nodes.count;

  for (size_t i = 0; i < graph->input_count; ++i) tensor_of[graph->inputs[i]] = i;
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    const tenon_node* node = TENON_AT(tenon_node, graph->nodes, i);
    result->steps[i] = (Step){FindKernel(node), tensor_of[node->inputs[0]], -1};
    tensor_of[node->outputs[0]] = graph->input_count + i;
  }
  for (size_t i = 0; i < graph->output_count; ++i) {
    result->steps[tensor_of[graph->outputs[i]] - graph->input_count].output = (ptrdiff_t)i;
  }
  free(tensor_of);
  *executable = &result->abi;
  return TENON_OK;
}

static void DestroyProvider(tenon_provider* self) { free(self); }

static tenon_code CreateProvider(const tenon_host* host, tenon_context* context,
                                 tenon_provider** provider) {
  (void)host;
  static const char* const kDevices[] = {"host processor"};
  *provider = malloc(sizeof(tenon_provider));
  if (*provider == NULL) return context->fail(context, TENON_OUT_OF_MEMORY, "out of memory");
  **provider = (tenon_provider){
      .size = TENON_PROVIDER_SIZE,
      .properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
      .device_count = 1,
      .device_names = kDevices,
      .claim = Claim,
      .compile = Compile,
      .destroy = DestroyProvider};
  return TENON_OK;
}

// ---- The plugin: the only symbol that the library exports

const tenon_plugin* tenon_get_plugin(void) {
  static const tenon_opset kOpsets[] = {{TENON_OPSET_SIZE, "", 27}};
  static const tenon_plugin kPlugin = {.size = TENON_PLUGIN_SIZE,
                                       .abi_major = TENON_ABI_MAJOR,
                                       .may_unload = true,
                                       .name = "sample_c",
                                       .version = "0.1.0",
                                       .opsets = {kOpsets, 1, sizeof(tenon_opset)},
                                       .create_provider = CreateProvider};
  return &kPlugin;
}
