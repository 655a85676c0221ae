#include "tenon/sdk/ops/einsum.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace tenon::sdk {
namespace {

Axes LabelsOf(std::string_view term, int64_t hidden_count) {
  Axes labels;
  for (size_t i = 0; i < term.size(); ++i) {
    if (term.substr(i).starts_with("...") && term.find('.') == i) {
      for (int64_t label = -hidden_count; label < 0; ++label) labels.push_back(label);
      i += 2;
    } else {
      Require(std::isalpha(static_cast<unsigned char>(term[i])) != 0, "the equation has the term '",
              term, "'");
      labels.push_back(term[i]);
    }
  }
  return labels;
}

Outputs InferEinsum(const Call& call) {
  call.RequireSameTypes();
  const Equation equation = EquationOf(call);
  Shape shape;
  for (const int64_t label : equation.output) shape.push_back(equation.sizes.at(label));
  return {{call[0].type, shape}};
}

const OperatorFamily kEinsumFamily{{"Einsum", 12, InferEinsum}};

}  // namespace

Equation EquationOf(const Call& call) {
  std::string text = call.node.String("equation", "");
  std::erase(text, ' ');
  const size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow) + ",";
  Require(std::count(left.begin(), left.end(), ',') == std::ssize(call.node.inputs),
          "the equation '", text, "' does not have ", call.node.inputs.size(), " terms");
  Equation equation;
  std::map<int64_t, int64_t> uses;
  int64_t hidden_count = 0;
  for (size_t start = 0, i = 0; start < left.size(); ++i) {
    const std::string term = left.substr(start, left.find(',', start) - start);
    start += term.size() + 1;
    const Shape& shape = call[i].shape;
    const Axes& labels =
        equation.inputs.emplace_back(LabelsOf(term, std::ssize(shape) + 3 - std::ssize(term)));
    Require(labels.size() == shape.size(), "the term '", term, "' does not fit ", shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      int64_t& size = equation.sizes.try_emplace(labels[axis], 1).first->second;
      size = Broadcast(Shape{size}, Shape{shape[axis]})[0];
      hidden_count = std::max(hidden_count, -labels[axis]);
      ++uses[labels[axis]];
    }
  }
  if (arrow != std::string::npos) equation.output = LabelsOf(text.substr(arrow + 2), hidden_count);
  for (const auto& [label, count] : uses) {
    if (arrow == std::string::npos && (label < 0 || count == 1)) equation.output.push_back(label);
  }
  for (const int64_t label : equation.output) {
    Require(uses.erase(label) == 1, "the result of '", text,
            "' repeats a label, or has one of its own");
  }
  return equation;
}

}  // namespace tenon::sdk
