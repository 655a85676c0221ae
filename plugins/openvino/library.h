// The part of OpenVINO's C API that the provider uses. The library is optional and its name changes
// with each release, so it is found and loaded at run time.
#ifndef TENON_PLUGINS_OPENVINO_LIBRARY_H_
#define TENON_PLUGINS_OPENVINO_LIBRARY_H_

#include <cstdint>
#include <memory>
#include <string>

namespace tenon::openvino {

// Its opaque types.
struct OvCore;
struct OvModel;
struct OvCompiled;
struct OvRequest;
struct OvTensor;
struct OvPort;

struct OvShape {
  int64_t rank;
  const int64_t* dims;
};
struct OvVersion {
  const char* build;
  const char* description;
};

// Each function is named as in OpenVINO, less the "ov_". One that gives an int gives 0 on success.
struct Library {
  // `path` is the option's value. It stays loaded.
  explicit Library(std::string_view path);

  // Throws with OpenVINO's own message, unless `status` is 0.
  void Check(int status, int32_t code, const char* action) const;
  // Calls a function whose last argument gives an object, and owns that.
  template <class T, class Function, class... Arguments>
  std::shared_ptr<T> Make(void (*release)(T*), int32_t code, const char* action, Function function,
                          Arguments... arguments) const {
    T* object = nullptr;
    Check(function(arguments..., &object), code, action);
    return {object, release};
  }

  std::string version;

  int (*get_openvino_version)(OvVersion*);
  void (*version_free)(OvVersion*);
  const char* (*get_last_err_msg)();
  void (*free)(const char*);

  int (*core_create)(OvCore**);
  void (*core_free)(OvCore*);
  int (*core_get_property)(const OvCore*, const char* device, const char* key, char** value);
  int (*core_set_property)(const OvCore*, const char* device, ...);
  int (*core_read_model)(const OvCore*, const char* path, const char* weights, OvModel**);
  int (*core_read_model_from_memory_buffer)(const OvCore*, const char*, size_t, const OvTensor*,
                                            OvModel**);
  void (*model_free)(OvModel*);
  int (*core_compile_model)(const OvCore*, const OvModel*, const char* device, size_t, OvCompiled**,
                            ...);
  int (*core_import_model)(const OvCore*, const char*, size_t, const char* device, OvCompiled**);

  int (*compiled_model_export_model)(const OvCompiled*, const char* path);
  int (*compiled_model_input_by_index)(const OvCompiled*, size_t, OvPort**);
  int (*compiled_model_inputs_size)(const OvCompiled*, size_t*);
  int (*compiled_model_create_infer_request)(const OvCompiled*, OvRequest**);
  void (*compiled_model_free)(OvCompiled*);
  int (*port_get_element_type)(const OvPort*, int* type);
  void (*output_const_port_free)(OvPort*);

  int (*infer_request_set_input_tensor_by_index)(OvRequest*, size_t, const OvTensor*);
  int (*infer_request_get_output_tensor_by_index)(const OvRequest*, size_t, OvTensor**);
  int (*infer_request_infer)(OvRequest*);
  void (*infer_request_free)(OvRequest*);

  int (*tensor_create)(int type, OvShape, OvTensor**);
  int (*tensor_set_shape)(OvTensor*, OvShape);
  int (*tensor_get_shape)(const OvTensor*, OvShape*);
  int (*tensor_get_byte_size)(const OvTensor*, size_t*);
  int (*tensor_data)(const OvTensor*, void**);
  void (*tensor_free)(OvTensor*);
  int (*shape_free)(OvShape*);
};

}  // namespace tenon::openvino

#endif  // TENON_PLUGINS_OPENVINO_LIBRARY_H_
