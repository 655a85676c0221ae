#include "plugins/cpu/array.h"

#include <algorithm>

#include "tenon/sdk/half.h"
#include "tenon/sdk/ops/binary.h"
#include "tenon/sdk/strings.h"

namespace tenon::cpu {
namespace {

template <class To>
std::vector<To> Converted(const Array& array) {
  std::vector<To> values(array.count());
  if (array.type == TENON_FLOAT16 || array.type == TENON_BFLOAT16) {
    std::transform(array.As<uint16_t>(), array.As<uint16_t>() + values.size(), values.begin(),
                   [&](uint16_t bits) {
                     return sdk::Convert<To>(array.type == TENON_FLOAT16 ? sdk::FromHalf(bits)
                                                                         : sdk::FromBfloat16(bits));
                   });
    return values;
  }
  sdk::VisitNumber(array.type, [&]<class From>(From) {
    std::transform(array.As<From>(), array.As<From>() + values.size(), values.begin(),
                   sdk::Convert<To, From>);
  });
  return values;
}

template <class To>
To Only(const Array& array) {
  sdk::Require(array.count() == 1, "an operand has shape ", array.shape, ", expected one number");
  return Converted<To>(array)[0];
}

}  // namespace

const Array& Array::Shaped(const sdk::Shape& expected) const {
  const auto fits = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  sdk::Require(std::ranges::equal(shape, expected, fits), "an operand has shape ", shape,
               ", expected ", expected);
  return *this;
}

std::vector<double> Array::Doubles() const { return Converted<double>(*this); }
std::vector<float> Array::Floats() const { return Converted<float>(*this); }
std::vector<int64_t> Array::Ints() const { return Converted<int64_t>(*this); }
double Array::Double() const { return Only<double>(*this); }
int64_t Array::Int() const { return Only<int64_t>(*this); }

std::string_view Array::Element(int64_t index) const {
  if (type == TENON_STRING) return sdk::ViewOf(As<tenon_string>()[index]);
  return {As<char>() + index * sdk::ElementSize(type), sdk::ElementSize(type)};
}

}  // namespace tenon::cpu
