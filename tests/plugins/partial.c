// A provider for tests, in plain C. It computes Relu, Add and the custom test.Twice on float32, and
// its options make it picky or faulty in one way at a time.

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#include "tenon/abi/ext/blob_store.h"
#include "tenon/abi/plugin.h"

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION "1"
#endif
#ifndef PLUGIN_ABI
#define PLUGIN_ABI TENON_ABI_MAJOR
#endif

enum { kMaxValues = 64, kMaxRank = 8 };

typedef struct {
  tenon_provider abi;
  const tenon_host* host;
  atomic_int running;
} Provider;

typedef struct {
  size_t rank;
  int64_t dims[kMaxRank];
  const float* data;
} Tensor;

typedef struct {
  char op;
  tenon_value_id a, b, result;
} Step;

typedef struct {
  tenon_executable abi;
  Provider* provider;
  size_t input_count, output_count, step_count;
  tenon_value_id inputs[kMaxValues], outputs[kMaxValues];
  Step steps[kMaxValues];
  Tensor constants[kMaxValues];
  const tenon_blob* blobs[kMaxValues];
} Executable;

static const char* Option(const tenon_host* host, const char* name) {
  for (size_t i = 0; i < host->options.count; ++i) {
    const tenon_option* option = TENON_AT(tenon_option, host->options, i);
    if (strcmp(option->name, name) == 0) return option->value;
  }
  return "";
}

static bool HasQuirk(const tenon_host* host, const char* quirk) {
  return strcmp(Option(host, "quirk"), quirk) == 0;
}

static size_t Count(const Tensor* tensor) {
  size_t count = 1;
  for (size_t i = 0; i < tensor->rank; ++i) count *= tensor->dims[i];
  return count;
}

static Tensor MakeTensor(size_t rank, const int64_t* dims, const void* data) {
  Tensor tensor = {.rank = rank, .data = data};
  for (size_t i = 0; i < rank; ++i) tensor.dims[i] = dims[i];
  return tensor;
}

static tenon_code Compute(const Executable* self, tenon_run* run) {
  Tensor values[kMaxValues];
  memcpy(values, self->constants, sizeof(values));
  for (size_t i = 0; i < self->input_count; ++i) {
    const tenon_tensor* input = TENON_AT(tenon_tensor, run->inputs, i);
    values[self->inputs[i]] = MakeTensor(input->rank, input->dims, input->data);
  }
  for (const Step* step = self->steps; step != self->steps + self->step_count; ++step) {
    const Tensor *a = &values[step->a], *b = &values[step->b];
    Tensor result = Count(b) > Count(a) ? *b : *a;
    void* memory = NULL;
    const tenon_code code =
        run->allocate_scratch(run, TENON_DEVICE_HOST, Count(&result) * sizeof(float), &memory);
    if (code != TENON_OK) return code;
    for (size_t i = 0; i < Count(&result); ++i) {
      const float x = a->data[i % Count(a)];
      ((float*)memory)[i] = step->op == 'R' ? (x < 0 ? 0 : x) : x + b->data[i % Count(b)];
    }
    result.data = memory;
    values[step->result] = result;
  }
  for (size_t i = 0; i < self->output_count; ++i) {
    const Tensor* output = &values[self->outputs[i]];
    const tenon_element_type type =
        HasQuirk(self->provider->host, "wrong_type") ? TENON_INT32 : TENON_FLOAT32;
    void* data = NULL;
    const tenon_code code = run->allocate_output(run, i, type, output->rank, output->dims, &data);
    if (code != TENON_OK) return code;
    memcpy(data, output->data, Count(output) * sizeof(float));
  }
  return TENON_OK;
}

static tenon_code Run(tenon_executable* abi, tenon_context* context, tenon_run* run) {
  const Executable* self = (Executable*)abi;
  Provider* provider = self->provider;
  if (HasQuirk(provider->host, "no_output")) return TENON_OK;
  if (HasQuirk(provider->host, "run_fails"))
    return context->fail(context, TENON_FAILED, "the device is lost");
  // It does not declare concurrent runs, so the host must never overlap them.
  const bool overlaps = atomic_fetch_add(&provider->running, 1) != 0;
  thrd_yield();
  const tenon_code code =
      overlaps ? context->fail(context, TENON_FAILED, "runs overlap") : Compute(self, run);
  atomic_fetch_sub(&provider->running, 1);
  return code;
}

static void DestroyExecutable(tenon_executable* abi) {
  Executable* self = (Executable*)abi;
  for (size_t i = 0; i < kMaxValues; ++i) {
    if (self->blobs[i] != NULL) self->blobs[i]->release(self->blobs[i]);
  }
  free(self);
}

typedef struct {
  const tenon_host* host;
  const tenon_weight* weight;
} PackJob;

// Reads a weight from its file where it has one, so that both ways to its bytes are used.
static tenon_code Pack(void* closure, tenon_context* context, tenon_blob_writer* writer) {
  const PackJob* job = closure;
  const tenon_weight* weight = job->weight;
  for (int i = 0; HasQuirk(job->host, "slow_pack") && i < 30; ++i) {
    context->log(context, TENON_LOG_INFO, "packing");
    context->progress(context, "packing slowly", i, 30);
    if (context->is_cancelled(context)) return context->fail(context, TENON_CANCELLED, "cancelled");
    thrd_sleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  }
  void* packed = NULL;
  tenon_code code = writer->allocate(writer, weight->byte_count, &packed);
  int descriptor = -1;
  uint64_t offset = 0;
  if (code == TENON_OK && weight->locate(weight, &descriptor, &offset)) {
    context->log(context, TENON_LOG_INFO, "read from its file");
    const bool is_read =
        pread(descriptor, packed, weight->byte_count, (off_t)offset) == (ssize_t)weight->byte_count;
    return is_read ? TENON_OK : context->fail(context, TENON_FAILED, "short read");
  }
  const void* bytes = NULL;
  if (code == TENON_OK) code = weight->borrow(weight, context, 4096, &bytes);
  if (code != TENON_OK) return code;
  if ((uintptr_t)bytes % 4096 != 0) return context->fail(context, TENON_FAILED, "misaligned");
  memcpy(packed, bytes, weight->byte_count);
  return TENON_OK;
}

// Logs what a test wants to know of the host.
static tenon_code Tell(const tenon_blob_store* store, tenon_context* context,
                       const tenon_graph* graph) {
  tenon_digest digest;
  const tenon_code code = graph->digest(graph, context, &digest);
  const char* folder = store->own_folder(store);
  char line[1024] = "digest=";
  for (size_t i = 0; code == TENON_OK && i < sizeof(digest.bytes); ++i)
    snprintf(line + strlen(line), 3, "%02x", digest.bytes[i]);
  snprintf(line + strlen(line), sizeof(line) - strlen(line), " folder=%s",
           folder != NULL ? folder : "none");
  context->log(context, TENON_LOG_WARNING, line);
  return code;
}

static tenon_code Compile(tenon_provider* abi, tenon_context* context, const tenon_graph* graph,
                          tenon_executable** executable) {
  const tenon_host* host = ((Provider*)abi)->host;
  const tenon_blob_store* store = host->get_extension(host, TENON_EXT_BLOB_STORE);
  if (HasQuirk(host, "refuses") || graph->values.count > kMaxValues) {
    return context->fail(context, TENON_UNSUPPORTED, "the subgraph does not fit the device");
  }
  Executable* self = calloc(1, sizeof(Executable));
  self->abi = (tenon_executable){TENON_EXECUTABLE_SIZE, Run, DestroyExecutable};
  self->provider = (Provider*)abi;
  for (; self->input_count < graph->input_count; ++self->input_count) {
    self->inputs[self->input_count] = graph->inputs[self->input_count];
  }
  for (; self->output_count < graph->output_count; ++self->output_count) {
    self->outputs[self->output_count] = graph->outputs[self->output_count];
  }
  for (; self->step_count < graph->nodes.count; ++self->step_count) {
    const tenon_node* node = TENON_AT(tenon_node, graph->nodes, self->step_count);
    self->steps[self->step_count] = (Step){node->op_type[0], node->inputs[0],
                                           node->inputs[node->input_count - 1], node->outputs[0]};
  }
  tenon_code code = HasQuirk(host, "tells") ? Tell(store, context, graph) : TENON_OK;
  for (size_t i = 0; i < graph->values.count && code == TENON_OK; ++i) {
    PackJob job = {host, TENON_AT(tenon_value, graph->values, i)->constant};
    if (job.weight == NULL) continue;
    const tenon_blob_key key = {TENON_BLOB_KEY_SIZE, 1, &job.weight, {"copy", 4}};
    code = store->get_or_build(store, context, &key, Pack, &job, &self->blobs[i]);
    if (code == TENON_OK)
      self->constants[i] = MakeTensor(job.weight->rank, job.weight->dims, self->blobs[i]->data);
  }
  if (code == TENON_OK) {
    *executable = &self->abi;
  } else {
    DestroyExecutable(&self->abi);
  }
  return code;
}

static tenon_code Claim(tenon_provider* abi, tenon_context* context, const tenon_graph* graph,
                        tenon_claims* claims) {
  (void)context;
  const tenon_host* host = ((Provider*)abi)->host;
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    const char* op_type = TENON_AT(tenon_node, graph->nodes, i)->op_type;
    if (strstr(Option(host, "ops"), op_type) != NULL) {
      claims->accept(claims, i, HasQuirk(host, "one_group") ? 7 : 0);
    } else {
      claims->decline(claims, i, "not one of its operators");
    }
  }
  return TENON_OK;
}

static void DestroyProvider(tenon_provider* abi) { free(abi); }

static tenon_code CreateProvider(const tenon_host* host, tenon_context* context,
                                 tenon_provider** provider) {
  if (HasQuirk(host, "no_device"))
    return context->fail(context, TENON_NOT_FOUND, "no device is attached");
  static const char* const kDevices[] = {"a test device"};
  Provider* self = calloc(1, sizeof(Provider));
  self->abi = (tenon_provider){
      .size = TENON_PROVIDER_SIZE,
      .arithmetic = HasQuirk(host, "bf16_only") ? TENON_PRECISION_BFLOAT16 : TENON_PRECISION_MODEL,
      .device_count = 1,
      .device_names = kDevices,
      .claim = Claim,
      .compile = Compile,
      .destroy = DestroyProvider};
  self->host = host;
  *provider = &self->abi;
  return TENON_OK;
}

static const tenon_opset kOpsets[] = {{TENON_OPSET_SIZE, "", 14}, {TENON_OPSET_SIZE, "test", 1}};

static const tenon_option_spec kOptions[] = {
    {TENON_OPTION_SPEC_SIZE, "ops", "Relu Add Twice", "The operators to take"},
    {TENON_OPTION_SPEC_SIZE, "quirk", "", "A way to behave oddly"},
};

const tenon_plugin* tenon_get_plugin(void) {
  static const tenon_plugin kPlugin = {.size = TENON_PLUGIN_SIZE,
                                       .abi_major = PLUGIN_ABI,
                                       .may_unload = true,
                                       .name = "partial",
                                       .version = PLUGIN_VERSION,
                                       .opsets = {kOpsets, 2, sizeof(tenon_opset)},
                                       .options = {kOptions, 2, sizeof(tenon_option_spec)},
                                       .create_provider = CreateProvider};
  return &kPlugin;
}
