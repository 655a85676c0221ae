#include "frontends/python/arrays.h"

#include <nanobind/stl/string.h>

#include <algorithm>

namespace tenon::python {
namespace {

namespace nb = nanobind;
using Array = nb::ndarray<nb::ro>;
using Code = nb::dlpack::dtype_code;

constexpr std::pair<tenon_element_type, Code> kTypes[] = {
    {TENON_FLOAT32, Code::Float},     {TENON_INT64, Code::Int},
    {TENON_INT32, Code::Int},         {TENON_BOOL, Code::Bool},
    {TENON_FLOAT16, Code::Float},     {TENON_FLOAT64, Code::Float},
    {TENON_INT8, Code::Int},          {TENON_INT16, Code::Int},
    {TENON_UINT8, Code::UInt},        {TENON_UINT16, Code::UInt},
    {TENON_UINT32, Code::UInt},       {TENON_UINT64, Code::UInt},
    {TENON_COMPLEX64, Code::Complex}, {TENON_COMPLEX128, Code::Complex},
    {TENON_BFLOAT16, Code::Bfloat},
};

nb::dlpack::dtype DtypeOf(const std::pair<tenon_element_type, Code>& type) {
  return {static_cast<uint8_t>(type.second),
          static_cast<uint8_t>(tenon_element_type_bits(type.first)), 1};
}

// Whether Tenon can read the array where it is.
bool IsDirect(const Array& array) {
  if (array.device_type() != nb::device::cpu::value) return false;
  if (array.size() == 0) return true;
  int64_t stride = 1;
  for (size_t axis = array.ndim(); axis-- > 0;) {
    if (array.shape(axis) != 1 && array.stride(axis) != stride) return false;
    stride *= static_cast<int64_t>(array.shape(axis));
  }
  return reinterpret_cast<uintptr_t>(array.data()) % std::clamp<size_t>(array.itemsize(), 1, 8) ==
         0;
}

Array ViewOf(const std::string& name, nb::handle value,
             const std::vector<tenon_value_info>& declared) {
  Array array;
  if (nb::try_cast(value, array, /*convert=*/false) && array.is_valid() && IsDirect(array))
    return array;
  const auto input = std::ranges::find(declared, name, &tenon_value_info::name);
  const char* type =
      input != declared.end() ? tenon_element_type_name(input->type->element_type) : "undefined";
  return nb::cast<Array>(
      nb::module_::import_("tenon._arrays").attr("as_dense_array")(name, value, type));
}

}  // namespace

InputViews::InputViews(const nb::dict& arrays, const std::vector<tenon_value_info>& declared) {
  arrays_.reserve(arrays.size());
  inputs_.reserve(arrays.size());
  for (const auto [key, value] : arrays) {
    std::string name;
    if (!nb::try_cast(key, name) || name.find('\0') != std::string::npos) {
      throw Error(TENON_INVALID_ARGUMENT, std::string(nb::repr(key).c_str()) + " is not a name");
    }
    if (nb::isinstance<Output>(value)) {
      residents_.push_back(nb::borrow(value));
      inputs_.push_back(nb::cast<const Output&>(value).Named(std::move(name)));
      continue;
    }
    const Array& array = arrays_.emplace_back(ViewOf(name, value, declared));
    const auto* const type = std::ranges::find(kTypes, array.dtype(), DtypeOf);
    inputs_.emplace_back(std::move(name), type != std::end(kTypes) ? type->first : TENON_UNDEFINED,
                         std::vector<int64_t>(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                         array.data());
  }
}

nb::object ToNumpy(Output output) {
  const auto* const type =
      std::ranges::find(kTypes, output.type(), [](auto entry) { return entry.first; });
  if (type == std::end(kTypes) || type->first == TENON_BFLOAT16) {
    throw Error(TENON_UNSUPPORTED, std::string("an output is ") +
                                       tenon_element_type_name(output.type()) +
                                       ", which NumPy has no type for");
  }
  const std::vector<size_t> shape(output.shape().begin(), output.shape().end());
  void* const data = output.data();
  const nb::capsule owner(new Output(std::move(output)),
                          [](void* held) noexcept { delete static_cast<Output*>(held); });
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, DtypeOf(*type))
      .cast();
}

}  // namespace tenon::python
