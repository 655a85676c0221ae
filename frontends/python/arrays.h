// Arrays between Python and Tenon.

#ifndef TENON_FRONTENDS_PYTHON_ARRAYS_H_
#define TENON_FRONTENDS_PYTHON_ARRAYS_H_

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <forward_list>
#include <vector>

#include "tenon/api/tenon.hpp"

namespace tenon::python {

// Views of a mapping of names to arrays, which it keeps alive. Destroy it with the GIL held.
class InputViews {
 public:
  // `declared` gives the element types of plain lists and numbers.
  InputViews(const nanobind::dict& arrays, const std::vector<tenon_value_info>& declared);

  // Throws unless the input is a view of the caller's own writable array.
  void Donate(const nanobind::dict& arrays, const std::string& input, const std::string& output);

  const std::vector<Input>& get() const { return inputs_; }

 private:
  // A third of the cost of DLPack, for NumPy's plainest arrays. False for anything else.
  bool TryBuffer(std::string& name, nanobind::handle value);

  struct Buffer : Py_buffer {
    Buffer() : Py_buffer{} {}
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;
    ~Buffer() { PyBuffer_Release(this); }
  };

  std::forward_list<Buffer> buffers_;
  std::vector<nanobind::ndarray<nanobind::ro>> arrays_;
  std::vector<nanobind::object> converted_;
  std::vector<Input> inputs_;
};

// (kind, element type, shape, contained type or None)
nanobind::object Describe(const tenon_type* type);

// A model's names need not be valid UTF-8.
nanobind::object Text(const char* text);

// A list, a dict, None, or an array. A large one of NumPy's own numeric types owns the output,
// without a copy.
nanobind::object ToPython(Output output);

}  // namespace tenon::python

#endif  // TENON_FRONTENDS_PYTHON_ARRAYS_H_
