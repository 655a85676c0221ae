#include "core/runtime/cpu_count.h"

#include <gtest/gtest.h>

#include <fstream>
#include <map>

namespace tenon::core {
namespace {

std::optional<size_t> LimitWith(const std::map<Path, std::string>& files) {
  const Path root = Path(::testing::TempDir()) / "root";
  std::filesystem::remove_all(root);
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  return CgroupCpuLimit(root);
}

TEST(CgroupCpuLimit, TakesTheTightestQuotaAboveTheProcess) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/pod/app\n"},
                       {"sys/fs/cgroup/cpu.max", "800000 100000\n"},
                       {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                       {"sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"}}),
            3);
}

TEST(CgroupCpuLimit, ReadsVersionOneInAContainer) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "5:cpuset:/docker/1\n4:cpu,cpuacct:/docker/1\n"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
}

TEST(CgroupCpuLimit, IsAbsentWithoutAQuota) {
  EXPECT_EQ(LimitWith({}), std::nullopt);
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "1:cpu:/\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

}  // namespace
}  // namespace tenon::core
