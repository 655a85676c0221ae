#include "core/runtime/flow/pieces.h"

#include <algorithm>

namespace tenon::core {
namespace {

// The bytes from one position of the axes before `axis` to the next.
size_t RowSize(const Tensor& tensor, int64_t axis) {
  if (sdk::ElementSize(tensor.type) == 0)
    sdk::Fail(TENON_UNSUPPORTED, "it cannot cut or join containers, or elements under 8 bits");
  return sdk::ByteCount(tensor.type, sdk::Dims(tensor.shape).subspan(axis));
}

// Copied strings still point to their source's characters.
Tensor Independent(const Allocators& allocators, Tensor tensor) {
  return tensor.type == TENON_STRING ? DetachedCopy(allocators, tensor) : std::move(tensor);
}

}  // namespace

Tensor ScalarOf(const Allocators& allocators, sdk::ElementType type, int64_t value) {
  return sdk::VisitNumber(type, [&]<class T>(T) {
    const auto element = static_cast<T>(value);
    return DetachedCopy(allocators, {type, {}, &element});
  });
}

std::vector<int64_t> IntsOf(const Tensor& tensor) {
  sdk::Require(sdk::Contains(sdk::SetOf(TENON_INT32, TENON_INT64, TENON_BOOL), tensor.type),
               "an operand is ", sdk::TypeName(tensor.type), ", expected integers or bool");
  return sdk::VisitNumber(tensor.type, [&]<class T>(T) {
    const auto* const first = static_cast<const T*>(tensor.data);
    return std::vector<int64_t>(first, first + sdk::ElementCount(tensor.shape));
  });
}

int64_t IntOf(const Tensor& tensor) {
  sdk::Require(sdk::ElementCount(tensor.shape) == 1, "an operand has shape ", tensor.shape,
               ", expected one element");
  return IntsOf(tensor)[0];
}

Tensor Cut(const Allocators& allocators, const Tensor& whole, int64_t axis, int64_t start,
           int64_t count, bool is_kept) {
  Tensor part{whole.type, whole.shape};
  part.shape[axis] = count;
  auto* to = static_cast<char*>(part.AllocateDetached(allocators.host()));
  const size_t size = RowSize(part, axis);
  const size_t step = RowSize(whole, axis);
  const char* from = whole.View().data() + start * RowSize(whole, axis + 1);
  for (const char* const end = to + part.ByteCount(); to != end; from += step)
    to = std::copy_n(from, size, to);
  if (!is_kept) part.shape.erase(part.shape.begin() + axis);
  return Independent(allocators, std::move(part));
}

Tensor Join(const Allocators& allocators, const Items& parts, int64_t axis, bool is_new_axis) {
  sdk::Require(!parts.empty(), "there is nothing to join");
  axis = sdk::NormalizeAxis(axis, parts[0]->shape.size() + (is_new_axis ? 1 : 0));
  Tensor whole{parts[0]->type, parts[0]->shape};
  int64_t length = 0;
  for (const auto& part : parts) {
    RunShape shape = part->shape;
    const bool has_axis = !is_new_axis && shape.size() == whole.shape.size();
    length += has_axis ? std::exchange(shape[axis], whole.shape[axis]) : 1;
    sdk::Require(shape == whole.shape && part->type == whole.type, "cannot join ",
                 sdk::TypeName(whole.type), whole.shape, " and ", sdk::TypeName(part->type),
                 part->shape);
  }
  if (is_new_axis) whole.shape.insert(whole.shape.begin() + axis, 0);
  whole.shape[axis] = length;
  auto* column = static_cast<char*>(whole.AllocateDetached(allocators.host()));
  const size_t step = RowSize(whole, axis);
  for (const auto& part : parts) {
    const size_t size = RowSize(*part, axis);
    const std::string_view bytes = part->View();
    for (size_t row = 0; row * size < bytes.size(); ++row)
      bytes.copy(column + row * step, size, row * size);
    column += size;
  }
  return Independent(allocators, std::move(whole));
}

}  // namespace tenon::core
