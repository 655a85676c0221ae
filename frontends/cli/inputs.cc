#include "frontends/cli/inputs.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <format>

#include <random>
#include <ranges>

#include "frontends/cli/files.h"
#include "frontends/cli/npy.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

Array ParseArray(const std::string& path, std::string_view content) try {
  if (content.starts_with(kNpyMagic)) return ParseNpy(content);
  if (!path.ends_with(".pb")) Reject("expected a NumPy .npy file or an ONNX TensorProto named .pb");
  const auto tensor =
      std::make_shared<const Output>(ParseTensor(std::as_bytes(std::span(content))));
  return {tensor->type(),
          {tensor->shape().begin(), tensor->shape().end()},
          {tensor->bytes().begin(), tensor->bytes().end()},
          tensor->type() == TENON_STRING ? tensor : nullptr};
} catch (const Error& error) {
  throw Error(error.code(), std::format("cannot read '{}': {}", path, error.what()));
}

// An open dimension takes the size that its name has in a given input.
std::vector<int64_t> CompleteShape(const tenon_value_info& input,
                                   const std::vector<tenon_value_info>& all, const Shapes& given,
                                   bool is_demanding) {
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
    if (shape[axis] != TENON_DYNAMIC) continue;
    const auto named = sizes.find(type.dim_names[axis]);
    shape[axis] = named != sizes.end() ? named->second : !is_demanding ? 1 : axis == 0 ? 2 : 32;
  }
  return shape;
}

// Floats are normal. Masks are ones. Other integers fit the table that they are known to index, or
// else are 0 or 1, which any table has.
Array Generate(const tenon_value_info& input, std::vector<int64_t> shape,
               const Generation& generation, std::mt19937& random) {
  Array array{input.type->element_type, std::move(shape)};
  array.bytes.resize(ByteCount(array.type, array.shape));
  const bool is_mask = std::string_view(input.name).find("mask") != std::string_view::npos;
  const size_t width = array.shape.empty() ? 1 : array.shape.back();
  const size_t padding = generation.is_demanding ? width / 4 : 0;
  const auto limit = generation.index_limits.find(input.name);
  std::uniform_int_distribution<int64_t> index(
      0, limit != generation.index_limits.end() ? std::max<int64_t>(limit->second - 1, 0) : 1);
  std::normal_distribution<float> normal;
  const bool is_known = VisitElements(array.type, [&]<class T>(T element) {
    for (size_t i = 0; i < array.bytes.size() / sizeof(T); ++i) {
      if (is_mask) {
        element = T(i % width + padding < width ? 1.0F : 0.0F);
      } else if constexpr (std::is_integral_v<T>) {
        const int64_t highest =
            array.type == TENON_BOOL ? 1 : std::numeric_limits<std::make_signed_t<T>>::max();
        element = T(std::min(index(random), highest));
      } else {
        element = T(normal(random));
      }
      std::memcpy(&array.bytes[i * sizeof(T)], &element, sizeof(T));
    }
  });
  if (!is_known)
    Reject(std::format("cannot generate the input '{0}'; give it with -i {0}=FILE", input.name));
  return array;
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

}  // namespace

Shapes ParseShapes(const std::string& text) {
  Shapes shapes;
  for (const auto item : std::views::split(text, ',')) {
    const auto [name, shape] =
        SplitAssignment({item.begin(), item.end()}, "--shapes NAME=1x3x224x224,...");
    shapes[name] = ParseShape(shape);
  }
  return shapes;
}

std::pair<std::string, std::string> SplitAssignment(const std::string& text,
                                                    std::string_view form) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos) Reject(std::format("got '{}', expected {}", text, form));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Inputs::Inputs(const Session& session, const InputFlags& flags, const Generation& generation) {
  Shapes shapes;
  const auto set_shape = [&](const std::string& name, const std::vector<int64_t>& shape) {
    if (!shapes.emplace(name, shape).second)
      Reject(std::format("the input '{}' is given twice", name));
  };
  const auto read = [&](const std::string& name, const std::string& path) {
    set_shape(name, (arrays_[name] = ParseArray(path, ReadFile(path))).shape);
  };
  for (const std::string& flag : flags.files) {
    const auto [name, path] = SplitAssignment(flag, "-i NAME=FILE");
    read(name, path);
  }
  size_t next_file = 0;
  for (const tenon_value_info& input : session.inputs()) {
    if (flags.folder.empty() || input.has_default) continue;
    read(input.name, std::format("{}/input_{}.pb", flags.folder, next_file++));
  }
  for (const std::string& flag : flags.shapes) {
    const auto [name, text] = SplitAssignment(flag, "--shape NAME=1x3x224x224");
    set_shape(name, ParseShape(text));
  }

  // The first listed set that agrees with the given inputs sizes the others.
  for (const std::string& text : flags.shape_sets) {
    Shapes listed = ParseShapes(text);
    const auto agrees = [&](const auto& given) {
      return listed.insert(given).first->second == given.second;
    };
    if (!std::ranges::all_of(shapes, agrees)) continue;
    shapes = std::move(listed);
    break;
  }

  const std::vector<tenon_value_info> declared = session.inputs();
  std::mt19937 random;  // Unseeded, so that runs can be compared.
  for (const tenon_value_info& input : declared) {
    if (arrays_.contains(input.name) || (input.has_default && !shapes.contains(input.name)))
      continue;
    const Array& array = arrays_[input.name] = Generate(
        input, CompleteShape(input, declared, shapes, generation.is_demanding), generation, random);
    generated_.push_back(
        std::format("{}: {}", Printable(input.name), TypeText(array.type, array.shape)));
  }
  // A name that the model lacks is passed on as well, for the session to reject.
  for (const auto& [name, shape] : shapes) arrays_.try_emplace(name);
  for (const auto& [name, array] : arrays_)
    views_.emplace_back(name, array.type, array.shape, array.bytes.data());
}

}  // namespace tenon::cli
