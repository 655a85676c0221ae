#include "core/model/onnx/sparse.h"

#include <cstring>

#include "core/model/onnx/ordering.h"

namespace tenon::core {
namespace {

constexpr size_t kMaxDenseBytes = size_t{1} << 30;

class Densifier {
 public:
  Densifier(const TensorTable& tensors, ReaderHost& host) : tensors_(tensors), host_(host) {}

  void operator()(onnx::GraphProto& graph) {
    for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer())
      *graph.add_initializer() = Dense(sparse);
    graph.clear_sparse_initializer();
  }

  void operator()(onnx::NodeProto& node) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) (*this)(*attribute.mutable_g());
      if (node.op_type() != "Constant" || !attribute.has_sparse_tensor()) continue;
      *attribute.mutable_t() = Dense(attribute.sparse_tensor());
      attribute.clear_sparse_tensor();
      attribute.set_name("value");
      attribute.set_type(onnx::AttributeProto::TENSOR);
    }
  }

 private:
  onnx::TensorProto Dense(const onnx::SparseTensorProto& sparse) {
    const std::string& name = sparse.values().name();
    const auto require = [&](bool condition, tenon_code code, const auto&... problem) {
      if (!condition) sdk::Fail(code, "the sparse tensor '", name, "' ", problem...);
    };
    const sdk::Shape shape(sparse.dims().begin(), sparse.dims().end());
    const sdk::Weight values = tensors_.WeightOf(sparse.values());
    const size_t size = sdk::ElementSize(values.type());
    require(size != 0 && values.type() != TENON_STRING, TENON_UNSUPPORTED, "is of ",
            sdk::TypeName(values.type()));
    const size_t byte_count = sdk::ByteCount(values.type(), shape);
    require((total_ += byte_count) <= kMaxDenseBytes, TENON_UNSUPPORTED,
            "takes the model's sparse tensors past ", kMaxDenseBytes, " bytes");

    onnx::TensorProto dense;
    dense.set_name(name);
    dense.set_data_type(values.type());
    *dense.mutable_dims() = sparse.dims();
    std::string& bytes = *dense.mutable_raw_data();
    bytes.resize(byte_count);
    const int64_t count = sdk::ElementCount(values.shape());
    if (count == 0) return dense;

    // An index counts either all elements, or along each axis.
    const sdk::Weight indices = tensors_.WeightOf(sparse.indices());
    const bool is_flat = indices.shape() == sdk::Shape{count};
    require(indices.type() == TENON_INT64 &&
                (is_flat || indices.shape() == sdk::Shape{count, std::ssize(shape)}),
            TENON_INVALID_MODEL, "has ", count, " values, but its indices are ",
            sdk::TypeName(indices.type()), indices.shape());
    const sdk::Shape limits = is_flat ? sdk::Shape{sdk::ElementCount(shape)} : shape;
    const std::string numbers(host_.BytesOf(values));
    const std::string positions(host_.BytesOf(indices));
    const char* next = positions.data();
    for (int64_t i = 0; i < count; ++i) {
      int64_t element = 0;
      for (const int64_t limit : limits) {
        int64_t index = 0;
        std::memcpy(&index, std::exchange(next, next + sizeof(index)), sizeof(index));
        require(index >= 0 && index < limit, TENON_INVALID_MODEL, "has the index ", index,
                ", outside ", shape);
        element = element * limit + index;
      }
      numbers.copy(&bytes[element * size], size, i * size);
    }
    return dense;
  }

  const TensorTable& tensors_;
  ReaderHost& host_;
  size_t total_ = 0;
};

}  // namespace

void Densify(onnx::ModelProto& model, const TensorTable& tensors, ReaderHost& host) {
  Densifier densifier(tensors, host);
  densifier(*model.mutable_graph());
  ForEachNode(*model.mutable_graph()->mutable_node(), std::ref(densifier));
  for (onnx::FunctionProto& function : *model.mutable_functions())
    ForEachNode(*function.mutable_node(), std::ref(densifier));
}

}  // namespace tenon::core
