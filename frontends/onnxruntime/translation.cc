#include "frontends/onnxruntime/translation.h"

#include <algorithm>

#include "tenon/api/tenon.hpp"

namespace tenon::bridge {
namespace {

// ONNX Runtime numbers the later types in an order of its own.
bool IsNumeric(tenon_element_type type) {
  return type != TENON_UNDEFINED && type != TENON_STRING && type <= TENON_FLOAT4_E2M1;
}

struct BorrowedWeight : tenon_weight {
  const void* data;
};

}  // namespace

template <class T>
const T* Translation::Keep(const std::vector<T>& items) {
  T* const copy = std::pmr::polymorphic_allocator<T>(&memory_).allocate(items.size() + 1);
  std::uninitialized_copy(items.begin(), items.end(), copy);
  return copy;
}

const char* Translation::Keep(const std::string& text) {
  return Keep(std::vector(text.c_str(), text.c_str() + text.size() + 1));
}

Translation::Translation(Ort::ConstGraph graph) {
  for (const Ort::ConstNode& node : graph.GetNodes()) AddNode(node);
  const std::vector<tenon_value_id> outputs = ValuesOf(graph.GetOutputs(), /*are_produced=*/false);
  abi_ = {TENON_GRAPH_SIZE, detail::ArrayOf(values_), detail::ArrayOf(nodes_),
          inputs_.size(),   inputs_.data(),           outputs.size(),
          Keep(outputs)};
}

void Translation::AddNode(Ort::ConstNode node) {
  std::vector<Ort::ConstValueInfo> operands = node.GetInputs();
  std::ranges::copy(node.GetImplicitInputs(), std::back_inserter(operands));
  const std::vector<tenon_value_id> inputs = ValuesOf(operands, /*are_produced=*/false);
  const std::vector<tenon_value_id> outputs = ValuesOf(node.GetOutputs(), /*are_produced=*/true);
  std::vector<tenon_attribute> attributes;
  for (const Ort::ConstOpAttr& attribute : node.GetAttributes())
    attributes.push_back(AttributeOf(attribute));

  const auto is_plain = [&](tenon_value_id id) {
    return id == TENON_NO_VALUE || values_[id].type->kind == TENON_KIND_TENSOR;
  };
  const bool is_known = std::ranges::all_of(inputs, is_plain) &&
                        std::ranges::all_of(outputs, is_plain) &&
                        std::ranges::count(attributes, 0, &tenon_attribute::kind) == 0;
  const std::string name = node.GetName();
  nodes_.push_back({TENON_NODE_SIZE,
                    Keep(name.empty() ? node.GetOperatorType() : name),
                    is_known ? Keep(node.GetDomain()) : "onnxruntime",
                    is_known ? Keep(node.GetOperatorType()) : "Opaque",
                    is_known ? std::max(node.GetSinceVersion(), 1) : 1,
                    inputs.size(),
                    Keep(inputs),
                    outputs.size(),
                    Keep(outputs),
                    {Keep(attributes), is_known ? attributes.size() : 0, sizeof(tenon_attribute)}});
}

// A value that is met before any node produces it is a constant or an input.
std::vector<tenon_value_id> Translation::ValuesOf(const std::vector<Ort::ConstValueInfo>& infos,
                                                  bool are_produced) {
  std::vector<tenon_value_id> ids;
  for (const Ort::ConstValueInfo& info : infos) {
    const std::string name = info != nullptr ? info.GetName() : "";
    if (name.empty()) {
      ids.push_back(TENON_NO_VALUE);
      continue;
    }
    const auto [entry, is_new] = ids_.try_emplace(name, values_.size());
    ids.push_back(entry->second);
    if (!is_new) continue;
    tenon_value& value = values_.emplace_back(TENON_VALUE_SIZE, Keep(name), TypeOf(info));
    if (are_produced) continue;
    if (value.type->kind == TENON_KIND_TENSOR && info.IsConstantInitializer()) {
      Ort::ConstValue constant;
      Ort::ThrowOnError(info.GetInitializer(constant));
      value.constant = WeightOf(constant);
    } else {
      inputs_.push_back(entry->second);
    }
  }
  return ids;
}

const tenon_type* Translation::TypeOf(Ort::ConstValueInfo info) {
  tenon_type type{.size = TENON_TYPE_SIZE, .rank = TENON_DYNAMIC};
  const OrtTypeInfo* given = nullptr;
  const bool has_type =
      Ort::Status(Ort::GetApi().GetValueInfoTypeInfo(info, &given)).IsOK() && given != nullptr;
  if (!has_type || Ort::ConstTypeInfo(given).GetONNXType() != ONNX_TYPE_TENSOR)
    return Keep(std::vector{type});
  const Ort::ConstTensorTypeAndShapeInfo tensor =
      Ort::ConstTypeInfo(given).GetTensorTypeAndShapeInfo();
  if (!IsNumeric(tensor.GetElementType())) return Keep(std::vector{type});
  type.kind = TENON_KIND_TENSOR;
  type.element_type = tensor.GetElementType();
  if (tensor.HasShape()) {
    // The sizes of inner values are only the model's word, which ONNX Runtime does not hold it to.
    std::vector<int64_t> dims = tensor.GetShape();
    if (info.GetProducerNode().node != nullptr) std::ranges::fill(dims, TENON_DYNAMIC);
    type.rank = std::ssize(dims);
    type.dims = Keep(dims);
    type.dim_names = Keep(std::vector<const char*>(dims.size(), ""));
  }
  return Keep(std::vector{type});
}

const tenon_weight* Translation::WeightOf(const OrtValue* value) {
  const Ort::ConstValue tensor(value);
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  const std::vector<int64_t> dims = info.GetShape();
  const auto ignore = [](const tenon_weight* /*self*/) {};
  return Keep(std::vector{BorrowedWeight{
      {.size = TENON_WEIGHT_SIZE,
       .element_type = info.GetElementType(),
       .rank = dims.size(),
       .dims = Keep(dims),
       .byte_count =
           (info.GetElementCount() * tenon_element_type_bits(info.GetElementType()) + 7) / 8,
       .retain = ignore,
       .release = ignore,
       .borrow = [](const tenon_weight* self, tenon_context* /*context*/, size_t /*alignment*/,
                    const void** bytes) -> tenon_code {
         *bytes = static_cast<const BorrowedWeight*>(self)->data;
         return TENON_OK;
       }},
      tensor.GetTensorRawData()}});
}

tenon_attribute Translation::AttributeOf(Ort::ConstOpAttr attribute) {
  const OrtOpAttrType type = attribute.GetType();
  const auto read = [&]<class T>(bool is_single, std::vector<T> items) {
    Ort::ThrowOnError(is_single ? attribute.GetValue(items.emplace_back())
                                : attribute.GetValueArray(items));
    return items;
  };
  const auto of = [&](tenon_attribute_kind kind, const auto& items) {
    return tenon_attribute{TENON_ATTRIBUTE_SIZE, Keep(attribute.GetName()), kind, items.size(),
                           Keep(items)};
  };
  if (type == ORT_OP_ATTR_INT || type == ORT_OP_ATTR_INTS)
    return of(TENON_ATTRIBUTE_INTS, read(type == ORT_OP_ATTR_INT, std::vector<int64_t>{}));
  if (type == ORT_OP_ATTR_FLOAT || type == ORT_OP_ATTR_FLOATS)
    return of(TENON_ATTRIBUTE_FLOATS, read(type == ORT_OP_ATTR_FLOAT, std::vector<float>{}));
  if (type == ORT_OP_ATTR_STRING || type == ORT_OP_ATTR_STRINGS) {
    std::vector<tenon_string> strings;
    for (const std::string& text : read(type == ORT_OP_ATTR_STRING, std::vector<std::string>{}))
      strings.push_back({Keep(text), text.size()});
    return of(TENON_ATTRIBUTE_STRINGS, strings);
  }
  if (type != ORT_OP_ATTR_TENSOR) return {};
  Ort::Value& tensor = attribute_tensors_.emplace_back(nullptr);
  Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(tensor));
  return IsNumeric(tensor.GetTensorTypeAndShapeInfo().GetElementType())
             ? of(TENON_ATTRIBUTE_TENSORS, std::vector{WeightOf(tensor)})
             : tenon_attribute{};
}

}  // namespace tenon::bridge
