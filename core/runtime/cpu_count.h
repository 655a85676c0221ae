#ifndef TENON_CORE_RUNTIME_CPU_COUNT_H_
#define TENON_CORE_RUNTIME_CPU_COUNT_H_

#include <cstddef>
#include <optional>

#include "core/base/file.h"

namespace tenon::core {

// The physical cores that this process may run on, or fewer if its cgroup's quota allows fewer.
size_t UsableCoreCount();

// The tightest CPU quota on the process's cgroup and those above it, in whole processors, for
// cgroups of either version. `root` is the file system's root.
std::optional<size_t> CgroupCpuLimit(const Path& root);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_CPU_COUNT_H_
