// Operators that copy their input into another arrangement.

#ifndef TENON_PLUGIN_API_SDK_OPS_ARRANGING_H_
#define TENON_PLUGIN_API_SDK_OPS_ARRANGING_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

// What Pad adds before each axis, and then what it adds after each. A negative number removes.
Shape PadsOf(const Call& call);

// DepthToSpace and SpaceToDepth give their input this shape, and then its axes this order.
std::pair<Shape, Axes> BlockShuffle(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_OPS_ARRANGING_H_
