#include "frontends/python/arrays.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>
#include <cstring>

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

bool TryView(nb::handle value, Array& array) {
  return nb::try_cast(value, array, /*convert=*/false) && array.is_valid() && IsDirect(array);
}

nb::tuple ShapeOf(const Output& output) {
  auto shape = nb::steal<nb::tuple>(PyTuple_New(std::ssize(output.shape())));
  for (Py_ssize_t axis = 0; const int64_t size : output.shape())
    PyTuple_SET_ITEM(shape.ptr(), axis++, nb::int_(size).release().ptr());
  return shape;
}

// Up to this size, a copy is quicker than handing the memory over.
constexpr size_t kMostCopiedBytes = 4096;

// `type` indexes kTypes.
nb::object CopyOf(const Output& output, size_t type) {
  static nb::handle empty;  // The GIL guards these, and they are kept for good.
  static std::array<nb::handle, std::size(kTypes)> dtypes;
  if (!dtypes[type]) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    empty = nb::object(numpy.attr("empty")).release();
    dtypes[type] = numpy.attr("dtype")(tenon_element_type_name(output.type())).release();
  }
  nb::object array = empty(ShapeOf(output), dtypes[type]);
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_WRITABLE) != 0) throw nb::python_error();
  std::ranges::copy(output.bytes(), static_cast<std::byte*>(buffer.buf));
  PyBuffer_Release(&buffer);
  return array;
}

nb::object StringsOf(const Output& output) {
  nb::list texts;
  for (const tenon_string& text : output.As<tenon_string>()) {
    texts.append(nb::steal(
        PyUnicode_DecodeUTF8(text.data, static_cast<Py_ssize_t>(text.length), "surrogateescape")));
  }
  return nb::module_::import_("numpy").attr("array")(texts, "O").attr("reshape")(ShapeOf(output));
}

nb::object ContainerOf(const Output& output) {
  nb::list items;
  for (Output& item : output.Items()) items.append(ToPython(std::move(item)));
  if (output.kind() != TENON_KIND_MAP)
    return output.kind() == TENON_KIND_SEQUENCE ? nb::object(items) : nb::none();
  const nb::object values = items[1].attr("tolist")();
  nb::dict map;
  for (size_t i = 0; const nb::handle key : nb::list(items[0].attr("tolist")()))
    map[key] = values[i++];
  return map;
}

}  // namespace

nb::object Text(const char* text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "replace"));
}

nb::object Describe(const tenon_type* type) {
  if (type == nullptr) return nb::none();
  nb::list shape;
  for (int64_t axis = 0; axis < type->rank; ++axis) {
    const char* name = type->dim_names[axis];
    shape.append(type->dims[axis] != TENON_DYNAMIC ? nb::int_(type->dims[axis])
                 : *name != '\0'                   ? Text(name)
                                                   : nb::none());
  }
  return nb::make_tuple(type->kind, tenon_element_type_name(type->element_type), shape,
                        Describe(type->contained));
}

InputViews::InputViews(const nb::dict& arrays, const std::vector<tenon_value_info>& declared) {
  inputs_.reserve(arrays.size());
  for (const auto [key, value] : arrays) {
    std::string name;
    if (!nb::try_cast(key, name) || name.find('\0') != std::string::npos) {
      throw Error(TENON_INVALID_ARGUMENT, std::string(nb::repr(key).c_str()) + " is not a name");
    }
    if (TryBuffer(name, value)) continue;
    Array& array = arrays_.emplace_back();
    if (nb::isinstance<Output>(value) || !TryView(value, array)) {
      const auto input = std::ranges::find(declared, name, &tenon_value_info::name);
      const nb::object& converted = converted_.emplace_back(
          nb::isinstance<Output>(value)
              ? nb::borrow(value)
              : nb::module_::import_("tenon._arrays")
                    .attr("as_input")(name, value,
                                      Describe(input != declared.end() ? input->type : nullptr)));
      if (nb::isinstance<Output>(converted)) {
        inputs_.push_back(nb::cast<const Output&>(converted).Named(std::move(name)));
        continue;
      }
      array = nb::cast<Array>(converted);
    }
    const auto* const type = std::ranges::find(kTypes, array.dtype(), DtypeOf);
    inputs_.emplace_back(std::move(name), type != std::end(kTypes) ? type->first : TENON_UNDEFINED,
                         std::vector<int64_t>(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                         array.data());
  }
}

bool InputViews::TryBuffer(std::string& name, nb::handle value) {
  if (std::string_view(Py_TYPE(value.ptr())->tp_name) != "numpy.ndarray") return false;
  Buffer& buffer = buffers_.emplace_front();
  if (PyObject_GetBuffer(value.ptr(), &buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  // In the order of kTypes. An array that is not aligned has a longer format.
  const size_t index = std::string_view("fli?edbhBHIL").find(buffer.format[0]);
  if (index == std::string_view::npos || buffer.format[1] != '\0') return false;
  inputs_.emplace_back(std::move(name), kTypes[index].first,
                       std::vector<int64_t>(buffer.shape, buffer.shape + buffer.ndim), buffer.buf);
  return true;
}

void InputViews::Donate(const nb::dict& arrays, const std::string& input,
                        const std::string& output) {
  const auto view = std::ranges::find(inputs_, input, &Input::name);
  if (view == inputs_.end())
    throw Error(TENON_INVALID_ARGUMENT, "the donated '" + input + "' is not fed");
  nb::ndarray<> writable;
  if (output.empty() || nb::isinstance<Output>(arrays[input.c_str()]) ||
      !nb::try_cast(arrays[input.c_str()], writable, /*convert=*/false) ||
      (writable.size() != 0 && writable.data() != view->Abi().data)) {
    throw Error(
        TENON_INVALID_ARGUMENT,
        "the donated '" + input + "' must be a writable, contiguous array, and name an output");
  }
  *view = view->DonatedTo(output);
}

nb::object ToPython(Output output) {
  if (output.kind() != TENON_KIND_TENSOR) return ContainerOf(output);
  if (output.type() == TENON_STRING) return StringsOf(output);
  const auto* const type =
      std::ranges::find(kTypes, output.type(), [](auto entry) { return entry.first; });
  if (type == std::end(kTypes) || type->first == TENON_BFLOAT16) {
    return nb::module_::import_("tenon._arrays")
        .attr("from_bytes")(nb::bytes(output.data(), output.byte_count()),
                            tenon_element_type_name(output.type()), ShapeOf(output));
  }
  if (output.byte_count() <= kMostCopiedBytes) return CopyOf(output, type - std::begin(kTypes));
  const std::vector<size_t> shape(output.shape().begin(), output.shape().end());
  void* const data = output.data();
  const nb::capsule owner(new Output(std::move(output)),
                          [](void* held) noexcept { delete static_cast<Output*>(held); });
  return nb::ndarray<nb::numpy>(data, shape.size(), shape.data(), owner, nullptr, DtypeOf(*type))
      .cast();
}

}  // namespace tenon::python
