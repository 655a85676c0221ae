#include "tests/conformance/cases/builder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include "onnx/defs/parser.h"

namespace tenon::conform {
namespace {

constexpr Flavour kFlavours[] = {
    {.has_constants = true, .changes_shapes = true, .is_usual = true},
    {.has_constants = true, .changes_shapes = false},
    {.has_constants = false, .changes_shapes = true, .varies_types = true},
    {.has_constants = true, .changes_shapes = true, .has_empty = true},
    {.has_constants = true, .changes_shapes = false, .has_special_values = true},
    {.has_constants = false, .changes_shapes = false},
};

int64_t DrawSize(std::mt19937& random, int64_t least, int64_t most) {
  std::vector<int64_t> sizes{least, most};
  for (const int64_t size :
       {2, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 24, 31, 32, 33, 47, 63, 64, 65, 97, 128, 131}) {
    if (size > least && size < most) sizes.push_back(size);
  }
  return sizes[random() % sizes.size()];
}

void Declare(onnx::ValueInfoProto& input, const std::vector<const Tensor*>& runs,
             std::map<sdk::Shape, size_t>& symbols) {
  onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(runs[0]->type);
  onnx::TensorShapeProto& shape = *type.mutable_shape();
  for (size_t axis = 0; axis < runs[0]->shape.size(); ++axis) {
    sdk::Shape sizes;
    for (const Tensor* tensor : runs) sizes.push_back(tensor->shape.at(axis));
    if (sizes == sdk::Shape(sizes.size(), sizes[0])) {
      shape.add_dim()->set_dim_value(sizes[0]);
    } else {
      shape.add_dim()->set_dim_param(
          sdk::StrCat("size", symbols.try_emplace(sizes, symbols.size()).first->second));
    }
  }
}

}  // namespace

Builder::Builder(const Seeding& seeding, const Flavour& flavour, Specials specials,
                 std::seed_seq& seed, int run)
    : is_coarse_(seeding.is_coarse),
      flavour_(flavour),
      specials_(flavour.has_special_values ? specials : kFinite),
      may_be_empty_(flavour.has_empty && run % 2 == 1),
      opset_(std::clamp<int64_t>(seeding.opset, 13, 21)),
      fixed_(seed),
      // The last run returns to the first one's shapes.
      sizes_(fixed_() + (flavour.changes_shapes ? run % 4 : 0)),
      data_(fixed_() + run) {}

int64_t Builder::Int(int64_t low, int64_t high) {
  return std::uniform_int_distribution(low, high)(fixed_);
}

int64_t Builder::Size(int64_t most) { return DrawSize(fixed_, 1, most); }

sdk::ElementType Builder::Type(std::initializer_list<sdk::ElementType> others) {
  return flavour_.varies_types && others.size() != 0 && Coin() ? Pick(others) : TENON_FLOAT32;
}

int64_t Builder::Free(int64_t most, int64_t least) {
  if (least == 0 && may_be_empty_ && sizes_() % 2 == 0) return 0;
  return DrawSize(sizes_, std::max<int64_t>(least, 1), most);
}

sdk::Shape Builder::FreeShape(int64_t rank, int64_t least) {
  constexpr int64_t kMostByRank[] = {0, 1031, 131, 33, 17, 7};
  sdk::Shape shape(rank);
  for (int64_t& size : shape) size = Free(kMostByRank[rank], least);
  return shape;
}

Tensor Builder::Fill(const sdk::Shape& shape, sdk::ElementType type,
                     const std::function<double()>& next) const {
  Tensor tensor{type, shape, std::string(sdk::ByteCount(type, shape), '\0')};
  sdk::VisitNumber(type, [&]<class T>(T element) {
    for (size_t at = 0; at < tensor.bytes.size(); at += sizeof(T)) {
      element = static_cast<T>(next());
      if constexpr (std::is_same_v<T, float>) {
        if (is_coarse_)
          element = std::bit_cast<float>(std::bit_cast<uint32_t>(element) & 0xFFFF0000);
      }
      std::memcpy(&tensor.bytes[at], &element, sizeof(T));
    }
  });
  return tensor;
}

Tensor Builder::Random(std::mt19937& random, const sdk::Shape& shape, sdk::ElementType type,
                       Values values, double scale) const {
  std::normal_distribution<double> normal;
  const bool is_integer = sdk::Contains(sdk::kIntegers, type);
  return Fill(shape, type, [&]() -> double {
    if (type == TENON_BOOL || values == Values::kFew)
      return static_cast<double>(random() % (type == TENON_BOOL ? 2 : 3));
    double value = normal(random);
    if (values == Values::kPositive || type == TENON_UINT8) value = std::abs(value);
    if (values != Values::kAny) value += std::copysign(0.25, value);
    return value * (is_integer ? 4 : scale);
  });
}

std::string Builder::AddInput(Tensor tensor) {
  return inputs_.emplace_back(sdk::StrCat("input", inputs_.size()), std::move(tensor)).name;
}

std::string Builder::Input(const sdk::Shape& shape, sdk::ElementType type, Values values) {
  Tensor tensor = Random(data_, shape, type, values, 1);
  std::vector<float> specials;
  if ((specials_ & kNan) != 0) specials.push_back(NAN);
  if ((specials_ & kInfinity) != 0) specials.insert(specials.end(), {INFINITY, -INFINITY});
  // Few, and only in the first half, so that finite results remain to be compared.
  const size_t half = (sdk::ElementCount(shape) + 1) / 2;
  for (const float special : specials) {
    if (type == TENON_FLOAT32 && half != 0)
      std::memcpy(&tensor.bytes[data_() % half * sizeof(float)], &special, sizeof(float));
  }
  return AddInput(std::move(tensor));
}

std::string Builder::Weight(const sdk::Shape& shape, Values values, double scale,
                            sdk::ElementType type) {
  return flavour_.has_constants ? Constant(Random(fixed_, shape, type, values, scale))
                                : AddInput(Random(data_, shape, type, values, scale));
}

std::string Builder::Indices(const sdk::Shape& shape, int64_t limit) {
  std::mt19937& random = flavour_.has_constants ? fixed_ : data_;
  Tensor tensor = Fill(shape, TENON_INT64,
                       [&] { return std::uniform_int_distribution(-limit, limit - 1)(random); });
  return flavour_.has_constants ? Constant(std::move(tensor)) : AddInput(std::move(tensor));
}

std::string Builder::Steps(const sdk::Shape& shape, sdk::ElementType type, int64_t low,
                           int64_t high, double unit) {
  return Constant(Fill(shape, type, [&] { return static_cast<double>(Int(low, high)) * unit; }));
}

std::string Builder::Constant(Tensor tensor) {
  return constants_.emplace_back(sdk::StrCat("constant", constants_.size()), std::move(tensor))
      .name;
}

std::string Builder::Ints(const std::vector<int64_t>& values) {
  return Constant(
      {TENON_INT64,
       {std::ssize(values)},
       {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(int64_t)}});
}

std::string Builder::Scalar(double value, sdk::ElementType type) {
  // Patterns are recognised by their constants, so these are never rounded.
  const bool was_coarse = std::exchange(is_coarse_, false);
  Tensor tensor = Fill({}, type, [value] { return value; });
  is_coarse_ = was_coarse;
  return Constant(std::move(tensor));
}

std::string Builder::Add(const std::string& op_type, std::vector<std::string> inputs,
                         std::string attributes, size_t output_count) {
  std::vector<std::string> outputs;
  while (outputs.size() < output_count)
    outputs.push_back(sdk::StrCat("value", nodes_.size(), "_", outputs.size()));
  return nodes_.emplace_back(op_type, std::move(inputs), std::move(outputs), std::move(attributes))
      .outputs[0];
}

Example Builder::Finish(const std::vector<Builder>& runs) {
  const Builder& first = runs[0];
  onnx::ModelProto model;
  model.set_ir_version(10);
  model.add_opset_import()->set_version(first.opset_);
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("generated");

  Example example{.inputs = std::vector<Tensors>(runs.size()), .comparison = {.scale = 1}};
  std::map<sdk::Shape, size_t> symbols;
  for (size_t i = 0; i < first.inputs_.size(); ++i) {
    std::vector<const Tensor*> tensors;
    for (size_t run = 0; run < runs.size(); ++run) {
      tensors.push_back(&runs[run].inputs_.at(i).tensor);
      example.inputs[run].push_back(*tensors.back());
    }
    onnx::ValueInfoProto& input = *graph.add_input();
    input.set_name(first.inputs_[i].name);
    Declare(input, tensors, symbols);
  }
  for (const auto& [name, value] : first.constants_) {
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(value.type);
    tensor.mutable_dims()->Assign(value.shape.begin(), value.shape.end());
    tensor.set_raw_data(value.bytes);
  }
  std::set<std::string> used;
  for (const Node& node : first.nodes_) used.insert(node.inputs.begin(), node.inputs.end());
  for (const Node& source : first.nodes_) {
    onnx::NodeProto& node = *graph.add_node();
    node.set_name(sdk::StrCat("node", graph.node_size() - 1));
    node.set_op_type(source.op_type);
    node.mutable_input()->Assign(source.inputs.begin(), source.inputs.end());
    node.mutable_output()->Assign(source.outputs.begin(), source.outputs.end());
    const std::string attributes = '<' + source.attributes + '>';
    sdk::Require(source.attributes.empty() ||
                     onnx::OnnxParser::Parse(*node.mutable_attribute(), attributes.c_str()).IsOK(),
                 "cannot parse ", attributes);
    for (const std::string& output : source.outputs) {
      if (!used.contains(output) || first.exposed_.contains(output))
        graph.add_output()->set_name(output);
    }
    if (source.op_type == "Conv") example.comparison.may_spread = first.specials_ != kFinite;
  }
  example.model = model.SerializeAsString();
  return example;
}

Case GeneratedCase(const std::string& suite, const std::string& name, int index,
                   const Seeding& seeding, Specials specials,
                   const std::function<void(Builder&)>& generate) {
  const Flavour& flavour = kFlavours[index % std::size(kFlavours)];
  const auto make = [=] {
    const std::string text = sdk::StrCat(seeding.seed, " ", name, " ", index);
    std::vector<Builder> runs;
    for (int run = 0; run < (flavour.changes_shapes ? 5 : 2); ++run) {
      std::seed_seq seed(text.begin(), text.end());
      generate(runs.emplace_back(seeding, flavour, specials, seed, run));
    }
    return Builder::Finish(runs);
  };
  // Every other turn, the provider is asked to run each operator by itself.
  const bool optimizes = index / std::size(kFlavours) % 2 == 0;
  return {suite,     sdk::StrCat(name, name.empty() ? "" : "/", index),
          make,      [make] { return make().model; },
          optimizes, !flavour.has_empty && !flavour.has_special_values};
}

}  // namespace tenon::conform
