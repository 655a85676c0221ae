#include "frontends/cli/inputs.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <format>
#include <fstream>
#include <random>
#include <ranges>
#include <sstream>

#include "frontends/cli/npy.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

using Shapes = std::map<std::string, std::vector<int64_t>>;

Array ReadArray(const std::string& path) try {
  std::ifstream file(path, std::ios::binary);
  if (!file) Reject(std::strerror(errno));
  std::ostringstream stream;
  stream << file.rdbuf();
  const std::string_view content = stream.view();
  if (content.starts_with(kNpyMagic)) return ParseNpy(content);
  if (!path.ends_with(".pb")) Reject("expected a NumPy .npy file or an ONNX TensorProto named .pb");
  const Output tensor = ParseTensor(std::as_bytes(std::span(content)));
  const auto* bytes = static_cast<const std::byte*>(tensor.data());
  return {tensor.type(),
          {tensor.shape().begin(), tensor.shape().end()},
          {bytes, bytes + tensor.byte_count()}};
} catch (const Error& error) {
  throw Error(error.code(), std::format("cannot read '{}': {}", path, error.what()));
}

std::vector<int64_t> ParseShape(const std::string& text) {
  std::vector<int64_t> shape;
  for (const auto part : std::views::split(text, 'x')) {
    const char* end = part.data() + part.size();
    int64_t dim = -1;
    if (std::from_chars(part.data(), end, dim).ptr != end || dim < 0) {
      Reject(std::format("the shape is '{}', expected one such as 1x3x224x224", text));
    }
    shape.push_back(dim);
  }
  return shape;
}

// An open dimension takes the size that its name has in a given input, or else 1.
std::vector<int64_t> CompleteShape(const tenon_value_info& input,
                                   const std::vector<tenon_value_info>& all, const Shapes& given) {
  if (const auto found = given.find(input.name); found != given.end()) return found->second;
  const tenon_type& type = *input.type;
  if (type.rank == TENON_DYNAMIC) {
    Reject(
        std::format("the model leaves the shape of '{0}' open; give --shape {0}=...", input.name));
  }
  std::map<std::string_view, int64_t> sizes;
  for (const tenon_value_info& other : all) {
    const auto found = given.find(other.name);
    if (found == given.end() || std::ssize(found->second) != other.type->rank) continue;
    for (int64_t axis = 0; axis < other.type->rank; ++axis)
      sizes[other.type->dim_names[axis]] = found->second[axis];
  }
  sizes.erase("");
  std::vector<int64_t> shape(type.dims, type.dims + type.rank);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == TENON_DYNAMIC)
      shape[axis] = sizes.try_emplace(type.dim_names[axis], 1).first->second;
  }
  return shape;
}

// Floats are normal. Masks are all ones, and other integers 0 or 1, which any lookup table has.
Array Generate(const tenon_value_info& input, std::vector<int64_t> shape, std::mt19937& random) {
  Array array{input.type->element_type, std::move(shape)};
  array.bytes.resize(ByteCount(array.type, array.shape));
  const bool is_mask = std::string_view(input.name).find("mask") != std::string_view::npos;
  std::normal_distribution<float> normal;
  const bool is_known = VisitElements(array.type, [&]<class T>(T element) {
    for (size_t at = 0; at < array.bytes.size(); at += sizeof(T)) {
      element = is_mask ? T(1) : std::is_integral_v<T> ? T(random() % 2) : T(normal(random));
      std::memcpy(&array.bytes[at], &element, sizeof(T));
    }
  });
  if (!is_known)
    Reject(std::format("cannot generate the input '{0}'; give it with -i {0}=FILE", input.name));
  return array;
}

}  // namespace

std::pair<std::string, std::string> SplitAssignment(const std::string& text,
                                                    std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) Reject(std::format("got '{}', expected {}", text, form));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Inputs::Inputs(const Session& session, const InputFlags& flags) {
  Shapes shapes;
  const auto set_shape = [&](const std::string& name, const std::vector<int64_t>& shape) {
    if (!shapes.emplace(name, shape).second)
      Reject(std::format("the input '{}' is given twice", name));
  };
  for (const std::string& flag : flags.files) {
    const auto [name, path] = SplitAssignment(flag, "-i NAME=FILE");
    set_shape(name, (arrays_[name] = ReadArray(path)).shape);
  }
  for (const std::string& flag : flags.shapes) {
    const auto [name, text] = SplitAssignment(flag, "--shape NAME=1x3x224x224");
    set_shape(name, ParseShape(text));
  }

  const std::vector<tenon_value_info> declared = session.inputs();
  std::mt19937 random;  // Unseeded, so that runs can be compared.
  for (const tenon_value_info& input : declared) {
    if (arrays_.contains(input.name) || (input.has_default && !shapes.contains(input.name)))
      continue;
    const Array& array = arrays_[input.name] =
        Generate(input, CompleteShape(input, declared, shapes), random);
    generated_.push_back(
        std::format("{}: {}", Printable(input.name), TypeText(array.type, array.shape)));
  }
  // A name that the model lacks is passed on as well, for the session to reject.
  for (const auto& [name, shape] : shapes) arrays_.try_emplace(name);
  for (const auto& [name, array] : arrays_)
    views_.emplace_back(name, array.type, array.shape, array.bytes.data());
}

}  // namespace tenon::cli
