// The functions of the C API that read and write ONNX's formats.

#include "core/api/boundary.h"
#include "core/model/parse.h"
#include "tenon/sdk/strings.h"

namespace core = tenon::core;
namespace sdk = tenon::sdk;

namespace {

tenon_output* OutputOf(sdk::ElementType type, const sdk::Shape& shape, const core::Bytes& bytes) {
  return new tenon_output{
      {type, shape, bytes.data(), nullptr, std::const_pointer_cast<void>(bytes.owner)}};
}

tenon_output* OutputOf(std::string_view bytes) {
  return OutputOf(TENON_UINT8, {std::ssize(bytes)}, core::CopyBytes(bytes));
}

}  // namespace

tenon_error* tenon_parse_tensor(const void* data, size_t size, tenon_output** tensor) {
  return core::ApiCall([&] {
    const core::ParsedTensor parsed = core::ParseTensor({static_cast<const char*>(data), size});
    if (parsed.type == TENON_STRING) {
      const auto strings = sdk::UnpackStrings(parsed.bytes.data(), sdk::ElementCount(parsed.shape));
      *tensor = new tenon_output{core::Download({TENON_STRING, parsed.shape, strings.data()})};
    } else {
      *tensor = OutputOf(parsed.type, parsed.shape, parsed.bytes);
    }
  });
}

tenon_error* tenon_serialize_tensor(const tenon_named_tensor* tensor, tenon_output** bytes) {
  return core::ApiCall([&] {
    const core::Feed feed = core::FeedOf(tensor);
    const tenon_tensor& full = feed.tensor;
    sdk::Require(full.device == TENON_DEVICE_HOST, "the tensor is on a device");
    sdk::Require(full.element_type != TENON_STRING, "a string tensor cannot be serialised");
    const sdk::Dims dims = sdk::DimsOf(full);
    *bytes = OutputOf(core::WriteTensor(
        {std::string(feed.name), full.element_type, {dims.begin(), dims.end()}},
        {static_cast<const char*>(full.data), sdk::ByteCount(full.element_type, dims)}));
  });
}

tenon_error* tenon_serialize_part(const tenon_model_part* part, tenon_output** bytes) {
  return core::ApiCall([&] {
    const tenon_model_part full = core::Completed(part, "the part");
    const core::ModelLocation location{.path = core::TextOrEmpty(full.model_path)};
    core::ModelFiles files(location);
    *bytes = OutputOf(
        core::WriteModelPart(files, {{full.inputs, full.inputs + full.input_count},
                                     {full.outputs, full.outputs + full.output_count},
                                     full.holds_weights ? "" : location.path.filename().string()}));
  });
}
