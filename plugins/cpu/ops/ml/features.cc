// The operators of ai.onnx.ml that prepare features.

#include <unordered_map>

#include "plugins/cpu/ops/ml/common.h"
#include "tenon/sdk/ops/indexing.h"

namespace tenon::cpu {
namespace {

// One number for all features, or one for each.
std::vector<double> PerFeature(const Eager& op, const char* floats_name, const char* ints_name,
                               double fallback) {
  std::vector<double> values;
  if (const auto* floats = op.node.Find<float>(floats_name))
    values.assign(floats->begin(), floats->end());
  if (const auto* ints = op.node.Find<int64_t>(ints_name))
    values.assign(ints->begin(), ints->end());
  const size_t width = op[0].rank() != 0 ? op[0].shape.back() : 1;
  if (values.size() <= 1) values.assign(width, values.empty() ? fallback : values[0]);
  sdk::Require(values.size() == width, "it has ", values.size(), " numbers for ", width,
               " features");
  return values;
}

void Scaler(const Eager& op) {
  std::vector<double> x = op[0].Doubles();
  const std::vector<double> offsets = PerFeature(op, "offset", "", 0);
  const std::vector<double> scales = PerFeature(op, "scale", "", 1);
  // The difference is rounded to float32, as the thresholds of the trees that follow expect.
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = (op[0].type == TENON_FLOAT64 ? x[i] - offsets[i % offsets.size()]
                                        : static_cast<float>(x[i] - offsets[i % offsets.size()])) *
           scales[i % scales.size()];
  }
  op.Return(0, TENON_FLOAT32, op[0].shape, x);
}

void Imputer(const Eager& op) {
  const std::vector<double> values =
      PerFeature(op, "imputed_value_floats", "imputed_value_int64s", 0);
  sdk::VisitNumber(op[0].type, [&]<class T>(T) {
    const T missing = std::is_integral_v<T>
                          ? static_cast<T>(op.node.Int("replaced_value_int64", 0))
                          : static_cast<T>(op.node.Float("replaced_value_float", 0));
    T* const y = op.Allocate<T>(0, op[0].type, op[0].shape);
    for (int64_t i = 0, count = op[0].count(); i < count; ++i) {
      const T x = op[0].As<T>()[i];
      y[i] = x == missing || (std::isnan(x) && std::isnan(missing))
                 ? sdk::Convert<T>(values[i % values.size()])
                 : x;
    }
  });
}

void Binarizer(const Eager& op) {
  std::vector<double> x = op[0].Doubles();
  const double threshold = op.node.Float("threshold", 0);
  for (double& value : x) value = value > threshold ? 1 : 0;
  op.Return(0, op[0].type, op[0].shape, x);
}

void Normalizer(const Eager& op) {
  Features x(op[0]);
  const int64_t kind = IndexAmong(op.node.String("norm", "MAX"), {"MAX", "L1", "L2"});
  for (int64_t row = 0; row < x.rows; ++row) {
    double norm = 0;
    for (const double value : x[row]) {
      norm = kind == 0 ? std::max(norm, std::abs(value))
                       : norm + (kind == 1 ? std::abs(value) : value * value);
    }
    for (int64_t i = 0; norm != 0 && i < x.width; ++i)
      x.values[row * x.width + i] /= kind == 2 ? std::sqrt(norm) : norm;
  }
  op.Return(0, TENON_FLOAT32, op[0].shape, x.values);
}

void ArrayFeatureExtractor(const Eager& op) {
  sdk::Shape shape = op[0].shape;
  const std::vector<int64_t> indices = op[1].Ints();
  const int64_t width =
      std::exchange(shape[sdk::NormalizeAxis(-1, shape.size())], std::ssize(indices));
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  std::vector<std::string_view> elements(sdk::ElementCount(shape));
  for (int64_t i = 0; i < std::ssize(elements); ++i) {
    elements[i] = op[0].Element(i / shape.back() * width +
                                sdk::CheckedIndex(indices[i % shape.back()], width));
  }
  op.ReturnElements(0, op[0].type, shape, elements);
}

void FeatureVectorizer(const Eager& op) {
  const sdk::Shape widths = op.node.Ints("inputdimensions");
  sdk::Require(widths.size() == op.input_count(), "inputdimensions is ", widths, " for ",
               op.input_count(), " inputs");
  sdk::Shape shape{Features(op[0]).rows, 0};
  for (const int64_t width : widths) shape[1] += sdk::ElementCount({&width, 1});
  const std::span y = op.Zeros(shape);
  for (size_t input = 0, column = 0; input < widths.size(); column += widths[input++]) {
    const Features x(op[input]);
    sdk::Require(x.rows == shape[0], "the inputs differ in rows");
    for (int64_t row = 0; row < x.rows; ++row) {
      std::copy_n(x[row].begin(), std::min(x.width, widths[input]),
                  y.data() + row * shape[1] + column);
    }
  }
  op.Return(0, TENON_FLOAT32, shape, y);
}

// The place of each of an input's elements in a column. All NaN count as one key, and so do both
// zeros.
class Index {
 public:
  explicit Index(const Column& keys) : type_(keys.type) {
    for (int64_t i = 0; i < keys.size(); ++i) places_[KeyOf(keys.elements[i])] = i;
  }

  // -1 for one that is not there.
  std::vector<int64_t> Find(const Array& x) const {
    sdk::Require(x.type == type_, "the input is ", sdk::TypeName(x.type), ", but its keys are ",
                 sdk::TypeName(type_));
    std::vector<int64_t> found(x.count());
    for (int64_t i = 0; i < std::ssize(found); ++i) {
      const auto place = places_.find(KeyOf(x.Element(i)));
      found[i] = place != places_.end() ? place->second : -1;
    }
    return found;
  }

 private:
  std::string KeyOf(std::string_view element) const {
    const double number =
        sdk::Contains(kReals, type_) ? Array{type_, {}, element.data()}.Double() : 1;
    return std::string(std::isnan(number) ? "nan" : number == 0 ? "0" : element);
  }

  sdk::ElementType type_;
  std::unordered_map<std::string, int64_t> places_;
};

// LabelEncoder and CategoryMapper.
class Encoder {
 public:
  Encoder(const Planner& planner, const sdk::Node& node)
      : keys_(planner, node,
              {"keys_floats", "keys_int64s", "keys_strings", "keys_tensor", "cats_strings",
               "classes_strings"}),
        values_(
            planner, node,
            {"values_floats", "values_int64s", "values_strings", "values_tensor", "cats_int64s"}) {
    if (node.Find<std::string>("classes_strings") != nullptr) {
      values_.type = TENON_INT64;
      for (int64_t i = 0; i < keys_.size(); ++i)
        values_.elements.emplace_back(Array{TENON_INT64, {}, &i}.Element(0));
    }
    // The first versions go in whichever direction the input's type says.
    if (node.version == 1 && planner.Info(node.inputs[0]).type != TENON_STRING)
      std::swap(keys_, values_);
    sdk::Require(keys_.size() == values_.size(), "it has ", keys_.size(), " keys and ",
                 values_.size(), " values");
    const bool gives_text = values_.type == TENON_STRING;
    const bool gives_floats = sdk::Contains(kReals, values_.type);
    const Column given(planner, node, {"default_tensor"});
    default_ = gives_text ? node.String("default_string", "_Unused")
                          : sdk::VisitNumber(values_.type, [&]<class T>(T number) {
                              number = gives_floats
                                           ? static_cast<T>(node.Float("default_float", -0.0F))
                                           : static_cast<T>(node.Int("default_int64", -1));
                              return std::string(reinterpret_cast<const char*>(&number), sizeof(T));
                            });
    if (given.size() == 1 && given.type == values_.type) default_ = given.elements[0];
    index_ = Index(keys_);
  }

  void operator()(const Eager& op) const {
    std::vector<std::string_view> elements;
    for (const int64_t place : index_.Find(op[0]))
      elements.emplace_back(place >= 0 ? values_.elements[place] : default_);
    op.ReturnElements(0, values_.type, op[0].shape, elements);
  }

 private:
  Column keys_;
  Column values_;
  std::string default_;
  Index index_{keys_};
};

class OneHotEncoder {
 public:
  OneHotEncoder(const Planner& planner, const sdk::Node& node)
      : categories_(planner, node, {"cats_int64s", "cats_strings"}) {}

  void operator()(const Eager& op) const {
    const std::vector<int64_t> numbers =
        op[0].type != TENON_STRING ? op[0].Ints() : std::vector<int64_t>{};
    const std::vector<int64_t> places = index_.Find(
        op[0].type == TENON_STRING ? op[0] : Array{TENON_INT64, op[0].shape, numbers.data()});
    sdk::Require(op.node.Int("zeros", 1) != 0 || std::ranges::count(places, -1) == 0,
                 "an element is in no category");
    sdk::Shape shape = op[0].shape;
    shape.push_back(categories_.size());
    const std::span y = op.Zeros(shape);
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      if (places[i] >= 0) y[i * shape.back() + places[i]] = 1;
    }
    op.Return(0, TENON_FLOAT32, shape, y);
  }

 private:
  Column categories_;
  Index index_{categories_};
};

constexpr sdk::TypeSet kLabels = kNumbers | sdk::SetOf(TENON_STRING);

const KernelFamily kFamily{
    EagerKernel<ArrayFeatureExtractor>("ai.onnx.ml.ArrayFeatureExtractor", kLabels),
    EagerKernel<Binarizer>("ai.onnx.ml.Binarizer", kNumbers),
    StatefulKernel<Encoder>("ai.onnx.ml.CategoryMapper", kLabels),
    EagerKernel<FeatureVectorizer>("ai.onnx.ml.FeatureVectorizer", kNumbers),
    EagerKernel<Imputer>("ai.onnx.ml.Imputer", kNumbers),
    StatefulKernel<Encoder>("ai.onnx.ml.LabelEncoder", kLabels),
    EagerKernel<Normalizer>("ai.onnx.ml.Normalizer", kNumbers),
    StatefulKernel<OneHotEncoder>("ai.onnx.ml.OneHotEncoder", kLabels),
    EagerKernel<Scaler>("ai.onnx.ml.Scaler", kNumbers),
};

}  // namespace
}  // namespace tenon::cpu
