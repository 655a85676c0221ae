#include "core/runtime/fixed_shapes.h"

#include <algorithm>

#include "tenon/sdk/executable.h"

namespace tenon::core {

FixedShapes::FixedShapes(const Signature& signature, const ShapesByName& shapes)
    : signature_(&signature) {
  for (const auto& [name, shape] : shapes) {
    sdk::Require(std::ranges::count(signature.inputs(), name, &sdk::Value::name) != 0,
                 "shapes names '", name, "', which is no input of the model");
  }
  for (const sdk::Value& input : signature.inputs()) {
    sdk::Require(input.type.kind <= TENON_KIND_TENSOR, "shapes cannot be listed, since '",
                 input.name, "' is ", input.type.Text());
    const auto given = shapes.find(input.name);
    const sdk::Shape& shape = shapes_.emplace_back(given != shapes.end() ? given->second
                                                   : input.constant      ? input.constant.shape()
                                                                         : input.type.shape);
    const bool is_fixed = std::ranges::all_of(shape, [](int64_t size) { return size >= 0; });
    sdk::Require(given != shapes.end() || input.constant || (input.type.has_rank && is_fixed),
                 "shapes leaves out '", input.name, "', which is ", input.type.Text());
    sdk::Require(is_fixed && input.type.Admits(shape), "shapes gives '", input.name, "' as ", shape,
                 ", expected ", input.type.Text());
    sdk::ElementCount(shape);
  }
}

std::vector<tenon_tensor> FixedShapes::Inputs() const {
  std::vector<tenon_tensor> inputs(shapes_.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {TENON_TENSOR_SIZE, signature_->inputs()[i].type.element_type, TENON_DEVICE_HOST,
                 shapes_[i].size(), shapes_[i].data()};
  }
  return inputs;
}

bool FixedShapes::Admits(std::span<const Feed* const> feeds) const {
  for (size_t i = 0; i < feeds.size(); ++i) {
    const bool fits = feeds[i] != nullptr
                          ? std::ranges::equal(sdk::DimsOf(feeds[i]->tensor), shapes_[i])
                          : !signature_->inputs()[i].constant ||
                                signature_->inputs()[i].constant.shape() == shapes_[i];
    if (!fits) return false;
  }
  return true;
}

std::string FixedShapes::Text() const {
  std::vector<std::string> items;
  for (size_t i = 0; i < shapes_.size(); ++i) {
    if (!signature_->inputs()[i].constant)
      items.push_back(sdk::StrCat(signature_->inputs()[i].name, " ", shapes_[i]));
  }
  return sdk::Join(items);
}

}  // namespace tenon::core
