#include "tenon/sdk/tensor_info.h"

#include <cstring>

#include "tenon/sdk/half.h"

namespace tenon::sdk {
namespace {

template <class Wide>
std::vector<Wide> Widen(const TensorInfo& info) {
  if (!info.contents) {
    Fail(TENON_UNSUPPORTED, "a shape depends on a tensor of shape ", info.shape,
         ", which is too large to evaluate");
  }
  std::vector<Wide> values(info.count());
  const std::byte* bytes = info.contents->data();
  if (info.type == TENON_FLOAT16 || info.type == TENON_BFLOAT16) {
    for (size_t i = 0; i < values.size(); ++i) {
      uint16_t bits = 0;
      std::memcpy(&bits, bytes + i * sizeof(bits), sizeof(bits));
      values[i] =
          static_cast<Wide>(info.type == TENON_FLOAT16 ? FromHalf(bits) : FromBfloat16(bits));
    }
    return values;
  }
  VisitNumber(info.type, [&]<class T>(T element) {
    for (size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&element, bytes + i * sizeof(T), sizeof(T));
      values[i] = static_cast<Wide>(info.type == TENON_BOOL ? element != 0 : +element);
    }
  });
  return values;
}

}  // namespace

std::vector<int64_t> TensorInfo::Ints() const {
  Require(Contains(kIntegers | SetOf(TENON_BOOL), type), "expected integers, got ", TypeName(type));
  return Widen<int64_t>(*this);
}

std::vector<double> TensorInfo::Doubles() const { return Widen<double>(*this); }

void TensorInfo::SetBytes(const void* bytes) {
  const auto* first = static_cast<const std::byte*>(bytes);
  contents.emplace(first, first + ByteCount(type, shape));
}

void TensorInfo::SetInts(std::span<const int64_t> values) {
  std::byte* bytes = contents.emplace(ByteCount(type, shape)).data();
  VisitNumber(type, [&]<class T>(T element) {
    for (size_t i = 0; i < values.size(); ++i) {
      element = static_cast<T>(type == TENON_BOOL ? values[i] != 0 : values[i]);
      std::memcpy(bytes + i * sizeof(T), &element, sizeof(T));
    }
  });
}

}  // namespace tenon::sdk
