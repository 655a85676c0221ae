#include "tenon/sdk/layout.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace tenon::sdk {
namespace {

using ::testing::ElementsAre;

std::vector<int64_t> OffsetsOf(const Layout& layout) {
  std::vector<int64_t> offsets(ElementCount(layout.shape));
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] = layout.OffsetOf(i);
  return offsets;
}

TEST(Layout, SlicesBackwards) {
  EXPECT_THAT(OffsetsOf(Layout::Dense({2, 5}).Slice(1, 4, 2, -3)), ElementsAre(4, 1, 9, 6));
}

TEST(Layout, KnowsItsOrder) {
  const Layout image = Layout::Dense({2, 3, 4, 5}, Axes{0, 2, 3, 1});
  EXPECT_THAT(image.Order(), ElementsAre(0, 2, 3, 1));
  EXPECT_TRUE(image.IsDense(image.Order()));
  EXPECT_FALSE(image.IsDense());
}

TEST(Layout, ReshapesOnlyWhereStridesAllow) {
  const Layout heads = Layout::Dense({2, 7, 3, 4}).Select(Axes{0, 2, 1, 3});
  EXPECT_TRUE(heads.Reshape({2, 3, 7, 1, 2, 2}).has_value());
  EXPECT_FALSE(heads.Reshape({6, 7, 4}).has_value());
}

TEST(Layout, ReshapingAndCoalescingKeepEveryElementInPlace) {
  std::mt19937 random(1);
  int views = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    SCOPED_TRACE(trial);
    Shape shape(4);
    for (int64_t& dim : shape) dim = static_cast<int64_t>(1 + random() % 4);
    Axes order = AllAxes(4);
    if (trial % 2 == 0) std::shuffle(order.begin(), order.end(), random);
    Layout layout = Layout::Dense(shape, order);
    if (trial % 3 == 0) layout = layout.Slice(1, shape[1] - 1, shape[1], -1);
    const std::vector<int64_t> expected = OffsetsOf(layout);

    std::shuffle(shape.begin(), shape.end(), random);
    if (const std::optional<Layout> view =
            layout.Reshape({shape[0] * shape[1], 1, shape[2], shape[3]})) {
      EXPECT_EQ(OffsetsOf(*view), expected);
      ++views;
    }
    Coalesce({&layout, 1});
    EXPECT_EQ(OffsetsOf(layout), expected);
  }
  EXPECT_GT(views, 500);
}

TEST(Shape, RefusesToOverflow) {
  EXPECT_THROW(ElementCount(Shape{int64_t{1} << 32, int64_t{1} << 32}), Error);
  EXPECT_THROW(ElementCount(Shape{0, int64_t{1} << 62}), Error);
  EXPECT_THROW(ElementCount(Shape{-1}), Error);
  EXPECT_EQ(ByteCount(TENON_INT4, Shape{3}), 2);
}

}  // namespace
}  // namespace tenon::sdk
