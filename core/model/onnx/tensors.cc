#include "core/model/onnx/tensors.h"

#include <algorithm>
#include <charconv>

#include "core/model/onnx/ordering.h"
#include "core/model/onnx/scanner.h"
#include "tenon/sdk/stage.h"
#include "tenon/sdk/strings.h"

namespace tenon::core {
namespace {

using onnx::TensorProto;

constexpr size_t kInferenceSize = 1024;
// No file has this name either.
constexpr std::string_view kAdoptedLocation{"#\0adopted", 9};

template <class... Parts>
void RequireOf(const TensorProto& tensor, bool condition, const Parts&... parts) {
  if (!condition) sdk::Fail(TENON_INVALID_MODEL, "tensor '", tensor.name(), "' ", parts...);
}

TensorHeader HeaderOf(const TensorProto& tensor) {
  TensorHeader header{
      tensor.name(), tensor.data_type(), {tensor.dims().begin(), tensor.dims().end()}};
  RequireOf(tensor, sdk::ElementBits(header.type) != 0, "has the unknown element type ",
            header.type);
  try {
    sdk::ElementCount(header.shape);
  } catch (const sdk::Error& error) {
    RequireOf(tensor, false, "is invalid: ", error.what());
  }
  return header;
}

const std::string* ExternalField(const TensorProto& tensor, std::string_view key) {
  if (tensor.data_location() != TensorProto::EXTERNAL) return nullptr;
  for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == key) return &entry.value();
  }
  return nullptr;
}

uint64_t ExternalNumber(const TensorProto& tensor, std::string_view key, uint64_t absent) {
  const std::string* text = ExternalField(tensor, key);
  if (text == nullptr) return absent;
  uint64_t number = 0;
  const char* end = text->data() + text->size();
  const std::from_chars_result result = std::from_chars(text->data(), end, number);
  RequireOf(tensor, result.ec == std::errc() && result.ptr == end, "has the ", key, " '", *text,
            "', expected a number");
  return number;
}

// The low `size` bytes of each number. ONNX widens small elements to store them in a list.
template <class List>
std::string Narrowed(const List& list, size_t size) {
  std::string bytes;
  bytes.reserve(list.size() * size);
  for (const auto number : list) {
    bytes.append(reinterpret_cast<const char*>(&number), std::min(size, sizeof(number)));
  }
  return bytes;
}

std::string ListedBytes(const TensorProto& tensor) {
  const size_t size = std::max<size_t>(sdk::ElementSize(tensor.data_type()), 1);
  return Narrowed(tensor.float_data(), size) + Narrowed(tensor.double_data(), size) +
         Narrowed(tensor.int32_data(), size) + Narrowed(tensor.int64_data(), size) +
         Narrowed(tensor.uint64_data(), size);
}

}  // namespace

void ForEachTensor(onnx::ModelProto& model, const std::function<void(TensorProto&, bool)>& visit) {
  const auto visit_node = [&](onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) visit(*attribute.mutable_t(), false);
      for (TensorProto& tensor : *attribute.mutable_tensors()) visit(tensor, false);
      if (!attribute.has_g()) continue;
      for (TensorProto& tensor : *attribute.mutable_g()->mutable_initializer())
        visit(tensor, false);
    }
  };
  for (TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) visit(tensor, true);
  ForEachNode(*model.mutable_graph()->mutable_node(), visit_node);
  for (onnx::FunctionProto& function : *model.mutable_functions())
    ForEachNode(*function.mutable_node(), visit_node);
}

void TensorTable::Adopt(onnx::ModelProto& model) {
  ForEachTensor(
      model, [this](TensorProto& tensor, bool is_initializer) { Adopt(tensor, is_initializer); });
}

void TensorTable::Adopt(TensorProto& tensor, bool is_initializer) {
  const TensorHeader header = HeaderOf(tensor);
  sdk::Weight weight = is_initializer ? host_.Supplied(header) : sdk::Weight();
  if (!weight) weight = MakeWeight(tensor, header);
  if (header.type == TENON_STRING) return;

  tensor.Clear();
  tensor.set_name(header.name);
  tensor.set_data_type(header.type);
  tensor.mutable_dims()->Assign(header.shape.begin(), header.shape.end());
  const bool may_list_sizes = header.type == TENON_INT64 && header.shape.size() == 1 &&
                              header.shape[0] <= sdk::kMaxEvaluatedElements;
  if (weight.byte_count() <= kInferenceSize || may_list_sizes) {
    tensor.set_raw_data(host_.BytesOf(weight));
    return;
  }
  tensor.set_data_location(TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", std::string(kAdoptedLocation)},
                                   {"offset", std::to_string(weights_.size())}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  weights_.push_back(std::move(weight));
}

sdk::Weight TensorTable::WeightOf(const TensorProto& tensor) const {
  const std::string* location = ExternalField(tensor, "location");
  if (location != nullptr && *location == kAdoptedLocation) {
    return weights_.at(ExternalNumber(tensor, "offset", 0));
  }
  return MakeWeight(tensor, HeaderOf(tensor));
}

sdk::Weight TensorTable::MakeWeight(const TensorProto& tensor, const TensorHeader& header) const {
  if (header.type == TENON_STRING) {
    RequireOf(tensor, tensor.string_data_size() == sdk::ElementCount(header.shape), "has ",
              tensor.string_data_size(), " strings, but its shape is ", header.shape);
    return host_.Copied(header, sdk::PackStrings(tensor.string_data()));
  }
  const size_t expected = sdk::ByteCount(header.type, header.shape);
  const auto require_size = [&](size_t actual) {
    RequireOf(tensor, actual == expected, "has ", actual, " bytes, but ",
              sdk::TypeName(header.type), header.shape, " takes ", expected);
  };
  if (tensor.data_location() != TensorProto::EXTERNAL) {
    const std::string listed = ListedBytes(tensor);
    const std::string& bytes = listed.empty() ? tensor.raw_data() : listed;
    require_size(bytes.size());
    return host_.Copied(header, bytes);
  }
  const std::string* location = ExternalField(tensor, "location");
  RequireOf(tensor, location != nullptr, "is external, but names no file");
  require_size(ExternalNumber(tensor, "length", expected));
  const uint64_t offset = ExternalNumber(tensor, "offset", 0);
  return *location == kInlineLocation ? host_.Inline(header, offset)
                                      : host_.External(header, *location, offset);
}

}  // namespace tenon::core
