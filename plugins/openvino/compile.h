#ifndef TENON_PLUGINS_OPENVINO_COMPILE_H_
#define TENON_PLUGINS_OPENVINO_COMPILE_H_

#include "plugins/openvino/machine.h"

namespace tenon::openvino {

// Loads a subgraph's compiled form from the store, where it compiles it only on a miss.
std::shared_ptr<OvCompiled> LoadCompiled(const sdk::Context& context, const Machine& machine,
                                         const sdk::HostGraph& graph);

}  // namespace tenon::openvino

#endif  // TENON_PLUGINS_OPENVINO_COMPILE_H_
