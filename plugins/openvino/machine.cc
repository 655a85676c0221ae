#include "plugins/openvino/machine.h"

#include <map>
#include <ranges>

namespace tenon::openvino {
namespace {

std::string Property(const Machine& machine, const char* key) {
  char* value = nullptr;
  machine.ov.Check(
      machine.ov.core_get_property(machine.core.get(), machine.device.c_str(), key, &value),
      TENON_NOT_FOUND, "use openvino.device");
  return std::unique_ptr<char, void (*)(const char*)>(value, machine.ov.free).get();
}

tenon_precision ArithmeticOf(const Machine& machine, const std::string& capabilities) {
  const auto has = [&](const char* name) { return capabilities.find(name) != std::string::npos; };
  const tenon_precision allowed = machine.host.precision();
  if (allowed == TENON_PRECISION_BFLOAT16 && has("BF16")) return allowed;
  // A device without float32 then declines all nodes, and names the precision that it needs.
  if (has("FP16") && (allowed == TENON_PRECISION_FLOAT16 || !has("FP32")))
    return TENON_PRECISION_FLOAT16;
  return TENON_PRECISION_MODEL;
}

std::map<std::string, std::string> PropertiesFor(const Machine& machine) {
  constexpr const char* kPrecisions[] = {"f32", "f16", "bf16"};
  std::map<std::string, std::string> properties{
      {"INFERENCE_PRECISION_HINT", kPrecisions[machine.arithmetic]},
      {"PERFORMANCE_HINT", "LATENCY"}};
  if (machine.device == "CPU") {
    properties["INFERENCE_NUM_THREADS"] = std::to_string(machine.host.thread_pool().thread_count());
    properties["ENABLE_CPU_PINNING"] = "NO";  // It would confine the application's thread too.
    properties["DYNAMIC_QUANTIZATION_GROUP_SIZE"] = "0";  // Or it rounds activations unasked.
  }
  for (const auto part : std::views::split(machine.host.Option("properties"), ';')) {
    const std::string setting(part.begin(), part.end());
    const size_t equals = setting.find('=');
    sdk::Require(equals != std::string::npos, "openvino.properties has '", setting,
                 "', expected NAME=VALUE");
    properties[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  sdk::Require(!properties.contains("CACHE_DIR"),
               "openvino.properties cannot set CACHE_DIR, which misses changed weights; Tenon "
               "caches compiled models itself");
  return properties;
}

}  // namespace

Machine::Machine(const sdk::Host& session)
    : host(session),
      ov(host.Option("library")),
      core(ov.Make(ov.core_free, TENON_FAILED, "start", ov.core_create)),
      device(host.Option("device")) {
  const std::string capabilities = Property(*this, "OPTIMIZATION_CAPABILITIES");
  device_name = Property(*this, "FULL_DEVICE_NAME");
  device_name.erase(device_name.find_last_not_of(' ') + 1);
  arithmetic = ArithmeticOf(*this, capabilities);
  const std::string_view fixed = host.Option("static_shapes");
  sdk::Require(fixed == "auto" || fixed == "yes" || fixed == "no", "openvino.static_shapes is '",
               fixed, "', expected yes, no or auto");
  needs_static_shapes = fixed == "yes" || (fixed == "auto" && device.starts_with("NPU"));

  recipe = sdk::StrCat("OpenVINO ", ov.version, " on ", device, " (", device_name, ": ",
                       capabilities, ")");
  for (const auto& [name, value] : PropertiesFor(*this)) {
    ov.Check(ov.core_set_property(core.get(), device.c_str(), name.c_str(), value.c_str(), nullptr),
             TENON_INVALID_ARGUMENT, "set a property");
    recipe += sdk::StrCat(" ", name, "=", value);
  }
}

}  // namespace tenon::openvino
