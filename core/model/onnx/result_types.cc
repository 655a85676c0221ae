#include "core/model/onnx/result_types.h"

#include <map>

namespace tenon::core {
namespace {

// For each output, the input whose type it has, or 'f' for float32 or 'i' for int32. With
// `keeps_shape`, the first output has the first input's shape too.
onnx::OpSchema SchemaOf(std::string_view results, bool keeps_shape) {
  onnx::OpSchema schema;
  schema.Input(0, "inputs", "", "T", onnx::OpSchema::Variadic, false)
      .Output(0, "outputs", "", "T", onnx::OpSchema::Variadic, false)
      .TypeConstraint("T", onnx::OpSchema::all_tensor_types_ir4(), "")
      .TypeAndShapeInferenceFunction([=](onnx::InferenceContext& context) {
        for (size_t i = 0; i < std::min(results.size(), context.getNumOutputs()); ++i) {
          if (results[i] == 'f' || results[i] == 'i') {
            onnx::updateOutputElemType(
                context, i,
                results[i] == 'f' ? onnx::TensorProto::FLOAT : onnx::TensorProto::INT32);
          } else {
            onnx::propagateElemTypeFromInputToOutput(context, results[i] - '0', i);
          }
        }
        if (keeps_shape && onnx::hasInputShape(context, 0))
          onnx::propagateShapeFromInputToOutput(context, 0, 0);
      });
  schema.Finalize();
  return schema;
}

class Schemas final : public onnx::ISchemaRegistry {
 public:
  const onnx::OpSchema* GetSchema(const std::string& key, const int version,
                                  const std::string& domain) const override {
    const onnx::OpSchema* standard = onnx::OpSchemaRegistry::Schema(key, version, domain);
    if (standard != nullptr || (!domain.empty() && domain != "com.microsoft")) return standard;
    static const std::map<std::string, onnx::OpSchema> kOthers{
        {"Attention", SchemaOf("00", false)},
        {"BiasGelu", SchemaOf("0", true)},
        {"DynamicQuantizeMatMul", SchemaOf("f", false)},
        {"EmbedLayerNormalization", SchemaOf("2i2", false)},
        {"FastGelu", SchemaOf("0", true)},

        {"Gelu", SchemaOf("0", true)},
        {"GroupQueryAttention", SchemaOf("000", false)},
        {"LayerNormalization", SchemaOf("0ff", true)},
        {"MatMulIntegerToFloat", SchemaOf("2", false)},
        {"MatMulNBits", SchemaOf("0", false)},
        {"MultiHeadAttention", SchemaOf("000", false)},
        {"QLinearAdd", SchemaOf("0", false)},
        {"QuickGelu", SchemaOf("0", true)},
        {"RotaryEmbedding", SchemaOf("0", true)},
        {"SimplifiedLayerNormalization", SchemaOf("0f", true)},
        {"SkipLayerNormalization", SchemaOf("0ff0", true)},
        {"SkipSimplifiedLayerNormalization", SchemaOf("0ff0", true)},
    };
    const auto found = kOthers.find(key);
    return found != kOthers.end() ? &found->second : nullptr;
  }
};

}  // namespace

const onnx::ISchemaRegistry& SchemasForInference() {
  static const Schemas kSchemas;
  return kSchemas;
}

}  // namespace tenon::core
