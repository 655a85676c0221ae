// The one symbol that a plugin exports. This header brings in the whole mandatory ABI.

#ifndef TENON_ABI_PLUGIN_H_
#define TENON_ABI_PLUGIN_H_

#include "tenon/abi/provider.h"

#ifdef __cplusplus
extern "C" {
#endif

// The newest version of an operator set that the plugin knows.
typedef struct tenon_opset {
  size_t size;
  const char* domain;
  int64_t version;
} tenon_opset;

#define TENON_OPSET_SIZE TENON_FIELD_END(tenon_opset, version)

// Users set it as PLUGIN.NAME. The host rejects any name that is not declared.
typedef struct tenon_option_spec {
  size_t size;
  const char* name;
  const char* default_value;
  const char* description;
} tenon_option_spec;

#define TENON_OPTION_SPEC_SIZE TENON_FIELD_END(tenon_option_spec, description)

// Constant for as long as the library is loaded. Keep all state in the provider: many sessions, and
// even two hosts, may use the library at once.
typedef struct tenon_plugin {
  size_t size;
  uint32_t abi_major;  // TENON_ABI_MAJOR

  // Whether the library may be unloaded once its providers are destroyed. If not, it stays loaded.
  bool may_unload;

  const char* name;  // Lower-case letters, digits and _, as in libtenon_NAME.so.
  const char* version;
  tenon_array opsets;   // tenon_opset. Nodes of other domains or newer versions are not offered.
  tenon_array options;  // tenon_option_spec

  // Makes the provider for one session. Any thread, possibly several at once.
  tenon_code (*create_provider)(const tenon_host* host, tenon_context* context,
                                tenon_provider** provider);
} tenon_plugin;

#define TENON_PLUGIN_SIZE TENON_FIELD_END(tenon_plugin, create_provider)

// Any thread, any number of times. It must be quick, and touch no device.
TENON_EXPORT const tenon_plugin* tenon_get_plugin(void);

#ifdef __cplusplus
}
#endif

#endif  // TENON_ABI_PLUGIN_H_
