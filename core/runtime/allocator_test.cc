#include "core/runtime/allocator.h"

#include <gtest/gtest.h>

#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

TEST(Allocator, ReusesIdleBlocksOnly) {
  Allocator allocator(0);
  const void* first = allocator.Allocate(1000).data();
  const Allocator::Block again = allocator.Allocate(900);
  EXPECT_EQ(again.data(), first);
  EXPECT_NE(allocator.Allocate(900).data(), first);
}

TEST(Allocator, GivesUpIdleBlocksToStayWithinItsLimit) {
  Allocator allocator(1000);
  {
    const std::array<Allocator::Block, 3> blocks{allocator.Allocate(300), allocator.Allocate(300),
                                                 allocator.Allocate(300)};
    EXPECT_THROW(allocator.Allocate(300), sdk::Error);
  }
  EXPECT_NO_THROW(allocator.Allocate(1000));
}

TEST(Allocators, KnowOnlyTheirDevices) {
  EXPECT_THROW(Allocators(0).For(nullptr, TENON_DEVICE_OWN), sdk::Error);
}

}  // namespace
}  // namespace tenon::core
