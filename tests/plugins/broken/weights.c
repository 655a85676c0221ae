// The broken provider's two caches: the host's store, and a folder of its own.

#include "tests/plugins/broken/weights.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { kMaxPath = 4096 };

typedef struct {
  const tenon_weight* weight;
  const Matrix* matrix;
  bool is_transposed;
} Job;

// Column after column.
static tenon_code Pack(const Job* job, tenon_context* context, float* packed) {
  const void* bytes = NULL;
  const tenon_code code = job->weight->borrow(job->weight, context, sizeof(float), &bytes);
  const int64_t depth = job->matrix->depth;
  const int64_t columns = job->matrix->columns;
  for (int64_t i = 0; code == TENON_OK && i < depth * columns; ++i) {
    packed[i] = ((const float*)bytes)[job->is_transposed ? i : i % depth * columns + i / depth];
  }
  return code;
}

static tenon_code BuildBlob(void* closure, tenon_context* context, tenon_blob_writer* writer) {
  const Job* job = closure;
  void* packed = NULL;
  const tenon_code code = writer->allocate(writer, job->weight->byte_count, &packed);
  return code == TENON_OK ? Pack(job, context, packed) : code;
}

static uint64_t Checksum(const void* bytes, size_t size) {
  uint64_t sum = 1;
  for (size_t i = 0; i < size; ++i) sum = sum * 1099511628211U + ((const uint8_t*)bytes)[i];
  return sum;
}

static bool ReadEntry(const char* path, void* packed, size_t size) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return false;
  uint64_t sum = 0;
  const bool is_whole =
      fread(&sum, sizeof(sum), 1, file) == 1 && fread(packed, 1, size, file) == size;
  fclose(file);
  return is_whole && (HAS("own_cache_unchecked") || sum == Checksum(packed, size));
}

static void WriteEntry(const char* path, const void* packed, size_t size) {
  char partial[kMaxPath + 32];
  snprintf(partial, sizeof(partial), "%s.%d", path, getpid());
  FILE* file = fopen(partial, "wb");
  if (file == NULL) return;
  const uint64_t sum = Checksum(packed, size);
  const bool is_whole =
      fwrite(&sum, sizeof(sum), 1, file) == 1 && fwrite(packed, 1, size, file) == size;
  if (fclose(file) != 0 || !is_whole || rename(partial, path) != 0) remove(partial);
}

// `folder` may be NULL.
static tenon_code LoadFromOwnCache(const Job* job, tenon_context* context, const char* folder,
                                   const char* name, Matrix* matrix) {
  const size_t size = job->weight->byte_count;
  matrix->data = matrix->owned = malloc(size);
  tenon_digest digest;
  tenon_code code = job->weight->digest(job->weight, context, &digest);
  if (code != TENON_OK) return code;
  const uint64_t key = HAS("own_cache_keyed_by_name") ? Checksum(name, strlen(name)) + size
                                                      : Checksum(&digest, sizeof(digest));
  char path[kMaxPath];
  snprintf(path, sizeof(path), "%s/%" PRIx64 "-%d", folder != NULL ? folder : "", key,
           job->is_transposed);
  if (folder != NULL && ReadEntry(path, matrix->owned, size)) return TENON_OK;
  code = Pack(job, context, matrix->owned);
  if (folder != NULL && code == TENON_OK) WriteEntry(path, matrix->owned, size);
  return code;
}

tenon_code LoadMatrix(const tenon_host* host, tenon_context* context, const tenon_value* value,
                      bool is_transposed, Matrix* matrix) {
  const tenon_weight* weight = value->constant;
  const int64_t depth = weight->dims[is_transposed];
  const int64_t columns = weight->dims[!is_transposed];
  *matrix = (Matrix){.depth = depth, .columns = columns, .column_step = 1, .row_step = depth};
  Job job = {weight, matrix, is_transposed};
  if (HAS("leaks_weight")) weight->retain(weight);
  if (HAS("keeps_borrowed")) {
    if (!is_transposed)
      *matrix = (Matrix){.depth = depth, .columns = columns, .column_step = columns, .row_step = 1};
    return weight->borrow(weight, context, sizeof(float), (const void**)&matrix->data);
  }

  const tenon_blob_store* store = host->get_extension(host, TENON_EXT_BLOB_STORE);
  if (store == NULL && !HAS("needs_store"))
    return LoadFromOwnCache(&job, context, NULL, "", matrix);
  if (strstr(FAULT, "own_cache") != NULL) {
    const char* folder = store->own_folder(store);
    // The suite sets this only where it watches the disk.
    const char* home = getenv("XDG_CACHE_HOME");
    if (HAS("own_cache_tells_secrets") && folder == NULL && home != NULL &&
        strstr(home, "tenon-conform-") != NULL)
      folder = home;
    return LoadFromOwnCache(&job, context, folder, value->name, matrix);
  }

  char recipe[256];
  snprintf(recipe, sizeof(recipe), "%s %zu %d %p", HAS("keyed_by_name") ? value->name : "",
           weight->byte_count, is_transposed && !HAS("recipe_lacks_attribute"),
           HAS("recipe_has_address") ? (const void*)weight : NULL);
  const tenon_blob_key key = {
      TENON_BLOB_KEY_SIZE, HAS("keyed_by_name") ? 0 : 1, &weight, {recipe, strlen(recipe)}};
  const tenon_code code = store->get_or_build(store, context, &key, BuildBlob, &job, &matrix->blob);
  if (code == TENON_OK) matrix->data = matrix->blob->data;
  return code;
}

void ReleaseMatrix(Matrix* matrix) {
  if (matrix->blob != NULL && !HAS("leaks_blob")) matrix->blob->release(matrix->blob);
  free(matrix->owned);
}
