#ifndef TENON_CORE_PARTITION_COPIES_H_
#define TENON_CORE_PARTITION_COPIES_H_

#include "core/partition/placement.h"

namespace tenon::core {

// Lists the copies between the host and devices that a run makes when its inputs and outputs are on
// the host: each with the node that makes the value, or the first that reads it on the device.
void ReportCopies(const sdk::Graph& graph, std::span<const Device* const> node_devices,
                  std::vector<NodeReport>& reports);

}  // namespace tenon::core

#endif  // TENON_CORE_PARTITION_COPIES_H_
