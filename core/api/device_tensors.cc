// The functions of the C API that move tensors between the host and devices.
#include "core/api/boundary.h"

namespace core = tenon::core;

const char* tenon_output_device(const tenon_output* output) {
  return output->tensor.device != nullptr ? output->tensor.device->name().c_str() : "host";
}

tenon_error* tenon_output_download(const tenon_output* output, tenon_output** copy) {
  return core::ApiCall([&] { *copy = new tenon_output{core::Download(output->tensor)}; });
}

tenon_error* tenon_session_upload(const tenon_session* session, const tenon_named_tensor* input,
                                  tenon_output** copy) {
  return core::ApiCall(
      [&] { *copy = new tenon_output{session->session.Upload(core::FeedOf(input))}; });
}
