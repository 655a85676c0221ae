#ifndef TENON_PLUGINS_OPENVINO_MACHINE_H_
#define TENON_PLUGINS_OPENVINO_MACHINE_H_

#include "plugins/openvino/library.h"
#include "tenon/sdk/provider.h"

namespace tenon::openvino {

inline constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("device", "CPU", "OpenVINO's name for it, such as CPU, GPU.1 or NPU"),
    sdk::OptionSpec(
        "static_shapes", "auto",
        "Whether each input shape is compiled by itself: yes, no, or auto for NPU alone"),
    sdk::OptionSpec("properties", "", "Further properties of the device, as NAME=VALUE;NAME=VALUE"),
    sdk::OptionSpec("library", "installed", "The path of libopenvino_c.so"),
};

// An OpenVINO core that is set up for one session.
struct Machine {
  explicit Machine(const sdk::Host& session);

  sdk::Host host;
  Library ov;
  std::shared_ptr<OvCore> core;
  std::string device;
  std::string device_name;
  tenon_precision arithmetic;
  bool needs_static_shapes;
  std::string recipe;  // All but the graph that a compiled model depends on.
};

}  // namespace tenon::openvino

#endif  // TENON_PLUGINS_OPENVINO_MACHINE_H_
