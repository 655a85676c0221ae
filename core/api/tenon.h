// Tenon for applications, in C. Link with -ltenon.
//
// A function that can fail returns NULL on success, or else an error that the caller releases.
// Structs follow tenon/abi/base.h: zero them, then set `size`. Every function may be called from
// any thread, and nothing that it is given is used after it returns.

#ifndef TENON_API_TENON_H_
#define TENON_API_TENON_H_

#include "tenon/abi/graph.h"
#include "tenon/abi/host.h"
#include "tenon/abi/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

TENON_EXPORT const char* tenon_version(void);

// NumPy's name for the type, such as "float32", and its width: 0 if there is no such type.
TENON_EXPORT const char* tenon_element_type_name(tenon_element_type type);
TENON_EXPORT size_t tenon_element_type_bits(tenon_element_type type);

// ---- Errors and reports

typedef struct tenon_error tenon_error;

TENON_EXPORT tenon_code tenon_error_code(const tenon_error* error);
TENON_EXPORT const char* tenon_error_message(const tenon_error* error);
TENON_EXPORT void tenon_error_release(tenon_error* error);

// Reports are JSON text, which the caller frees with this.
TENON_EXPORT void tenon_json_release(char* json);

// The plugins that can be found, with their devices and options, or why they cannot load.
// `plugin_path` is as in tenon_session_config.
TENON_EXPORT tenon_error* tenon_list_providers(const char* plugin_path, char** json);

// ---- Sessions

// Follows and stops slow work. Each function may be NULL, and may be called from any thread.
typedef struct tenon_monitor {
  size_t size;
  void* user;
  void (*progress)(void* user, const char* activity, uint64_t done, uint64_t total);
  bool (*is_cancelled)(void* user);
  // A finished piece of work, such as a node and its operator, in nanoseconds of CLOCK_MONOTONIC.
  void (*span)(void* user, const char* name, const char* category, int64_t begin, int64_t end);
} tenon_monitor;

#define TENON_MONITOR_SIZE TENON_FIELD_END(tenon_monitor, span)

// A tensor that Tenon owns, and that outlasts its session. On the host it shares memory with
// nothing but a donated input, and the caller may write to it. On a device it never changes, and
// `data` is no pointer.
typedef struct tenon_output tenon_output;

typedef struct tenon_named_tensor {
  size_t size;
  const char* name;
  const tenon_tensor* tensor;    // In the host's memory.
  const tenon_output* resident;  // In its place: a container, or a tensor on any device.
} tenon_named_tensor;
#define TENON_NAMED_TENSOR_SIZE TENON_FIELD_END(tenon_named_tensor, resident)

// The shape of one input, in one of several sets of shapes.
typedef struct tenon_input_shape {
  size_t size;
  size_t set;  // Counted from 0.
  const char* name;
  size_t rank;
  const int64_t* dims;
} tenon_input_shape;
#define TENON_INPUT_SHAPE_SIZE TENON_FIELD_END(tenon_input_shape, dims)

// Only the model is required.
typedef struct tenon_session_config {
  size_t size;

  // The model: a path, or else bytes.
  const char* model_path;
  const void* model_data;
  size_t model_size;
  const char* base_dir;      // Where external data lies. By default, beside the model's file.
  tenon_array initializers;  // tenon_named_tensor: replacements for the model's own.

  // Names or paths of libraries, in order of preference. By default, and as the fallback, cpu.
  const char* const* providers;
  size_t provider_count;
  const char* plugin_path;  // Folders to search after TENON_PLUGIN_PATH, separated by colons.
  tenon_array options;      // tenon_option, named PROVIDER.NAME.

  // By default, TENON_CACHE_DIR or the user's cache folder. Weights that come from the
  // application's memory are written to a disk only if this is set.
  const char* cache_dir;
  const char* const* sealed_dirs;  // Read-only caches made ahead, besides TENON_CACHE_SEALED.
  size_t sealed_dir_count;

  size_t threads;       // By default, one per usable core.
  size_t memory_limit;  // On the working memory of all runs together, and on each output, in bytes.
  tenon_precision precision;

  bool no_fallback;     // Fail rather than give nodes to a provider that is not listed.
  bool no_optimize;     // No folding, merging or fusion.
  bool no_cache;        // Pack weights into private memory.
  bool seal;            // Fill `cache_dir` as a sealed folder.
  bool partition_only;  // Compile nothing: the session can only be explained.

  const tenon_monitor* monitor;
  // tenon_input_shape. Each set is compiled now, and no other can be run. A set may leave out an
  // input whose shape the model fixes.
  tenon_array shapes;

  // In place of a model. Each value needs a name of its own, and is a tensor or of unknown kind. Of
  // a weight, only retain, release and borrow are called, and its bytes must last for the call.
  const tenon_graph* graph;
  bool graph_is_from_file;  // If so, the default cache may hold its weights.
} tenon_session_config;
#define TENON_SESSION_CONFIG_SIZE TENON_FIELD_END(tenon_session_config, graph_is_from_file)

// For a runtime that shares its graph with Tenon. Fills `groups` with a number for each node of the
// config's graph: -1 if the providers do not take it, or else its group, counted from 0. No path
// leaves a group and comes back, so each can become a session.
TENON_EXPORT tenon_error* tenon_group_nodes(const tenon_session_config* config, int32_t* groups);

typedef struct tenon_session tenon_session;

TENON_EXPORT tenon_error* tenon_session_create(const tenon_session_config* config,
                                               tenon_session** session);

// No other call on the session may be under way. Its outputs stay valid.
TENON_EXPORT void tenon_session_release(tenon_session* session);

typedef struct tenon_value_info {
  size_t size;
  const char* name;
  const tenon_type* type;
  bool has_default;  // An input that need not be fed.
} tenon_value_info;

#define TENON_VALUE_INFO_SIZE TENON_FIELD_END(tenon_value_info, has_default)

// tenon_value_info, in the model's order, valid for as long as the session.
TENON_EXPORT tenon_array tenon_session_inputs(const tenon_session* session);
TENON_EXPORT tenon_array tenon_session_outputs(const tenon_session* session);

// For each node: its provider and partition, the indices of the nodes that it reads from, the
// copies between host and device that it causes, and why each earlier provider declined it.
TENON_EXPORT tenon_error* tenon_session_explain(const tenon_session* session, char** json);

// What the cache did for the session, and where its weights are.
TENON_EXPORT tenon_error* tenon_session_stats(const tenon_session* session, char** json);

// ---- Runs

TENON_EXPORT const tenon_tensor* tenon_output_tensor(const tenon_output* output);
TENON_EXPORT void tenon_output_release(tenon_output* output);

// An output may also be a container, which never changes and has no tensor of its own: a sequence
// of items, a map whose two items are its keys and its values, or an empty optional. A full
// optional is just its content.
TENON_EXPORT tenon_type_kind tenon_output_kind(const tenon_output* output);
TENON_EXPORT size_t tenon_output_item_count(const tenon_output* output);
TENON_EXPORT tenon_error* tenon_output_copy_item(const tenon_output* output, size_t index,
                                                 tenon_output** item);

// These make what a run takes as `resident`. Both copy what they are given.
TENON_EXPORT tenon_error* tenon_output_from_tensor(const tenon_tensor* tensor, tenon_output** copy);
TENON_EXPORT tenon_error* tenon_output_from_items(tenon_type_kind kind,
                                                  const tenon_output* const* items, size_t count,
                                                  tenon_output** container);

// "host", or the provider on whose device it is.
TENON_EXPORT const char* tenon_output_device(const tenon_output* output);
// Copies it to the host.
TENON_EXPORT tenon_error* tenon_output_download(const tenon_output* output, tenon_output** copy);
// Copies an input to where the session first reads it, to be fed to any number of runs.
TENON_EXPORT tenon_error* tenon_session_upload(const tenon_session* session,
                                               const tenon_named_tensor* input,
                                               tenon_output** copy);

// Reads a serialised ONNX TensorProto, such as a .pb file of ONNX's test data.
TENON_EXPORT tenon_error* tenon_parse_tensor(const void* data, size_t size, tenon_output** tensor);

// An input whose memory is to hold an output of the same type and shape, such as a KV cache of a
// fixed size. It must be the host's, writable, and overlap no other input. The result is a view of
// it. If the run fails, its contents are undefined.
typedef struct tenon_donation {
  size_t size;
  const char* input;
  const char* output;
} tenon_donation;
#define TENON_DONATION_SIZE TENON_FIELD_END(tenon_donation, output)

typedef struct tenon_run_config {
  size_t size;
  tenon_array inputs;               // tenon_named_tensor
  const char* const* output_names;  // NULL for all outputs, in the model's order.
  size_t output_count;
  const tenon_monitor* monitor;
  // Those of the outputs that stay on the device that makes them. The others come to the host.
  const char* const* kept_names;
  size_t kept_count;
  tenon_array donations;  // tenon_donation
} tenon_run_config;
#define TENON_RUN_CONFIG_SIZE TENON_FIELD_END(tenon_run_config, donations)

// On success, fills `outputs` with output_count results. Runs of one session may overlap, and their
// shapes may differ. A failure leaves the session usable.
TENON_EXPORT tenon_error* tenon_session_run(const tenon_session* session,
                                            const tenon_run_config* config, tenon_output** outputs);

// ---- Models, for tools

// The model's own nodes in a valid order, each with its name, operator, inputs and outputs. A
// Gather from a constant also has `index_limit`, the size of the axis that it indexes.
TENON_EXPORT tenon_error* tenon_list_nodes(const char* model_path, char** json);

// The nodes that compute `outputs` from the model's inputs, or from the values named in `inputs`.
typedef struct tenon_model_part {
  size_t size;
  const char* model_path;
  const char* const* inputs;
  size_t input_count;
  const char* const* outputs;
  size_t output_count;
  // If not, large weights are external data in the model's own files, so load the part with the
  // model's folder as its base_dir.
  bool holds_weights;
} tenon_model_part;
#define TENON_MODEL_PART_SIZE TENON_FIELD_END(tenon_model_part, holds_weights)

// Both give a uint8 vector: a serialised ONNX model, or TensorProto.
TENON_EXPORT tenon_error* tenon_serialize_part(const tenon_model_part* part, tenon_output** bytes);
TENON_EXPORT tenon_error* tenon_serialize_tensor(const tenon_named_tensor* tensor,
                                                 tenon_output** bytes);

// ---- The cache

typedef int32_t tenon_cache_action;
enum {
  TENON_CACHE_LIST = 0,
  TENON_CACHE_VERIFY = 1,  // Checksums every entry, and removes the damaged ones.
  TENON_CACHE_PRUNE = 2,   // Removes the least recently used entries until the rest fit the limit.
  TENON_CACHE_CLEAR = 3,
};

// Acts on a cache, which disturbs no live session, and reports what is in it afterwards. NULL means
// the default for `cache_dir` and for `limit`, which is a size such as "500MB".
TENON_EXPORT tenon_error* tenon_cache_manage(tenon_cache_action action, const char* cache_dir,
                                             const char* limit, char** json);

#ifdef __cplusplus
}
#endif

#endif  // TENON_API_TENON_H_
