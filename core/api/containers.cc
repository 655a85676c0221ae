// The functions of the C API for sequences, maps and optionals.

#include "core/api/boundary.h"
#include "tenon/sdk/executable.h"

namespace core = tenon::core;
namespace sdk = tenon::sdk;

tenon_type_kind tenon_output_kind(const tenon_output* output) { return output->tensor.kind; }

size_t tenon_output_item_count(const tenon_output* output) {
  return output->tensor.items ? output->tensor.items->size() : 0;
}

tenon_error* tenon_output_copy_item(const tenon_output* output, size_t index, tenon_output** item) {
  return core::ApiCall([&] {
    sdk::Require(index < tenon_output_item_count(output), "there is no item ", index);
    *item = new tenon_output{core::Download(*(*output->tensor.items)[index])};
  });
}

tenon_error* tenon_output_from_tensor(const tenon_tensor* tensor, tenon_output** copy) {
  return core::ApiCall([&] {
    const tenon_tensor full = core::Completed(tensor, "the tensor");
    const sdk::Dims dims = sdk::DimsOf(full);
    sdk::Require(sdk::ElementBits(full.element_type) != 0 && full.device == TENON_DEVICE_HOST &&
                     (full.data != nullptr || sdk::ElementCount(dims) == 0),
                 "the tensor has no type, or no data on the host");
    *copy = new tenon_output{
        core::Download({full.element_type, {dims.begin(), dims.end()}, full.data})};
  });
}

tenon_error* tenon_output_from_items(tenon_type_kind kind, const tenon_output* const* items,
                                     size_t count, tenon_output** container) {
  return core::ApiCall([&] {
    core::Items copies;
    for (const tenon_output* item : std::span(items, count))
      copies.push_back(std::make_shared<core::Tensor>(core::Download(item->tensor)));
    const bool is_map = kind == TENON_KIND_MAP && count == 2 && copies[0]->shape.size() == 1 &&
                        copies[0]->shape == copies[1]->shape;
    sdk::Require(
        kind == TENON_KIND_SEQUENCE || is_map || (kind == TENON_KIND_OPTIONAL && count == 0),
        "expected a sequence, a map of as many keys as values, or an empty optional");
    *container = new tenon_output{core::Tensor::Container(kind, std::move(copies))};
  });
}
