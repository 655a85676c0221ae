// The cpu provider under another name, with a fault planted in the node that an option names: the
// padding of a window all goes to the far side, which shifts the result and keeps its shape.

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/abi/plugin.h"

enum { kMaxAttributes = 16 };

typedef struct {
  tenon_provider abi;
  const tenon_host* host;
  tenon_provider* cpu;
} Provider;

static const char* Option(const tenon_host* host, const char* name) {
  for (size_t i = 0; i < host->options.count; ++i) {
    const tenon_option* option = TENON_AT(tenon_option, host->options, i);
    if (strcmp(option->name, name) == 0) return option->value;
  }
  return "";
}

static bool IsOutput(const tenon_graph* graph, tenon_value_id value) {
  for (size_t i = 0; i < graph->output_count; ++i) {
    if (graph->outputs[i] == value) return true;
  }
  return false;
}

static tenon_code Compile(tenon_provider* abi, tenon_context* context, const tenon_graph* graph,
                          tenon_executable** executable) {
  const Provider* self = (Provider*)abi;
  const char* when = Option(self->host, "when");
  tenon_node* nodes = calloc(graph->nodes.count, sizeof(tenon_node));
  tenon_attribute attributes[kMaxAttributes];
  int64_t pads[4] = {0};
  for (size_t i = 0; i < graph->nodes.count; ++i) {
    tenon_node* node = &nodes[i];
    *node = *TENON_AT(tenon_node, graph->nodes, i);
    if (strcmp(node->name, Option(self->host, "node")) != 0) continue;
    if (strcmp(when, "fused") == 0 && IsOutput(graph, node->outputs[0])) continue;
    for (size_t j = 0; j < node->attributes.count; ++j) {
      attributes[j] = *TENON_AT(tenon_attribute, node->attributes, j);
      if (strcmp(attributes[j].name, "pads") != 0) continue;
      const int64_t* given = attributes[j].values;
      // A negative one makes the run fail.
      pads[2] = strcmp(when, "failing") == 0 ? -1 : given[0] + given[2];
      pads[3] = given[1] + given[3];
      attributes[j].values = pads;
    }
    node->attributes = (tenon_array){attributes, node->attributes.count, sizeof(tenon_attribute)};
  }
  tenon_graph changed = *graph;
  changed.nodes = (tenon_array){nodes, graph->nodes.count, sizeof(tenon_node)};
  const tenon_code code = self->cpu->compile(self->cpu, context, &changed, executable);
  free(nodes);
  return code;
}

static tenon_code Claim(tenon_provider* abi, tenon_context* context, const tenon_graph* graph,
                        tenon_claims* claims) {
  tenon_provider* cpu = ((Provider*)abi)->cpu;
  return cpu->claim(cpu, context, graph, claims);
}

static void Destroy(tenon_provider* abi) {
  tenon_provider* cpu = ((Provider*)abi)->cpu;
  cpu->destroy(cpu);
  free(abi);
}

static tenon_code CreateProvider(const tenon_host* host, tenon_context* context,
                                 tenon_provider** provider) {
  void* library = dlopen(Option(host, "cpu"), RTLD_NOW);
  void* symbol = library != NULL ? dlsym(library, "tenon_get_plugin") : NULL;
  if (symbol == NULL) return context->fail(context, TENON_NOT_FOUND, "planted.cpu is not a plugin");
  const tenon_plugin* (*get_plugin)(void) = NULL;
  memcpy((void*)&get_plugin, (const void*)&symbol, sizeof(symbol));
  tenon_provider* cpu = NULL;
  const tenon_code code = get_plugin()->create_provider(host, context, &cpu);
  if (code != TENON_OK) return code;
  Provider* self = malloc(sizeof(Provider));
  *self = (Provider){
      {.size = TENON_PROVIDER_SIZE, .claim = Claim, .compile = Compile, .destroy = Destroy},
      host,
      cpu};
  *provider = &self->abi;
  return TENON_OK;
}

const tenon_plugin* tenon_get_plugin(void) {
  static const tenon_opset kOpset = {TENON_OPSET_SIZE, "", 27};
  static const tenon_option_spec kOptions[] = {
      {TENON_OPTION_SPEC_SIZE, "cpu", "", "The path of libtenon_cpu.so"},
      {TENON_OPTION_SPEC_SIZE, "isa", "best", "For cpu"},
      {TENON_OPTION_SPEC_SIZE, "pairing", "auto", "For cpu"},
      {TENON_OPTION_SPEC_SIZE, "node", "", "The faulty node"},
      {TENON_OPTION_SPEC_SIZE, "when", "always",
       "always; fused, if its result stays in the subgraph; or failing"},
  };
  static const tenon_plugin kPlugin = {.size = TENON_PLUGIN_SIZE,
                                       .abi_major = TENON_ABI_MAJOR,
                                       .name = "planted",
                                       .version = "1",
                                       .opsets = {&kOpset, 1, sizeof(kOpset)},
                                       .options = {kOptions, 5, sizeof(tenon_option_spec)},
                                       .create_provider = CreateProvider};
  return &kPlugin;
}
