#ifndef TENON_CORE_RUNTIME_GROUPING_H_
#define TENON_CORE_RUNTIME_GROUPING_H_

#include "core/runtime/session.h"

namespace tenon::core {

// For each node of another runtime's graph, its group, or -1 if the providers do not take it. No
// path leaves a group and comes back. `options` need no model.
std::vector<int32_t> GroupNodes(sdk::Graph graph, SessionOptions options, const Monitor& monitor);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_GROUPING_H_
