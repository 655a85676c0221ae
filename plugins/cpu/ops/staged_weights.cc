#include "plugins/cpu/ops/staged_weights.h"

#include <memory>

#include "plugins/cpu/ops/product.h"

namespace tenon::cpu {

std::optional<WeightTransform> StagedWeights(const Simd& simd, const sdk::Layout& matrices) {
  if (simd.staged == nullptr) return std::nullopt;
  const StagedMethod& method = *simd.staged;
  const int64_t depth = sdk::ElementCount(matrices.SelectRange(1, matrices.rank() - 1).shape);
  const int64_t columns = matrices.shape.back();
  if (!method.suits(depth, columns)) return std::nullopt;
  const std::vector<DepthSlice> slices = SliceDepth(method.tiling, sdk::Layout::Dense({depth}));
  const int64_t size = method.size(slices, columns);
  const auto run = [=, &method](const float* source, float* result, const sdk::ThreadPool& pool) {
    const Packing packing =
        Packing::Panels(method.tiling, matrices.SelectRange(1, matrices.rank()), 0);
    const bool is_in_place = size >= packing.element_count();
    const auto copy =
        std::make_unique_for_overwrite<float[]>(is_in_place ? 0 : packing.element_count());
    for (int64_t i = 0; i < matrices.shape[0]; ++i, result += size) {
      float* const panels = is_in_place ? result : copy.get();
      packing.Run(source + i * matrices.strides[0], panels, pool);
      if (!method.prepare(panels, slices, columns, result)) return false;
    }
    return true;
  };
  return {{sdk::StrCat(method.name, ", ", matrices.shape, " by ", matrices.strides),
           {matrices.shape[0], size},
           run}};
}

}  // namespace tenon::cpu
