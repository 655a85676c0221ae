#ifndef TENON_PLUGINS_OPENVINO_EXECUTABLE_H_
#define TENON_PLUGINS_OPENVINO_EXECUTABLE_H_

#include "plugins/openvino/machine.h"

namespace tenon::openvino {

std::unique_ptr<sdk::Executable> MakeExecutable(const sdk::Context& context, const Machine& machine,
                                                const sdk::HostGraph& graph);

}  // namespace tenon::openvino

#endif  // TENON_PLUGINS_OPENVINO_EXECUTABLE_H_
