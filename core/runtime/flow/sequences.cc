// The operators on sequences and optionals.

#include <algorithm>

#include "core/runtime/flow/core_step.h"
#include "core/runtime/flow/pieces.h"

namespace tenon::core {
namespace {

Items Split(const CoreCall& call) {
  const Tensor& whole = call[0];
  const int64_t axis = sdk::NormalizeAxis(call.node.Int("axis", 0), whole.shape.size());
  const int64_t length = whole.shape[axis];
  std::vector<int64_t> sizes;
  if (call.Has(1) && !call[1].shape.empty()) {
    sizes = IntsOf(call[1]);
  } else {
    const int64_t size = call.Has(1) ? IntOf(call[1]) : 1;
    sdk::Require(size > 0, "the parts' size is ", size);
    for (int64_t left = length; left > 0; left -= size) sizes.push_back(std::min(size, left));
  }
  Items parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > length - start) break;
    parts.push_back(ItemOf(Cut(call.allocators, whole, axis, start, size,
                               call.Has(1) || call.node.Int("keepdims", 1) != 0)));
    start += size;
  }
  sdk::Require(parts.size() == sizes.size() && start == length, "cannot split ", length, " into ",
               sizes);
  return parts;
}

// Input `index`, or else the last of `count` places.
int64_t PositionOf(const CoreCall& call, size_t index, int64_t count) {
  const int64_t size = std::ssize(*call[0].items);
  const int64_t given = call.Has(index) ? IntOf(call[index]) : count - 1;
  sdk::Require(given >= -size && given < count, "position ", given,
               " is out of range for a sequence of ", size);
  return given < 0 ? given + size : given;
}

Tensor ReadSequence(const CoreCall& call) {
  const std::string& op = call.node.op_type;
  sdk::Require(call[0].kind == TENON_KIND_SEQUENCE, "input 0 is not a sequence");
  const Items& items = *call[0].items;
  if (op == "SequenceLength") return ScalarOf(call.allocators, TENON_INT64, std::ssize(items));
  if (op == "SequenceAt") return items[PositionOf(call, 1, std::ssize(items))]->Shared();
  if (op == "ConcatFromSequence") {
    return Join(call.allocators, items, call.node.Int("axis", 0),
                call.node.Int("new_axis", 0) != 0);
  }
  Items changed = items;
  if (op == "SequenceErase") {
    changed.erase(changed.begin() + PositionOf(call, 1, std::ssize(items)));
  } else {
    changed.insert(changed.begin() + PositionOf(call, 2, std::ssize(items) + 1),
                   ItemOf(Owned(call.allocators, call[1])));
  }
  return Tensor::Container(TENON_KIND_SEQUENCE, std::move(changed));
}

}  // namespace

Tensor RunSequenceOperator(const CoreCall& call) {
  const std::string& op = call.node.op_type;
  const bool is_full = call.Has(0) && call[0].kind != TENON_KIND_OPTIONAL;
  if (op == "OptionalHasElement") return ScalarOf(call.allocators, TENON_BOOL, is_full ? 1 : 0);
  if (op == "Identity" || op.starts_with("Optional")) {
    sdk::Require(is_full || op != "OptionalGetElement", "the optional is empty");
    return is_full ? Owned(call.allocators, call[0]) : Tensor::Container(TENON_KIND_OPTIONAL, {});
  }
  if (op == "SplitToSequence") return Tensor::Container(TENON_KIND_SEQUENCE, Split(call));
  if (op != "SequenceConstruct" && op != "SequenceEmpty") return ReadSequence(call);
  Items items(call.inputs.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = ItemOf(Owned(call.allocators, call[i]));
  return Tensor::Container(TENON_KIND_SEQUENCE, std::move(items));
}

}  // namespace tenon::core
