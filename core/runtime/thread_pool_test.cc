#include "core/runtime/thread_pool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <barrier>
#include <thread>

#include "tenon/sdk/error.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::core {
namespace {

TEST(ThreadPool, RunsEachIndexOnceWhileLoopsNestAndOverlap) {
  const ThreadPool host(4);
  const sdk::ThreadPool pool(&host);
  const auto call = [&] {
    for (int64_t count = 0; count < 300; ++count) {
      std::vector<int> visits(count * 3);
      std::array<std::atomic<int>, 4> busy{};
      pool.For(count, [&](int64_t outer, int64_t thread) {
        EXPECT_EQ(++busy.at(thread), 1);
        pool.For(3, [&](int64_t inner, int64_t /*thread*/) { ++visits[outer * 3 + inner]; });
        --busy.at(thread);
      });
      ASSERT_THAT(visits, ::testing::Each(1));
    }
  };
  const std::array<std::jthread, 3> callers{std::jthread(call), std::jthread(call),
                                            std::jthread(call)};
}

TEST(ThreadPool, WakesItsWorkersAfterTheyHaveSlept) {
  const ThreadPool host(3);
  for (int round = 0; round < 3; ++round) {
    std::barrier all(3);  // It would hang unless three threads took part.
    std::atomic<int64_t> threads = 0;
    sdk::ThreadPool(&host).For(3, [&](int64_t /*index*/, int64_t thread) {
      all.arrive_and_wait();
      threads |= 1 << thread;
    });
    EXPECT_EQ(threads, 0b111);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

TEST(ThreadPool, PassesAnExceptionToTheCaller) {
  const ThreadPool host(2);
  const auto fail_late = [](int64_t index, int64_t /*thread*/) {
    sdk::Require(index < 90, "late");
  };
  EXPECT_THROW(sdk::ThreadPool(&host).For(100, fail_late), sdk::Error);
}

}  // namespace
}  // namespace tenon::core
