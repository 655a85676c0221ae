#include "core/runtime/signature.h"

#include <algorithm>

#include "tenon/sdk/executable.h"

namespace tenon::core {
namespace {

std::string Listing(const std::vector<sdk::Value>& values) {
  constexpr size_t kMaxListed = 12;
  std::vector<std::string> items;
  for (const sdk::Value& value : values) {
    if (!value.constant)
      items.push_back(sdk::StrCat("'", value.name, "' (", value.type.Text(), ")"));
  }
  if (const size_t count = items.size(); count > kMaxListed) {
    items.resize(kMaxListed);
    items.push_back(sdk::StrCat("and ", count - kMaxListed, " more"));
  }
  return items.empty() ? "none" : sdk::Join(items);
}

bool Fits(const sdk::Type& type, const Tensor& container) {
  if (type.kind == TENON_KIND_UNKNOWN) return true;
  if (type.kind == TENON_KIND_OPTIONAL && container.kind != type.kind)
    return Fits(*type.contained, container);
  if (type.kind != container.kind) return false;
  if (type.kind == TENON_KIND_TENSOR) return type.element_type == container.type;
  const Items& items = *container.items;
  if (type.kind == TENON_KIND_MAP)
    return items[0]->type == type.element_type && Fits(*type.contained, *items[1]);
  return std::ranges::all_of(items, [&](const auto& item) { return Fits(*type.contained, *item); });
}

void CheckFeed(const sdk::Value& input, const Feed& feed) {
  if (feed.resident != nullptr && feed.resident->items) {
    return sdk::Require(Fits(input.type, *feed.resident), "input '", input.name,
                        "' is a container of another type than ", input.type.Text());
  }
  const tenon_tensor& tensor = feed.tensor;
  const sdk::Type& type =
      input.type.kind == TENON_KIND_OPTIONAL ? *input.type.contained : input.type;
  const sdk::Dims dims = sdk::DimsOf(tensor);
  const auto reject = [&](const auto&... problem) {
    sdk::Fail(TENON_INVALID_ARGUMENT, "input '", input.name, "' ", problem...);
  };
  if (type.kind > TENON_KIND_TENSOR) reject("is a tensor, expected ", type.Text());
  if (sdk::ElementBits(tensor.element_type) == 0 ||
      (type.element_type != TENON_UNDEFINED && type.element_type != tensor.element_type)) {
    reject("has type ", sdk::TypeName(tensor.element_type), ", expected ", type.Text());
  }
  if (!type.Admits(dims)) reject("has shape ", dims, ", expected ", type.Text());
  if (feed.resident != nullptr) return;
  if (tensor.device != TENON_DEVICE_HOST)
    reject("is on a device, so it must be given as `resident`");
  if (sdk::ElementCount(dims) == 0) return;
  if (tensor.data == nullptr) reject("has no data");
  const size_t alignment = std::clamp<size_t>(sdk::ElementSize(tensor.element_type), 1, 8);
  const bool is_complex64 = tensor.element_type == TENON_COMPLEX64;
  if (reinterpret_cast<uintptr_t>(tensor.data) % (is_complex64 ? alignof(float) : alignment) != 0) {
    reject("is not aligned to its element type");
  }
}

}  // namespace

Signature::Signature(const Model& model) : outputs_(model.outputs) {
  for (size_t i = 0; i < model.graph.inputs.size(); ++i) {
    inputs_.push_back(model.graph.values[model.graph.inputs[i]]);
    inputs_.back().constant = model.defaults[i];
  }
  for (size_t i = 0; i < inputs_.size(); ++i) input_indices_.emplace(inputs_[i].name, i);
  for (size_t i = 0; i < outputs_.size(); ++i) output_indices_.emplace(outputs_[i].name, i);
}

size_t Signature::InputIndex(const Feed& feed) const {
  const auto found = input_indices_.find(feed.name);
  if (found == input_indices_.end()) {
    sdk::Fail(TENON_INVALID_ARGUMENT, "the model has no input '", feed.name,
              "'; it takes: ", Listing(inputs_));
  }
  CheckFeed(inputs_[found->second], feed);
  return found->second;
}

RunList<const Feed*> Signature::Match(std::span<const Feed> feeds) const {
  RunList<const Feed*> tensors(inputs_.size());
  for (const Feed& feed : feeds) {
    sdk::Require(std::exchange(tensors[InputIndex(feed)], &feed) == nullptr, "input '", feed.name,
                 "' is given twice");
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (tensors[i] != nullptr || inputs_[i].constant || inputs_[i].type.kind == TENON_KIND_OPTIONAL)
      continue;
    sdk::Fail(TENON_INVALID_ARGUMENT, "input '", inputs_[i].name,
              "' is missing; the model takes: ", Listing(inputs_));
  }
  return tensors;
}

size_t Signature::OutputIndex(std::string_view name) const {
  const auto found = output_indices_.find(name);
  if (found == output_indices_.end()) {
    sdk::Fail(TENON_INVALID_ARGUMENT, "the model has no output '", name,
              "'; it gives: ", Listing(outputs_));
  }
  return found->second;
}

}  // namespace tenon::core
