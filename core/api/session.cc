

#include "core/api/boundary.h"
#include "core/graph/abi_graph.h"
#include "core/model/graph_source.h"
#include "core/runtime/grouping.h"

namespace core = tenon::core;
namespace sdk = tenon::sdk;

namespace {

using core::Completed;

core::Monitor MonitorOf(const tenon_monitor* given) {
  if (given == nullptr) return {};
  const tenon_monitor abi = Completed(given, "the monitor");
  core::Monitor monitor;
  if (abi.progress != nullptr) monitor.progress = std::bind_front(abi.progress, abi.user);
  if (abi.is_cancelled != nullptr)
    monitor.is_cancelled = std::bind_front(abi.is_cancelled, abi.user);
  if (abi.span != nullptr) monitor.span = std::bind_front(abi.span, abi.user);
  return monitor;
}

core::RunList<core::Feed> FeedsOf(const tenon_array& array) {
  core::RunList<core::Feed> feeds;
  feeds.reserve(array.count);
  for (size_t i = 0; i < array.count; ++i)
    feeds.push_back(core::FeedOf(TENON_AT(tenon_named_tensor, array, i)));
  return feeds;
}

core::SessionOptions OptionsOf(const tenon_session_config& config) {
  const int sources = (config.model_path != nullptr ? 1 : 0) +
                      (config.model_data != nullptr ? 1 : 0) + (config.graph != nullptr ? 1 : 0);
  sdk::Require(sources <= 1, "give only one of model_path, model_data and graph");
  sdk::Require(sources == 1, "no model is given");
  sdk::Require(config.graph == nullptr || config.initializers.count == 0,
               "a graph takes no initializers");
  sdk::Require(
      config.precision >= TENON_PRECISION_MODEL && config.precision <= TENON_PRECISION_BFLOAT16,
      "the precision ", config.precision, " is unknown");
  core::SessionOptions options{
      .model = {.path = core::TextOrEmpty(config.model_path),
                .base_dir = core::TextOrEmpty(config.base_dir)},
      .providers = {.providers = {config.providers, config.providers + config.provider_count},
                    .fallback = !config.no_fallback,
                    .plugin_path = core::TextOrEmpty(config.plugin_path)},
      .cache = {.enabled = !config.no_cache,
                .folder = core::TextOrEmpty(config.cache_dir),
                .sealed = {config.sealed_dirs, config.sealed_dirs + config.sealed_dir_count},
                .takes_memory = config.graph != nullptr && config.graph_is_from_file,
                .seals = config.seal},
      .threads = config.threads,
      .memory_limit = config.memory_limit,
      .precision = config.precision,
      .optimize = !config.no_optimize,
      .partition_only = config.partition_only};
  if (config.model_data != nullptr) {
    options.model.bytes.emplace(static_cast<const char*>(config.model_data), config.model_size);
  }
  for (const core::Feed& feed : FeedsOf(config.initializers)) {
    sdk::Require(feed.resident == nullptr, "the initializer '", feed.name, "' is on a device");
    options.model.initializers[std::string(feed.name)] = feed.tensor;
  }
  for (size_t i = 0; i < config.shapes.count; ++i) {
    const tenon_input_shape shape =
        Completed(TENON_AT(tenon_input_shape, config.shapes, i), "a shape");
    sdk::Require(shape.set < config.shapes.count, "there is a gap before the set of shapes ",
                 shape.set);
    options.shapes.resize(std::max(options.shapes.size(), shape.set + 1));
    options.shapes[shape.set][core::TextOrEmpty(shape.name)].assign(shape.dims,
                                                                    shape.dims + shape.rank);
  }
  for (size_t i = 0; i < config.options.count; ++i) {
    const tenon_option& option = *TENON_AT(tenon_option, config.options, i);
    options.providers.options[core::TextOrEmpty(option.name)] = core::TextOrEmpty(option.value);
  }
  return options;
}

core::RunList<core::Request> RequestsOf(const tenon_run_config& config,
                                        const core::Signature& signature) {
  sdk::Require(config.output_names != nullptr || config.output_count == signature.outputs().size(),
               "output_count is ", config.output_count, ", but the model has ",
               signature.outputs().size(), " outputs");
  core::RunList<core::Request> requests(config.output_count);
  for (size_t i = 0; i < requests.size(); ++i) {
    requests[i].index =
        config.output_names != nullptr ? signature.OutputIndex(config.output_names[i]) : i;
  }
  for (const char* name : std::span(config.kept_names, config.kept_count)) {
    const size_t index = signature.OutputIndex(name);
    sdk::Require(std::ranges::count(requests, index, &core::Request::index) != 0, "the output '",
                 name, "' is to be kept, but is not asked for");
    for (core::Request& request : requests) request.stays_on_device |= request.index == index;
  }
  for (size_t i = 0; i < config.donations.count; ++i) {
    const tenon_donation donation =
        Completed(TENON_AT(tenon_donation, config.donations, i), "a donation");
    const std::string_view input = donation.input != nullptr ? donation.input : "";
    const auto donor = std::ranges::find(signature.inputs(), input, &sdk::Value::name);
    sdk::Require(donor != signature.inputs().end(), "the donated '", input, "' is no input");
    const auto request = std::ranges::find(
        requests, signature.OutputIndex(donation.output != nullptr ? donation.output : ""),
        &core::Request::index);
    sdk::Require(request != requests.end(), "'", input, "' is donated to the output '",
                 donation.output, "', which is not asked for");
    sdk::Require(!request->donor && !request->stays_on_device, "the output '", donation.output,
                 "' is also kept, or has two donors");
    request->donor = donor - signature.inputs().begin();
  }
  return requests;
}

std::vector<tenon_value_info> InfosOf(const std::vector<sdk::Value>& values,
                                      std::pmr::memory_resource& memory) {
  std::vector<tenon_value_info> infos;
  infos.reserve(values.size());
  for (const sdk::Value& value : values) {
    infos.push_back({TENON_VALUE_INFO_SIZE, value.name.c_str(), core::TypeToAbi(value.type, memory),
                     static_cast<bool>(value.constant)});
  }
  return infos;
}

}  // namespace

tenon_session::tenon_session(const core::SessionOptions& options, const core::Monitor& monitor)
    : session(options, monitor),
      inputs(InfosOf(session.signature().inputs(), memory)),
      outputs(InfosOf(session.signature().outputs(), memory)) {}

const char* tenon_version() { return TENON_VERSION; }

const char* tenon_element_type_name(tenon_element_type type) { return sdk::TypeName(type); }

size_t tenon_element_type_bits(tenon_element_type type) { return sdk::ElementBits(type); }

tenon_code tenon_error_code(const tenon_error* error) { return error->code; }

const char* tenon_error_message(const tenon_error* error) { return error->message.c_str(); }

void tenon_error_release(tenon_error* error) {
  if (error != &core::out_of_memory) delete error;
}

tenon_error* tenon_session_create(const tenon_session_config* config, tenon_session** session) {
  return core::ApiCall([&] {
    const tenon_session_config full = Completed(config, "the session's config");
    core::SessionOptions options = OptionsOf(full);
    std::optional<core::GraphSource> source;
    if (full.graph != nullptr)
      options.model = source.emplace(core::GraphSource::Read(*full.graph)).location();
    *session = new tenon_session(options, MonitorOf(full.monitor));
  });
}

tenon_error* tenon_group_nodes(const tenon_session_config* config, int32_t* groups) {
  return core::ApiCall([&] {
    const tenon_session_config full = Completed(config, "the session's config");
    sdk::Require(full.graph != nullptr, "no graph is given");
    std::ranges::copy(core::GroupNodes(core::GraphSource::Read(*full.graph), OptionsOf(full),
                                       MonitorOf(full.monitor)),
                      groups);
  });
}

void tenon_session_release(tenon_session* session) {
  const core::ForkGuard guard;
  delete session;
}

tenon_array tenon_session_inputs(const tenon_session* session) {
  return {session->inputs.data(), session->inputs.size(), sizeof(tenon_value_info)};
}

tenon_array tenon_session_outputs(const tenon_session* session) {
  return {session->outputs.data(), session->outputs.size(), sizeof(tenon_value_info)};
}

const tenon_tensor* tenon_output_tensor(const tenon_output* output) { return &output->abi; }

void tenon_output_release(tenon_output* output) {
  // A plugin frees a device's memory, under locks that a fork must not copy.
  std::optional<core::ForkGuard> guard;
  if (output != nullptr && output->tensor.device != nullptr) guard.emplace();
  delete output;
}

tenon_error* tenon_session_run(const tenon_session* session, const tenon_run_config* config,
                               tenon_output** outputs) {
  return core::ApiCall([&] {
    const tenon_run_config full = Completed(config, "the run's config");
    const core::RunList<core::Request> requests = RequestsOf(full, session->session.signature());
    core::RunList<std::unique_ptr<tenon_output>> results;
    for (core::Tensor& tensor :
         session->session.Run(FeedsOf(full.inputs), requests, MonitorOf(full.monitor))) {
      results.push_back(std::make_unique<tenon_output>(std::move(tensor)));
    }
    for (size_t i = 0; i < results.size(); ++i) outputs[i] = results[i].release();
  });
}
