// A graph that owns its structure and shares its weights.

#ifndef TENON_SDK_GRAPH_H_
#define TENON_SDK_GRAPH_H_

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tenon/abi/graph.h"
#include "tenon/sdk/shape.h"
#include "tenon/sdk/weight.h"

namespace tenon::sdk {

using ValueId = tenon_value_id;
using NodeId = int32_t;
inline constexpr ValueId kNoValue = TENON_NO_VALUE;
inline constexpr NodeId kNoNode = -1;

// What is known of a value before the run.
struct Type {
  tenon_type_kind kind = TENON_KIND_UNKNOWN;
  ElementType element_type = TENON_UNDEFINED;
  bool has_rank = false;
  Shape shape;                         // A dimension may be TENON_DYNAMIC.
  std::vector<std::string> dim_names;  // One per dimension, or none at all.
  std::shared_ptr<const Type> contained;

  static Type Tensor(ElementType element_type, Shape shape) {
    return {TENON_KIND_TENSOR, element_type, true, std::move(shape)};
  }

  // Whether a tensor of this shape agrees with all that is known.
  bool Admits(Dims actual) const;

  // Such as "float32[batch, 3, ?]".
  std::string Text() const;
};

struct Value {
  std::string name;
  Type type;
  Weight constant;
};

struct Attribute {
  std::string name;
  // In the order of tenon_attribute_kind. A single value is a list of one.
  std::variant<std::vector<int64_t>, std::vector<float>, std::vector<std::string>,
               std::vector<Weight>>
      values;
};

struct Node {
  std::string name;
  std::string domain;
  std::string op_type;
  int64_t version = 0;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<Attribute> attributes;

  // Whether it is this operator of the default domain.
  bool Is(std::string_view type) const { return op_type == type && domain.empty(); }

  // kNoValue if it is left out.
  ValueId Input(size_t index) const { return index < inputs.size() ? inputs[index] : kNoValue; }
  ValueId Output(size_t index) const { return index < outputs.size() ? outputs[index] : kNoValue; }

  // Null if the attribute is absent.
  template <class T>
  const std::vector<T>* Find(std::string_view attribute_name) const {
    for (const Attribute& attribute : attributes) {
      if (attribute.name != attribute_name) continue;
      const auto* values = std::get_if<std::vector<T>>(&attribute.values);
      Require(values != nullptr, "attribute '", attribute_name, "' has the wrong type");
      return values;
    }
    return nullptr;
  }

  int64_t Int(std::string_view attribute, int64_t fallback) const;
  float Float(std::string_view attribute, float fallback) const;
  std::string String(std::string_view attribute, std::string fallback) const;
  std::vector<int64_t> Ints(std::string_view attribute, std::vector<int64_t> fallback = {}) const;

  // The operator, after its domain and a dot unless that is the default one.
  std::string QualifiedOp() const {
    return domain.empty() ? op_type : StrCat(domain, ".", op_type);
  }
  // Such as "node 'conv1' (Conv)".
  std::string Text() const;
};

struct Graph {
  std::vector<Value> values;
  std::vector<Node> nodes;  // In topological order.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;

  static Graph FromAbi(const tenon_graph& graph);
};

// Runs `body`, and names `node` in any error that it throws.
template <class Body>
auto AtNode(const Node& node, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    Fail(error.code(), node.Text(), ": ", error.what());
  }
}

}  // namespace tenon::sdk

#endif  // TENON_SDK_GRAPH_H_
