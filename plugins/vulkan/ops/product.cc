#include "plugins/vulkan/ops/product.h"

namespace tenon::vulkan {
namespace {

#include "plugins/vulkan/shaders/join.inc"

constexpr uint32_t kProductCode[] = {
#include "plugins/vulkan/product.spv"
};
constexpr uint32_t kCooperativeCode[] = {
#include "plugins/vulkan/cooperative.spv"
};
constexpr uint32_t kJoinCode[] = {
#include "plugins/vulkan/join.spv"
};
constexpr Shader kProduct{"product", kProductCode};
constexpr Shader kCooperative{"cooperative", kCooperativeCode, /*needs_full_subgroups=*/true};
constexpr Shader kJoin{"join", kJoinCode};

struct Tile {
  int rows;
  int columns;
  int lanes;
};

// A larger tile loads less for each multiplication, and leaves fewer workgroups.
constexpr Tile kLarge{128, 64, 8};
constexpr Tile kMedium{64, 64, 16};
constexpr Tile kNarrow{128, 32, 8};
constexpr Tile kSmall{32, 32, 8};
constexpr Tile kThin{4, 128, 32};

// Shorter parts would spend more on their sums than on their products.
constexpr int64_t kMinPartDepth = 128;

int64_t TileCount(const Product& product, const Tile& tile) {
  return product.batch * sdk::DivideUp(product.params.rows, tile.rows) *
         sdk::DivideUp(product.params.columns, tile.columns);
}

Tile ChooseTile(const Product& product, int64_t depth, int64_t occupancy) {
  const ProductParams& size = product.params;
  if (size.rows <= kThin.rows) return kThin;
  const auto area = [&](const Tile& tile) {
    return TileCount(product, tile) * tile.rows * tile.columns;
  };
  for (const Tile& tile : {kLarge, kMedium, kNarrow}) {
    // The largest tile alone is not worth splitting for.
    const int64_t parts =
        tile.rows == kLarge.rows ? 1 : std::max<int64_t>(depth / kMinPartDepth, 1);
    if (TileCount(product, tile) * parts >= occupancy && area(tile) * 4 <= area(kSmall) * 5)
      return tile;
  }
  return kSmall;
}

// The subgroups form a grid over the tile that is as square as it can be.
Tile ChooseCooperativeTile(const Machine& machine, ProductVariant& variant) {
  const CooperativeShape shape = machine.cooperative.value_or(CooperativeShape{});
  variant.subgroup_count = kGroupSize / machine.gpu->device.adapter().subgroup_size;
  variant.matrix_rows = shape.rows;
  variant.matrix_columns = shape.columns;
  variant.matrix_depth = shape.depth;
  return {64, 64, variant.subgroup_count >= 8 ? 4 : 2};
}

void Join(Planner& planner, const Product& product, const Tensor& parts, bool is_wide) {
  Call call(planner, JoinParams{.part_count = Narrow(parts.shape()[0]),
                                .columns = product.params.c_row_stride});
  call.Reads(call.parts, parts);
  call.Writes(call.y, product.c);
  call.LaunchPerElement(kJoin, JoinVariant{call.BindEpilogue(product.epilogue), Flag(is_wide)},
                        product.c.count(), is_wide);
}

}  // namespace

void PlanProduct(Planner& planner, const Product& product) {
  const Machine& machine = planner.machine();
  const sdk::EpilogueTensors& epilogue = product.epilogue;
  Call call(planner, product.params);
  ProductVariant variant = product.variant;
  const int64_t depth = Narrow(int64_t{call.channels} * variant.kernel_depth *
                               variant.kernel_height * variant.kernel_width);
  // All strides are multiples of the channels or of the columns.
  variant.is_a_wide = Flag(call.channels % 4 == 0 && AreAligned({product.a}));
  variant.is_b_wide = Flag(call.columns % 4 == 0 && AreAligned({product.b}));
  variant.is_c_wide = Flag(call.columns % 4 == 0 && AreAligned({product.c, epilogue.scale,
                                                                epilogue.bias, epilogue.residual}));
  variant.is_b_half = Flag(product.b.type == TENON_FLOAT16);

  const bool cooperates = machine.cooperative && call.rows > kThin.rows;
  const Tile tile = cooperates ? ChooseCooperativeTile(machine, variant)
                               : ChooseTile(product, depth, machine.occupancy);
  variant.tile_rows = tile.rows;
  variant.tile_columns = tile.columns;
  variant.lanes = tile.lanes;

  // Too few tiles would leave most of the device idle, so they are cut along the depth too.
  const int64_t tiles = TileCount(product, tile);
  const int64_t wanted =
      std::max<int64_t>(std::min(machine.occupancy / tiles, depth / kMinPartDepth), 1);
  call.part_depth =
      Narrow(sdk::RoundUp(std::max<int64_t>(sdk::DivideUp(depth, wanted), 1), kPartUnit));
  call.part_count = std::max(Narrow(sdk::DivideUp(depth, call.part_depth)), 1);
  call.c_part_stride = Narrow(product.c.count());
  const bool is_split = call.part_count > 1;
  const Tensor sums =
      is_split ? planner.New(TENON_FLOAT32, {call.part_count, product.c.count()}) : product.c;

  call.Reads(call.a, product.a);
  call.Reads(call.b, product.b);
  call.Writes(call.c, sums);
  if (!is_split) variant.function = call.BindEpilogue(epilogue);
  call.Launch(cooperates ? kCooperative : kProduct, variant, tiles * call.part_count);
  if (is_split) Join(planner, product, sums, variant.is_c_wide != 0);
}

}  // namespace tenon::vulkan
