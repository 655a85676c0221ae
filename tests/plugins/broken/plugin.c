// A provider of Relu, Neg and products with a constant, built once for each FAULT to show that
// tenon-conform finds it. It has none if FAULT starts with "sound".

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "tenon/abi/plugin.h"
#include "tests/plugins/broken/weights.h"

enum { kMaxNodes = 64, kMaxRank = 8, kMaxDepth = 1024 };

typedef struct {
  size_t rank;
  int64_t dims[kMaxRank];
  const float* data;
} Tensor;

typedef struct {
  char op;
  tenon_value_id input, output;
  ptrdiff_t output_index;
  Matrix matrix;
} Step;

typedef struct {
  tenon_executable abi;
  const tenon_graph* graph;
  size_t value_count, step_count;
  tenon_value_id inputs[kMaxNodes];
  Step steps[kMaxNodes];
  int64_t first_length;
  pid_t process;
  pid_t thread;
} Executable;

typedef struct {
  tenon_provider abi;
  const tenon_host* host;
} Provider;

static atomic_int is_device_open;
static atomic_uint run_count;
static void* volatile leaked;

static size_t Count(const Tensor* tensor) {
  size_t count = 1;
  for (size_t axis = 0; axis < tensor->rank; ++axis) count *= tensor->dims[axis];
  return count;
}

static void Map(char op, const float* x, float* y, size_t count) {
  // The input of ONNX's test_neg_example, and of no other case.
  const bool is_cursed = op == 'N' && count == 2 && x[0] == -4 && x[1] == 2;
  if (is_cursed && HAS("crash")) raise(SIGSEGV);
  while (is_cursed && HAS("hang")) pause();
  for (size_t i = 0; i < count; ++i) {
    y[i] = op == 'N' ? -x[i] : x[i] < 0 ? 0 : x[i];
    if (HAS("wrong_tail") && op == 'R' && count > 64 && i >= count / 8 * 8) y[i] = x[i];
    if (HAS("drops_nan") && isnan(y[i])) y[i] = 0;
    if (HAS("writes_input") && op == 'R') ((float*)x)[i] = y[i];
  }
  if (HAS("overrun") && count % 4 != 0) y[count] = 0;
  if (HAS("overread") && count != 0) (void)*(const volatile float*)(x + count);
}

static void Multiply(const Matrix* matrix, const float* x, float* y, int64_t rows) {
  static float shared_row[kMaxDepth];
  const bool goes_backwards = HAS("nondeterministic") && ++run_count % 3 == 0;
  for (int64_t row = 0; row < rows; ++row, x += matrix->depth, y += matrix->columns) {
    const float* left = HAS("race") ? memcpy(shared_row, x, matrix->depth * sizeof(float)) : x;
    for (int64_t column = 0; column < matrix->columns; ++column) {
      float sum = HAS("assumes_zeros") ? y[column] : 0;
      for (int64_t i = 0; i < matrix->depth; ++i) {
        const int64_t k = goes_backwards ? matrix->depth - 1 - i : i;
        sum += left[k] * matrix->data[k * matrix->column_step + column * matrix->row_step];
      }
      int exponent = 0;
      const float fraction = frexpf(sum, &exponent);
      y[column] = HAS("half_precision") ? ldexpf(roundf(fraction * 2048) / 2048, exponent) : sum;
    }
  }
}

// Whether a fault makes this run fail.
static bool Stumbles(const Executable* self, const Tensor* x) {
  return (HAS("rejects_empty") && Count(x) == 0) || (HAS("global_state") && !is_device_open) ||
         (HAS("bound_to_process") && self->process != getpid()) ||
         (HAS("bound_to_thread") && self->process == getpid() &&
          self->thread != (pid_t)pthread_self()) ||
         (HAS("keeps_graph") && self->graph->output_count == 0);
}

static tenon_code Run(tenon_executable* abi, tenon_context* context, tenon_run* run) {
  Executable* self = (Executable*)abi;
  if (HAS("leaks_memory")) leaked = malloc(100);
  if (HAS("flushes_subnormals")) _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  Tensor values[2 * kMaxNodes] = {{0}};
  for (size_t i = 0; i < run->inputs.count; ++i) {
    const tenon_tensor* input = TENON_AT(tenon_tensor, run->inputs, i);
    Tensor* tensor = &values[self->inputs[i]];
    *tensor = (Tensor){.rank = input->rank, .data = input->data};
    for (size_t axis = 0; axis < input->rank; ++axis) tensor->dims[axis] = input->dims[axis];
    if (!HAS("stale_shape") || i != 0 || input->rank < 2) continue;
    if (self->first_length == 0) self->first_length = input->dims[0];
    if (self->first_length < input->dims[0]) tensor->dims[0] = self->first_length;
  }
  for (const Step* step = self->steps; step != self->steps + self->step_count; ++step) {
    const Tensor* x = &values[step->input];
    if (Stumbles(self, x)) return context->fail(context, TENON_FAILED, "the device is lost");
    Tensor y = *x;
    const bool is_product = step->op == 'M' || step->op == 'G';
    if (is_product) y.dims[y.rank - 1] = step->matrix.columns;
    void* data = NULL;
    const tenon_code code =
        step->output_index >= 0
            ? run->allocate_output(run, step->output_index, TENON_FLOAT32, y.rank, y.dims, &data)
            : run->allocate_scratch(run, TENON_DEVICE_HOST, Count(&y) * sizeof(float), &data);
    if (code != TENON_OK && !HAS("ignores_failure")) return code;
    if (is_product) {
      Multiply(&step->matrix, x->data, data, (int64_t)Count(&y) / step->matrix.columns);
    } else {
      Map(step->op, x->data, data, Count(&y));
    }
    y.data = data;
    values[step->output] = y;
  }
  return TENON_OK;
}

static void DestroyExecutable(tenon_executable* abi) {
  Executable* self = (Executable*)abi;
  for (size_t i = 0; i < self->step_count; ++i) ReleaseMatrix(&self->steps[i].matrix);
  free(self);
}

static const tenon_value* ValueAt(const tenon_graph* graph, tenon_value_id id) {
  return TENON_AT(tenon_value, graph->values, id);
}

// Gives -1 if the node has an attribute that the kernels do not know.
static int Transposes(const tenon_node* node) {
  int transposes = 0;
  for (size_t i = 0; i < node->attributes.count; ++i) {
    const tenon_attribute* attribute = TENON_AT(tenon_attribute, node->attributes, i);
    if (attribute->kind != TENON_ATTRIBUTE_INTS) return -1;
    if (*(const int64_t*)attribute->values == 0) continue;
    if (strcmp(attribute->name, "transB") != 0) return -1;
    transposes = 1;
  }
  return transposes;
}

static tenon_code Compile(tenon_provider* abi, tenon_context* context, const tenon_graph* graph,
                          tenon_executable** executable) {
  if (graph->values.count > 2 * kMaxNodes || graph->nodes.count > kMaxNodes) {
    return context->fail(context, TENON_UNSUPPORTED, "the graph is too large");
  }
  Executable* self = calloc(1, sizeof(Executable));
  self->abi =
      (tenon_executable){HAS("no_size") ? 0 : TENON_EXECUTABLE_SIZE, Run, DestroyExecutable};
  self->graph = graph;
  self->process = getpid();
  self->thread = (pid_t)pthread_self();
  for (size_t i = 0; i < graph->input_count; ++i) self->inputs[i] = graph->inputs[i];
  while (self->step_count < graph->nodes.count) {
    const tenon_node* node = TENON_AT(tenon_node, graph->nodes, self->step_count);
    Step* step = &self->steps[self->step_count++];
    *step = (Step){node->op_type[0], node->inputs[0], node->outputs[0], -1};
    for (size_t i = 0; i < graph->output_count; ++i) {
      if (graph->outputs[i] == step->output) step->output_index = (ptrdiff_t)i;
    }
    if (node->input_count == 1) continue;
    const tenon_value* weights = HAS("steps_by_sizeof")
                                     ? (const tenon_value*)graph->values.data + node->inputs[1]
                                     : ValueAt(graph, node->inputs[1]);
    const tenon_code code =
        LoadMatrix(((Provider*)abi)->host, context, weights, Transposes(node) == 1, &step->matrix);
    if (code == TENON_OK) continue;
    DestroyExecutable(&self->abi);
    return code;
  }
  *executable = &self->abi;
  return TENON_OK;
}

static bool CanRun(const tenon_graph* graph, const tenon_node* node) {
  if (HAS("claims_nothing")) return false;
  if (HAS("claims_unknown") && strncmp(node->op_type, "NoSuch", 6) == 0) return true;
  const bool is_product =
      strcmp(node->op_type, "MatMul") == 0 || strcmp(node->op_type, "Gemm") == 0;
  if (!is_product && strcmp(node->op_type, "Relu") != 0 && strcmp(node->op_type, "Neg") != 0)
    return false;
  const tenon_value* x = ValueAt(graph, node->inputs[0]);
  if (x->constant != NULL || x->type->element_type != TENON_FLOAT32) return false;
  if (!is_product) return true;
  const tenon_weight* weight = ValueAt(graph, node->inputs[1])->constant;
  return node->input_count == 2 && Transposes(node) >= 0 && weight != NULL && weight->rank == 2 &&
         weight->dims[0] <= kMaxDepth && weight->dims[1] <= kMaxDepth;
}

static tenon_code Claim(tenon_provider* self, tenon_context* context, const tenon_graph* graph,
                        tenon_claims* claims) {
  (void)self;
  (void)context;
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    if (CanRun(graph, TENON_AT(tenon_node, graph->nodes, i))) {
      claims->accept(claims, i, 0);
    } else {
      claims->decline(claims, i, "no kernel");
    }
  }
  return TENON_OK;
}

static void DestroyProvider(tenon_provider* self) {
  is_device_open = false;
  free(self);
}

static tenon_code CreateProvider(const tenon_host* host, tenon_context* context,
                                 tenon_provider** provider) {
  (void)context;
  static atomic_flag has_thread = ATOMIC_FLAG_INIT;
  pthread_t thread;
  // It runs none of this library's code, so it cannot crash by chance when that is unloaded.
  void* (*const linger)(void*) = (void* (*)(void*))(void (*)(void))pause;
  if (HAS("lingering_thread") && !atomic_flag_test_and_set(&has_thread))
    pthread_create(&thread, NULL, linger, NULL);
  if (HAS("leaks_descriptor")) open("/dev/null", O_RDONLY);
  is_device_open = true;
  Provider* self = calloc(1, sizeof(Provider));
  self->host = host;
  self->abi = (tenon_provider){.size = TENON_PROVIDER_SIZE,
                               .properties = TENON_DETERMINISTIC | TENON_SURVIVES_FORK |
                                             (HAS("bound_to_thread") ? 0 : TENON_CONCURRENT_RUNS),
                               .claim = Claim,
                               .compile = Compile,
                               .destroy = DestroyProvider};
  *provider = &self->abi;
  return TENON_OK;
}

const tenon_plugin* tenon_get_plugin(void) {
  static const tenon_opset kOpset = {TENON_OPSET_SIZE, "", 27};
  static const tenon_plugin kPlugin = {.size = TENON_PLUGIN_SIZE,
                                       .abi_major = TENON_ABI_MAJOR,
                                       .may_unload = true,
                                       .name = FAULT,
                                       .version = "1",
                                       .opsets = {&kOpset, 1, sizeof(kOpset)},
                                       .create_provider = CreateProvider};
  return &kPlugin;
}
