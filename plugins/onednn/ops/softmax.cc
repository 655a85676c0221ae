#include "plugins/onednn/ops/softmax.h"

#include <algorithm>

#include "plugins/onednn/planner.h"

namespace tenon::onednn {
namespace {

// `Bits` holds an element, of which a bfloat16 is the upper half.
template <class Bits>
void FillRows(Bits* result, int64_t rows, int64_t width, bool with_zeros) {
  constexpr Bits kInfinity = Bits{0x7F80} << (8 * sizeof(Bits) - 16);
  constexpr Bits kMagnitude = static_cast<Bits>(-1) >> 1;
  for (Bits* row = result; row != result + rows * width; row += width) {
    if (*row != 0 && (*row & kMagnitude) <= kInfinity) continue;
    int has_nan = 0;
    for (int64_t i = 0; i < width; ++i) has_nan |= (row[i] & kMagnitude) > kInfinity;
    if (has_nan != 0) std::fill_n(row, width, with_zeros ? Bits{0} : kMagnitude);
  }
}

}  // namespace

void FillUndefinedRows(sdk::ElementType type, void* result, int64_t rows, int64_t width,
                       bool with_zeros) {
  if (type == TENON_BFLOAT16)
    return FillRows(static_cast<uint16_t*>(result), rows, width, with_zeros);
  FillRows(static_cast<uint32_t*>(result), rows, width, with_zeros);
}

void Planner::Softmax(const Tensor& x, const Tensor& y, int64_t width) {
  const int64_t rows = x.count() / width;
  const Desc matrix = DescOf(x.type, sdk::Layout::Dense({rows, width}));
  AddPrimitive(dnnl::softmax_forward::primitive_desc(engine(), dnnl::prop_kind::forward_inference,
                                                     dnnl::algorithm::softmax_accurate, matrix,
                                                     matrix, 1, Attributes()),
               {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  AddStep([rows, width, type = y.type, result = Use<void>(y)](const sdk::Frame& frame) {
    FillUndefinedRows(type, frame[result], rows, width, /*with_zeros=*/false);
  });
}

}  // namespace tenon::onednn
