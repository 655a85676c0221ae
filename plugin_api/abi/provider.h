// A plugin's object for one session: it claims nodes and compiles subgraphs.

#ifndef TENON_ABI_PROVIDER_H_
#define TENON_ABI_PROVIDER_H_

#include "tenon/abi/executable.h"
#include "tenon/abi/graph.h"
#include "tenon/abi/host.h"

// Collects a provider's answers. Owned by the host, for the thread that received it, until `claim`
// returns. `node` indexes the graph's nodes. Answers about nodes not on offer are ignored, and a
// node without an answer is declined.
typedef struct tenon_claims tenon_claims;
struct tenon_claims {
  size_t size;

  // False for a node that an earlier provider took, or whose opset is newer than the plugin knows.
  bool (*is_offered)(const tenon_claims* self, size_t node);

  // Nodes accepted with the same non-zero `group` land in one subgraph. No path may leave a group
  // and come back to it.
  void (*accept)(tenon_claims* self, size_t node, uint32_t group);

  // Users read `reason`, which is copied, in `tenon explain`.
  void (*decline)(tenon_claims* self, size_t node, const char* reason);
};

#define TENON_CLAIMS_SIZE TENON_FIELD_END(tenon_claims, decline)

// Promises that a provider may make. Without one, the host takes the precaution in brackets.
enum {
  TENON_DETERMINISTIC = 1,    // Equal inputs give equal bits. [Assumes nothing.]
  TENON_CONCURRENT_RUNS = 2,  // `run` may overlap with itself. [Serialises runs.]
  TENON_SURVIVES_FORK = 4,    // It works in a forked child. [Never calls it in the child.]
};

// Owned by the plugin until `destroy`. `claim` and `compile` are called one at a time, and each any
// number of times. That is while the session is being created, unless it or an earlier provider has
// ext/static_shapes.h. Even then, without that or TENON_CONCURRENT_RUNS, they overlap no `run`.
typedef struct tenon_provider tenon_provider;
struct tenon_provider {
  size_t size;
  uint64_t properties;

  // The least exact arithmetic that it uses. If the host's `precision` does not allow that, it is
  // offered no node.
  tenon_precision arithmetic;

  // The devices that it found, as users should read them.
  size_t device_count;
  const char* const* device_names;

  // Accepts or declines each offered node of the whole model. The host forms the subgraphs.
  tenon_code (*claim)(tenon_provider* self, tenon_context* context, const tenon_graph* graph,
                      tenon_claims* claims);

  // Compiles a subgraph of accepted nodes. TENON_UNSUPPORTED and TENON_OUT_OF_MEMORY pass the nodes
  // on to the next provider; any other failure fails the session.
  tenon_code (*compile)(tenon_provider* self, tenon_context* context, const tenon_graph* graph,
                        tenon_executable** executable);

  // The provider's extension with this id, or NULL. The function may be NULL. Any thread.
  const void* (*get_extension)(tenon_provider* self, const char* id);

  // Any thread, after all of its executables are destroyed.
  void (*destroy)(tenon_provider* self);
};

#define TENON_PROVIDER_SIZE TENON_FIELD_END(tenon_provider, destroy)

#endif  // TENON_ABI_PROVIDER_H_
