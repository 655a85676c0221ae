#include "core/runtime/cpu_count.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <string>

#include "tenon/sdk/shape.h"

namespace tenon::core {
namespace {

// Version 2 keeps both numbers in one file. Neither "max" nor -1 is a limit.
std::optional<size_t> QuotaOf(const Path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream both(group / "cpu.max"); both) {
    both >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return sdk::DivideUp(quota, period);
}

}  // namespace

std::optional<size_t> CgroupCpuLimit(const Path& root) {
  std::optional<size_t> limit;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos)
      continue;
    // In a container the group's own folder is often the mount's root, which the walk up reaches.
    for (Path group = Path(path).relative_path();; group = group.parent_path()) {
      if (const std::optional<size_t> quota =
              QuotaOf(root / "sys/fs/cgroup" / controllers / group)) {
        limit = std::min(limit.value_or(SIZE_MAX), *quota);
      }
      if (group.empty()) break;
    }
  }
  return limit;
}

size_t UsableCoreCount() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return 1;
  // Two threads on one core share its vector units, and gain little.
  std::set<std::string> cores;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed) == 0) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream(
        sdk::StrCat("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list")) >>
        siblings;
    cores.insert(siblings);
  }
  return std::min(cores.size(), CgroupCpuLimit("/").value_or(SIZE_MAX));
}

}  // namespace tenon::core
