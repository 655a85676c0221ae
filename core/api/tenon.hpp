// Tenon for applications, in C++20: a header-only wrapper of tenon.h that owns its handles and
// throws tenon::Error. Link with -ltenon.

#ifndef TENON_API_TENON_HPP_
#define TENON_API_TENON_HPP_

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <numeric>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenon/api/tenon.h"

namespace tenon {

class Error : public std::runtime_error {
 public:
  Error(tenon_code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  tenon_code code() const { return code_; }

 private:
  tenon_code code_;
};

namespace detail {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const { kRelease(handle); }
};

inline void Check(tenon_error* error) {
  const std::unique_ptr<tenon_error, Releaser<tenon_error_release>> owned(error);
  if (owned) throw Error(tenon_error_code(error), tenon_error_message(error));
}

template <class Function, class... Arguments>
std::string Json(Function function, Arguments... arguments) {
  char* json = nullptr;
  Check(function(arguments..., &json));
  return std::unique_ptr<char, Releaser<tenon_json_release>>(json).get();
}

tenon_array ArrayOf(const auto& items) { return {items.data(), items.size(), sizeof(items[0])}; }

template <class Text>
std::pmr::vector<const char*> PointersTo(
    const std::vector<Text>& texts,
    std::pmr::memory_resource* memory = std::pmr::get_default_resource()) {
  std::pmr::vector<const char*> pointers(memory);
  pointers.reserve(texts.size());
  for (const Text& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace detail

template <class T>
constexpr tenon_element_type ElementTypeOf() {
  constexpr bool kIsString = std::is_same_v<T, tenon_string>;
  static_assert(kIsString || (std::is_arithmetic_v<T> && sizeof(T) <= 8),
                "give the element type explicitly");
  if (kIsString) return TENON_STRING;
  if (std::is_same_v<T, bool>) return TENON_BOOL;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? TENON_FLOAT32 : TENON_FLOAT64;
  constexpr bool kSigned = std::is_signed_v<T>;
  if (sizeof(T) == 1) return kSigned ? TENON_INT8 : TENON_UINT8;
  if (sizeof(T) == 2) return kSigned ? TENON_INT16 : TENON_UINT16;
  if (sizeof(T) == 4) return kSigned ? TENON_INT32 : TENON_UINT32;
  return kSigned ? TENON_INT64 : TENON_UINT64;
}

// A named view of the application's dense, row-major memory, or of an Output.
class Input {
 public:
  Input(std::string name, tenon_element_type type, std::vector<int64_t> shape, const void* data)
      : name_(std::move(name)), type_(type), shape_(std::move(shape)), data_(data) {}

  template <std::ranges::contiguous_range Values>
  Input(std::string name, const Values& values, std::vector<int64_t> shape)
      : Input(std::move(name), ElementTypeOf<std::ranges::range_value_t<Values>>(),
              std::move(shape), std::ranges::data(values)) {
    const uint64_t count =
        std::accumulate(shape_.begin(), shape_.end(), uint64_t{1}, std::multiplies<>());
    if (count != std::ranges::size(values)) {
      throw Error(TENON_INVALID_ARGUMENT,
                  "input '" + name_ + "' has " + std::to_string(std::ranges::size(values)) +
                      " values, but its shape holds " + std::to_string(count));
    }
  }

  const std::string& name() const { return name_; }
  tenon_tensor Abi() const {
    return {TENON_TENSOR_SIZE,
            type_,
            resident_ != nullptr ? TENON_DEVICE_OWN : TENON_DEVICE_HOST,
            shape_.size(),
            shape_.data(),
            data_};
  }
  const tenon_output* resident() const { return resident_; }

  // The same, with its memory to be overwritten by this output; see tenon_donation.
  Input DonatedTo(std::string output) const {
    Input donated = *this;
    donated.recipient_ = std::move(output);
    return donated;
  }
  const std::string& recipient() const { return recipient_; }

 private:
  friend class Output;

  std::string name_;
  tenon_element_type type_;
  std::vector<int64_t> shape_;
  const void* data_;
  const tenon_output* resident_ = nullptr;
  std::string recipient_;
};

// A result. It may outlive its session.
class Output {
 public:
  explicit Output(tenon_output* output) : output_(output) {}

  // A copy of a tensor.
  explicit Output(const Input& input) {
    const tenon_tensor tensor = input.Abi();
    tenon_output* copy = nullptr;
    detail::Check(tenon_output_from_tensor(&tensor, &copy));
    output_.reset(copy);
  }

  // A sequence, a map or an empty optional; see tenon_output_kind.
  Output(tenon_type_kind kind, const std::vector<const Output*>& items) {
    std::vector<const tenon_output*> handles(items.size());
    for (size_t i = 0; i < items.size(); ++i) handles[i] = items[i]->output_.get();
    tenon_output* container = nullptr;
    detail::Check(tenon_output_from_items(kind, handles.data(), handles.size(), &container));
    output_.reset(container);
  }

  tenon_type_kind kind() const { return tenon_output_kind(output_.get()); }

  std::vector<Output> Items() const {
    std::vector<Output> items;
    for (size_t i = 0; i < tenon_output_item_count(output_.get()); ++i) {
      tenon_output* item = nullptr;
      detail::Check(tenon_output_copy_item(output_.get(), i, &item));
      items.emplace_back(item);
    }
    return items;
  }

  tenon_element_type type() const { return Abi().element_type; }
  std::span<const int64_t> shape() const { return {Abi().dims, Abi().rank}; }
  size_t count() const {
    return std::accumulate(shape().begin(), shape().end(), size_t{1}, std::multiplies<>());
  }
  size_t byte_count() const { return (count() * tenon_element_type_bits(type()) + 7) / 8; }
  // "host", or the provider on whose device it was kept.
  std::string device() const { return tenon_output_device(output_.get()); }
  Output Download() const {
    tenon_output* copy = nullptr;
    detail::Check(tenon_output_download(output_.get(), &copy));
    return Output(copy);
  }

  void* data() const {
    if (Abi().device == TENON_DEVICE_HOST) return const_cast<void*>(Abi().data);
    throw Error(TENON_INVALID_ARGUMENT,
                "the output is on the device of " + device() + "; download it first");
  }
  std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(data()), byte_count()};
  }

  // A view of it, to feed to a run.
  Input Named(std::string name) const {
    Input input(std::move(name), type(), {shape().begin(), shape().end()}, Abi().data);
    if (Abi().device != TENON_DEVICE_HOST || kind() != TENON_KIND_TENSOR)
      input.resident_ = output_.get();
    return input;
  }

  template <class T>
  std::span<T> As() const {
    if (type() != ElementTypeOf<T>()) {
      throw Error(TENON_INVALID_ARGUMENT, std::string("the output is ") +
                                              tenon_element_type_name(type()) + ", not " +
                                              tenon_element_type_name(ElementTypeOf<T>()));
    }
    return {static_cast<T*>(data()), count()};
  }

 private:
  const tenon_tensor& Abi() const { return *tenon_output_tensor(output_.get()); }

  std::unique_ptr<tenon_output, detail::Releaser<tenon_output_release>> output_;
};

// Reads a serialised ONNX TensorProto.
inline Output ParseTensor(std::span<const std::byte> bytes) {
  tenon_output* tensor = nullptr;
  detail::Check(tenon_parse_tensor(bytes.data(), bytes.size(), &tensor));
  return Output(tensor);
}

// The bytes of an ONNX TensorProto.
inline Output SerializeTensor(const Input& tensor) {
  const tenon_tensor abi = tensor.Abi();
  const tenon_named_tensor named{TENON_NAMED_TENSOR_SIZE, tensor.name().c_str(), &abi, nullptr};
  tenon_output* bytes = nullptr;
  detail::Check(tenon_serialize_tensor(&named, &bytes));
  return Output(bytes);
}

// The bytes of an ONNX model; see tenon_model_part.
inline Output SerializePart(const std::filesystem::path& model,
                            const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs, bool holds_weights) {
  const auto fed = detail::PointersTo(inputs);
  const auto wanted = detail::PointersTo(outputs);
  const tenon_model_part part{TENON_MODEL_PART_SIZE, model.c_str(), fed.data(),   fed.size(),
                              wanted.data(),         wanted.size(), holds_weights};
  tenon_output* bytes = nullptr;
  detail::Check(tenon_serialize_part(&part, &bytes));
  return Output(bytes);
}

// JSON; see tenon_list_nodes.
inline std::string ListNodes(const std::filesystem::path& model) {
  return detail::Json(tenon_list_nodes, model.c_str());
}

// See tenon_session_config.
struct SessionOptions {
  std::vector<std::string> providers{};
  bool fallback = true;
  size_t threads = 0;
  tenon_precision precision = TENON_PRECISION_MODEL;
  bool optimize = true;
  size_t memory_limit = 0;
  bool cache = true;
  std::filesystem::path cache_dir{};
  std::vector<std::filesystem::path> sealed{};
  bool seal = false;
  std::filesystem::path base_dir{};
  std::vector<Input> initializers{};
  std::map<std::string, std::string> options{};
  std::vector<std::map<std::string, std::vector<int64_t>>> shapes{};
  std::string plugin_path{};
  bool partition_only = false;
  const tenon_monitor* monitor = nullptr;
  bool graph_is_from_file = false;
};

class Session {
 public:
  explicit Session(const std::filesystem::path& model, const SessionOptions& options = {})
      : session_(Create(model.c_str(), {}, options)) {}
  explicit Session(std::span<const std::byte> model, const SessionOptions& options = {})
      : session_(Create(nullptr, model, options)) {}
  explicit Session(const tenon_graph& graph, const SessionOptions& options = {})
      : session_(Create(nullptr, {}, options, &graph)) {}

  // See tenon_group_nodes.
  static std::vector<int32_t> GroupNodes(const tenon_graph& graph,
                                         const SessionOptions& options = {}) {
    std::vector<int32_t> groups(graph.nodes.count);
    WithConfig(nullptr, {}, options, &graph, [&](const tenon_session_config* config) {
      return tenon_group_nodes(config, groups.data());
    });
    return groups;
  }

  // Valid for as long as the session.
  std::vector<tenon_value_info> inputs() const {
    return Infos(tenon_session_inputs(session_.get()));
  }
  std::vector<tenon_value_info> outputs() const {
    return Infos(tenon_session_outputs(session_.get()));
  }

  // With no names, it gives all outputs. Those in `kept` stay on the device that makes them. Any
  // number of threads may call it at once.
  std::vector<Output> Run(const std::vector<Input>& inputs,
                          const std::vector<std::string>& output_names = {},
                          const std::vector<std::string>& kept = {},
                          const tenon_monitor* monitor = nullptr) const {
    std::array<std::byte, 8192> stack;  // So that a run allocates only its results.
    std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
    const NamedTensors tensors(inputs, &memory);
    const auto kept_names = detail::PointersTo(kept, &memory);
    const auto names = detail::PointersTo(output_names, &memory);
    std::pmr::vector<tenon_output*> handles(
        names.empty() ? tenon_session_outputs(session_.get()).count : names.size(), &memory);
    std::vector<Output> results;
    results.reserve(handles.size());
    const tenon_run_config config{TENON_RUN_CONFIG_SIZE,
                                  detail::ArrayOf(tensors.named),
                                  names.empty() ? nullptr : names.data(),
                                  handles.size(),
                                  monitor,
                                  kept_names.data(),
                                  kept_names.size(),
                                  detail::ArrayOf(tensors.donations)};
    detail::Check(tenon_session_run(session_.get(), &config, handles.data()));
    for (tenon_output* handle : handles) results.emplace_back(handle);
    return results;
  }

  // A copy of an input where the session first reads it, to be fed to any number of runs.
  Output Upload(const Input& input) const {
    const tenon_tensor tensor = input.Abi();
    const tenon_named_tensor named{TENON_NAMED_TENSOR_SIZE, input.name().c_str(), &tensor,
                                   input.resident()};
    tenon_output* copy = nullptr;
    detail::Check(tenon_session_upload(session_.get(), &named, &copy));
    return Output(copy);
  }

  // Both are JSON.
  std::string Explain() const { return detail::Json(tenon_session_explain, session_.get()); }
  std::string Stats() const { return detail::Json(tenon_session_stats, session_.get()); }

 private:
  struct NamedTensors {
    explicit NamedTensors(const std::vector<Input>& inputs,
                          std::pmr::memory_resource* memory = std::pmr::get_default_resource())
        : tensors(memory), named(memory), donations(memory) {
      tensors.reserve(inputs.size());
      named.reserve(inputs.size());
      for (const Input& input : inputs) {
        named.push_back({TENON_NAMED_TENSOR_SIZE, input.name().c_str(),
                         &tensors.emplace_back(input.Abi()), input.resident()});
        if (input.recipient().empty()) continue;
        donations.push_back({TENON_DONATION_SIZE, input.name().c_str(), input.recipient().c_str()});
      }
    }

    std::pmr::vector<tenon_tensor> tensors;
    std::pmr::vector<tenon_named_tensor> named;
    std::pmr::vector<tenon_donation> donations;
  };

  static std::vector<tenon_value_info> Infos(const tenon_array& array) {
    std::vector<tenon_value_info> infos(array.count);
    for (size_t i = 0; i < array.count; ++i) infos[i] = *TENON_AT(tenon_value_info, array, i);
    return infos;
  }

  static tenon_session* Create(const char* path, std::span<const std::byte> bytes,
                               const SessionOptions& options, const tenon_graph* graph = nullptr) {
    tenon_session* session = nullptr;
    WithConfig(path, bytes, options, graph, [&](const tenon_session_config* config) {
      return tenon_session_create(config, &session);
    });
    return session;
  }

  static void WithConfig(const char* path, std::span<const std::byte> bytes,
                         const SessionOptions& options, const tenon_graph* graph,
                         const std::function<tenon_error*(const tenon_session_config*)>& use) {
    const NamedTensors initializers(options.initializers);
    const auto providers = detail::PointersTo(options.providers);
    const auto sealed = detail::PointersTo(options.sealed);
    std::vector<tenon_option> settings;
    settings.reserve(options.options.size());
    for (const auto& [name, value] : options.options)
      settings.push_back({TENON_OPTION_SIZE, name.c_str(), value.c_str()});
    std::vector<tenon_input_shape> shapes;
    for (size_t set = 0; set < options.shapes.size(); ++set) {
      if (options.shapes[set].empty())
        throw Error(TENON_INVALID_ARGUMENT, "a set of shapes names no input");
      for (const auto& [name, dims] : options.shapes[set])
        shapes.push_back({TENON_INPUT_SHAPE_SIZE, set, name.c_str(), dims.size(), dims.data()});
    }
    const tenon_session_config config{
        .size = TENON_SESSION_CONFIG_SIZE,
        .model_path = path,
        .model_data = path == nullptr && graph == nullptr && bytes.empty()
                          ? static_cast<const void*>("")
                          : bytes.data(),
        .model_size = bytes.size(),
        .base_dir = options.base_dir.c_str(),
        .initializers = detail::ArrayOf(initializers.named),
        .providers = providers.data(),
        .provider_count = providers.size(),
        .plugin_path = options.plugin_path.c_str(),
        .options = detail::ArrayOf(settings),
        .cache_dir = options.cache_dir.c_str(),
        .sealed_dirs = sealed.data(),
        .sealed_dir_count = sealed.size(),
        .threads = options.threads,
        .memory_limit = options.memory_limit,
        .precision = options.precision,
        .no_fallback = !options.fallback,
        .no_optimize = !options.optimize,
        .no_cache = !options.cache,
        .seal = options.seal,
        .partition_only = options.partition_only,
        .monitor = options.monitor,
        .shapes = detail::ArrayOf(shapes),
        .graph = graph,
        .graph_is_from_file = options.graph_is_from_file};
    detail::Check(use(&config));
  }

  std::unique_ptr<tenon_session, detail::Releaser<tenon_session_release>> session_;
};

// Reads "f32" (the model's own precision), "f16" or "bf16".
inline tenon_precision ParsePrecision(const std::string& name) {
  if (name == "f32") return TENON_PRECISION_MODEL;
  if (name == "f16") return TENON_PRECISION_FLOAT16;
  if (name == "bf16") return TENON_PRECISION_BFLOAT16;
  throw Error(TENON_INVALID_ARGUMENT, "the precision is '" + name + "', expected f32, f16 or bf16");
}

// JSON; see tenon_list_providers.
inline std::string ListProviders(const std::string& plugin_path = {}) {
  return detail::Json(tenon_list_providers, plugin_path.c_str());
}

// JSON; see tenon_cache_manage.
inline std::string ManageCache(tenon_cache_action action,
                               const std::filesystem::path& cache_dir = {},
                               const std::string& limit = {}) {
  return detail::Json(tenon_cache_manage, action, cache_dir.c_str(), limit.c_str());
}

}  // namespace tenon

#endif  // TENON_API_TENON_HPP_
