// Host extension: a store for whatever a plugin derives, such as packed weights or compiled code.
// Each plugin has an area of its own, and each version of it has entries of its own.

#ifndef TENON_ABI_EXT_BLOB_STORE_H_
#define TENON_ABI_EXT_BLOB_STORE_H_

#include "tenon/abi/weight.h"

#define TENON_EXT_BLOB_STORE "tenon.blob_store/1"

// All that a blob's bytes depend on. The host keys it by the weights' digests and the recipe.
typedef struct tenon_blob_key {
  size_t size;
  size_t weight_count;
  const tenon_weight* const* weights;
  // Layout, types, options, instruction set or device, the version of a vendor's library, a graph's
  // digest. Never a name or an address.
  tenon_string recipe;
} tenon_blob_key;

#define TENON_BLOB_KEY_SIZE TENON_FIELD_END(tenon_blob_key, recipe)

// Owned by the host, for the thread that received it, until the builder returns.
typedef struct tenon_blob_writer tenon_blob_writer;
struct tenon_blob_writer {
  size_t size;

  // Gives the memory to fill, zeroed and aligned to 64. Call it exactly once.
  tenon_code (*allocate)(tenon_blob_writer* self, size_t byte_count, void** data);
};

#define TENON_BLOB_WRITER_SIZE TENON_FIELD_END(tenon_blob_writer, allocate)

// Runs on the thread that asked for the blob. Bytes borrowed with `context` are given back when it
// returns. If it fails, nothing is stored.
typedef tenon_code (*tenon_blob_builder)(void* closure, tenon_context* context,
                                         tenon_blob_writer* writer);

// Read-only, aligned to 64, and shared with other sessions and processes. It outlasts eviction.
typedef struct tenon_blob tenon_blob;
struct tenon_blob {
  size_t size;
  const void* data;
  size_t byte_count;

  // Once, on any thread, before the provider's `destroy` returns.
  void (*release)(const tenon_blob* self);
};

#define TENON_BLOB_SIZE TENON_FIELD_END(tenon_blob, release)

// Owned by the host and valid until the provider's `destroy` returns.
typedef struct tenon_blob_store tenon_blob_store;
struct tenon_blob_store {
  size_t size;

  // Gives the blob for `key`, calling `build` only if no thread or process has made it. Any thread,
  // during compile. A full or read-only disk is no failure: the blob then lives in memory.
  tenon_code (*get_or_build)(const tenon_blob_store* self, tenon_context* context,
                             const tenon_blob_key* key, tenon_blob_builder build, void* closure,
                             const tenon_blob** blob);

  // For a plugin that brings a cache of its own: its private folder, created by this call. NULL
  // means that nothing derived from this session's weights may or can reach a disk. Any thread.
  const char* (*own_folder)(const tenon_blob_store* self);

  // What `own_folder` held when each of the session's sealed folders was made, or NULL past the
  // last. It is read-only, and may not exist. Any thread.
  const char* (*sealed_folder)(const tenon_blob_store* self, size_t index);
};
#define TENON_BLOB_STORE_SIZE TENON_FIELD_END(tenon_blob_store, sealed_folder)

#endif  // TENON_ABI_EXT_BLOB_STORE_H_
