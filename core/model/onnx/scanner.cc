#include "core/model/onnx/scanner.h"

#include <algorithm>
#include <climits>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace tenon::core {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// Protobuf parses anything up to this size, payloads included.
constexpr size_t kSmallSize = 1024;
constexpr int kMaxDepth = 100;

struct Field {
  int number;
  std::string_view whole;
  std::string_view payload;  // Of a length-delimited field.
};

// Splits the first field off `rest`.
std::optional<Field> NextField(std::string_view& rest) {
  // A stream per field, because one stream cannot span more than 2 GB.
  CodedInputStream stream(reinterpret_cast<const uint8_t*>(rest.data()),
                          static_cast<int>(std::min<size_t>(rest.size(), INT_MAX)));
  const uint32_t tag = stream.ReadTag();
  uint64_t length = 0;
  const bool is_delimited =
      WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
  if (tag == 0 ||
      !(is_delimited ? stream.ReadVarint64(&length) : WireFormatLite::SkipField(&stream, tag))) {
    return std::nullopt;
  }
  const size_t header = stream.CurrentPosition();
  if (length > rest.size() - header) return std::nullopt;
  const Field field{WireFormatLite::GetTagFieldNumber(tag), rest.substr(0, header + length),
                    rest.substr(header, length)};
  rest.remove_prefix(field.whole.size());
  return field;
}

bool Merge(std::string_view bytes, Message& message) {
  return bytes.size() <= INT_MAX && message.MergeFromString(bytes);
}

// Whether a tensor's field holds its elements just as memory does.
bool IsRawPayload(const onnx::TensorProto& tensor, int field) {
  using Tensor = onnx::TensorProto;
  return field == Tensor::kRawDataFieldNumber ||
         (field == Tensor::kFloatDataFieldNumber && tensor.data_type() == Tensor::FLOAT) ||
         (field == Tensor::kDoubleDataFieldNumber && tensor.data_type() == Tensor::DOUBLE);
}

void PointAt(onnx::TensorProto& tensor, std::string_view payload, const char* start) {
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  tensor.clear_external_data();
  const auto add = [&](const char* key, const std::string& value) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  };
  add("location", std::string(kInlineLocation));
  add("offset", std::to_string(payload.data() - start));
  add("length", std::to_string(payload.size()));
}

bool Scan(std::string_view bytes, Message& message, const char* start, int depth) {
  if (depth > kMaxDepth) return false;
  auto* const tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message);
  std::optional<Field> raw;
  std::string_view rest = bytes;
  // Small fields are merged in runs, each of which starts here.
  const char* unmerged = rest.data();
  while (!rest.empty()) {
    const std::optional<Field> field = NextField(rest);
    if (!field) return false;
    if (field->payload.size() <= kSmallSize) continue;
    if (!Merge({unmerged, field->whole.data()}, message)) return false;
    unmerged = rest.data();

    const FieldDescriptor* about = message.GetDescriptor()->FindFieldByNumber(field->number);
    if (tensor != nullptr && IsRawPayload(*tensor, field->number)) {
      if (raw && !Merge(raw->whole, message)) return false;
      raw = field;
    } else if (about != nullptr && about->type() == FieldDescriptor::TYPE_MESSAGE) {
      const auto& reflection = *message.GetReflection();
      Message* child = about->is_repeated() ? reflection.AddMessage(&message, about)
                                            : reflection.MutableMessage(&message, about);
      if (!Scan(field->payload, *child, start, depth + 1)) return false;
    } else if (!Merge(field->whole, message)) {
      return false;
    }
  }
  if (!Merge({unmerged, rest.data()}, message)) return false;
  if (!raw) return true;
  // A list that comes in several pieces has to be joined.
  if (tensor->float_data_size() != 0 || tensor->double_data_size() != 0) {
    tensor->Clear();
    return Merge(bytes, message);
  }
  tensor->clear_raw_data();
  if (tensor->data_location() != onnx::TensorProto::EXTERNAL) PointAt(*tensor, raw->payload, start);
  return true;
}

}  // namespace

bool ScanModel(std::string_view bytes, onnx::ModelProto& model) {
  return Scan(bytes, model, bytes.data(), 0);
}

}  // namespace tenon::core
