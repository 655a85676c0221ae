#include "plugins/cpu/ops/winograd.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "plugins/cpu/ops/product.h"
#include "plugins/cpu/ops/sliding.h"

namespace tenon::cpu {
namespace {

// The weights lie as [chunk of output channels, point, packed matrix], the order they are read in.
constexpr int64_t kChunk = 64;
// With fewer channels, the transforms cost more than they save.
constexpr int64_t kMinChannels = 16;
constexpr int64_t kMaxBlockTiles = 30;
constexpr int64_t kMaxPoints = 36;
constexpr int64_t kCacheLineFloats = 16;

int64_t PointCount(const WinogradMethod& method) { return (method.tile + 2) * (method.tile + 2); }

bool FollowsRelu(const sdk::Graph& graph, const sdk::Node& node) {
  constexpr int64_t kReach = 16;
  const std::span earlier(&node - std::min<int64_t>(&node - graph.nodes.data(), kReach), &node);
  return std::ranges::any_of(earlier, [&](const sdk::Node& other) {
    return other.Is("Relu") && other.outputs[0] == node.inputs[0];
  });
}

// Larger tiles save more multiplications, but their weights are larger too, and must be used by
// enough tiles to repay fetching them. The choice cannot wait for a run's shapes, so it goes by
// what the model declares, or else by the channels, which grow as images shrink.
const WinogradMethod* ChooseMethod(const Simd& simd, const sdk::Graph& graph,
                                   const sdk::Node& node) {
  const sdk::Shape weights = graph.values[node.inputs[1]].constant.shape();

  if (weights.size() != 4 || weights[2] != 3 || weights[3] != 3 ||
      std::min(weights[0], weights[1]) < kMinChannels || sdk::ConvGroups(node) != 1 ||
      !sdk::IsUnitWindow(node)) {
    return nullptr;
  }
  // After a Relu, a staged product is mostly zeros, and beats fetching four times its weights.
  if (simd.staged != nullptr && weights[0] * weights[1] >= 256 * 256 && FollowsRelu(graph, node))
    return nullptr;
  // A staged product matches the small tiles, on weights of half the size.
  const WinogradMethod* const small = simd.staged != nullptr ? nullptr : &simd.winograd.small;
  const sdk::Shape& output = graph.values[node.outputs[0]].type.shape;
  if (output.size() != 4 || output[2] == TENON_DYNAMIC || output[3] == TENON_DYNAMIC) {
    return weights[0] * weights[1] <= 256 * 256 ? &simd.winograd.large : small;
  }
  for (const WinogradMethod* method : {&simd.winograd.large, small}) {
    if (method == nullptr) continue;
    constexpr int64_t kMinTiles = 16;
    const auto tiles = [&](int64_t size) { return std::min(size / method->tile + 1, kMinTiles); };
    const bool fills_tiles = std::min(output[2], output[3]) >= method->tile;
    if (fills_tiles && tiles(output[2] - 1) * tiles(output[3] - 1) *
                               std::clamp<int64_t>(output[0], 1, kMinTiles) >=
                           kMinTiles) {
      return method;
    }
  }
  return nullptr;
}

// A task transforms a block of tiles, then takes it through some chunks of output channels, all in
// its own thread's cache.
struct WinogradStep {
  void operator()(const Frame& frame) const {
    frame.pool.For(blocks * parts, [&](int64_t task, int64_t thread) {
      const int64_t block = task % blocks;
      const int64_t part = task / blocks;
      const int64_t first = tiles * block / blocks;
      const int64_t count = tiles * (block + 1) / blocks - first;
      float* const zeros = scratch.Of(frame, thread);
      float* const inputs = zeros + point_stride;
      float* const products = inputs + kMaxBlockTiles * input_stride;
      std::fill_n(zeros, channels, 0);
      for (int64_t i = 0; i < count; ++i)
        TransformInput(frame, first + i, zeros, inputs + i * input_stride);

      const int64_t chunks = sdk::DivideUp(columns, kChunk);
      for (int64_t chunk = chunks * part / parts; chunk < chunks * (part + 1) / parts; ++chunk) {
        const int64_t column = chunk * kChunk;
        const int64_t chunk_width = std::min(kChunk, columns - column);
        Multiply(frame, inputs, count, column, chunk_width, products);
        for (int64_t i = 0; i < count; ++i) {
          TransformOutput(frame, first + i, column, chunk_width, products + i * product_stride);
        }
      }
    });
  }

  // A tile's image, and its first output row and column.
  std::array<int64_t, 3> Locate(int64_t tile) const {
    const int64_t across = sdk::DivideUp(width.output, method.tile);
    const int64_t down = sdk::DivideUp(height.output, method.tile);
    return {tile / across / down, tile / across % down * method.tile, tile % across * method.tile};
  }

  void TransformInput(const Frame& frame, int64_t tile, const float* zeros, float* points) const {
    const auto [image, top, left] = Locate(tile);
    std::array<const float*, kMaxPoints> pixels;
    const float** pixel = pixels.data();
    const float* const data = frame[x];
    for (int64_t row = height.Start(top); row < height.Start(top) + method.tile + 2; ++row) {
      for (int64_t column = width.Start(left); column < width.Start(left) + method.tile + 2;
           ++column) {
        const bool is_inside =
            row >= 0 && row < height.input && column >= 0 && column < width.input;
        *pixel++ = is_inside
                       ? data + ((image * height.input + row) * width.input + column) * channels
                       : zeros;
      }
    }
    method.input(pixels.data(), channels, points, point_stride);
  }

  void Multiply(const Frame& frame, const float* inputs, int64_t count, int64_t column,
                int64_t chunk_width, float* products) const {
    std::array<int64_t, kMaxBlockTiles> offsets;
    for (int64_t i = 0; i < count; ++i) offsets[i] = i * input_stride;
    const float* matrix = frame[weights] + column * channels * PointCount(method);
    for (int64_t point = 0; point < PointCount(method); ++point) {
      frame.simd.gemm.multiply({inputs + point * point_stride,
                                {offsets.data(), offsets.data() + count},
                                slices,
                                matrix,
                                chunk_width,
                                products + point * chunk_width,
                                product_stride});
      matrix += channels * sdk::RoundUp(chunk_width, frame.simd.gemm.lanes);
    }
  }

  void TransformOutput(const Frame& frame, int64_t tile, int64_t column, int64_t chunk_width,
                       const float* points) const {
    const auto [image, top, left] = Locate(tile);
    const int64_t element =
        ((image * height.output + top) * width.output + left) * columns + column;
    method.output({.points = points,
                   .channels = chunk_width,
                   .rows = std::min(method.tile, height.output - top),
                   .columns = std::min(method.tile, width.output - left),
                   .result = frame[y] + element,
                   .row_stride = width.output * columns,
                   .pixel_stride = columns,
                   .epilogue = epilogue.In(frame).At(column, element)});
  }

  WinogradMethod method;
  sdk::WindowAxis height;
  sdk::WindowAxis width;
  int64_t channels;
  int64_t columns;  // Output channels.
  int64_t tiles;
  int64_t blocks;  // Of tiles.
  int64_t parts;   // Of the output channels.
  std::vector<DepthSlice> slices;
  Ref<const float> x;
  Ref<const float> weights;
  Ref<float> y;
  EpilogueRefs epilogue;
  // Each thread's scratch holds a pixel of zeros, the transformed tiles, and their products.
  Scratch scratch;
  int64_t point_stride;
  int64_t input_stride;
  int64_t product_stride;
};

// Few tiles are better divided by output channels, so that each thread fetches only its weights.
void ShareOut(WinogradStep& step, int64_t threads) {
  const int64_t chunks = sdk::DivideUp(step.columns, kChunk);
  step.blocks = sdk::DivideUp(step.tiles, kMaxBlockTiles);
  step.parts = step.blocks < 2 * threads ? std::min(chunks, threads) : 1;
  while (step.blocks * step.parts % threads != 0 && step.blocks < std::min(step.tiles, 8 * threads))
    ++step.blocks;
}

}  // namespace

std::optional<WeightTransform> WinogradWeights(const Simd& simd, const sdk::Graph& graph,
                                               const sdk::Node& node) {
  const WinogradMethod* method = ChooseMethod(simd, graph, node);
  if (method == nullptr) return std::nullopt;
  const sdk::Shape shape = graph.values[node.inputs[1]].constant.shape();
  const auto run = [&simd, method, shape](const float* source, float* points,
                                          const sdk::ThreadPool& pool) {
    const sdk::Layout taps = sdk::Layout::Dense(shape).Select(sdk::Axes{2, 3, 1, 0});
    std::atomic<bool> is_finite = true;
    pool.For(sdk::DivideUp(shape[0], kChunk), [&](int64_t chunk, int64_t /*thread*/) {
      const int64_t column = chunk * kChunk;
      const sdk::Layout part = taps.Slice(3, column, std::min(kChunk, shape[0] - column));
      const Packing packing = Packing::Panels(simd.gemm, part, 2);
      const auto packed = std::make_unique_for_overwrite<float[]>(packing.element_count());
      packing.Run(source + part.offset, packed.get(), {});
      if (!method->kernels(packed.get(), packing.element_count() / 9,
                           points + column * shape[1] * PointCount(*method))) {
        is_finite = false;
      }
    });
    return is_finite.load();
  };
  return {{sdk::StrCat("winograd ", method->tile, " in chunks of ", kChunk, " on ", simd.name),
           {1, PointCount(*method) * shape[1] * sdk::RoundUp(shape[0], simd.gemm.lanes)},
           run}};
}

Tensor PlanWinograd(Planner& planner, const sdk::Node& node, const Tensor& weights,
                    const EpilogueTensors& epilogue) {
  const std::vector<sdk::WindowAxis> window = sdk::WindowOf(planner.CallOf(node));
  const Tensor x = planner.Dense(planner.Input(node, 0), sdk::ChannelsLast(4));
  Tensor y = planner.New(TENON_FLOAT32, planner.Info(node.outputs[0]).shape, sdk::ChannelsLast(4));
  WinogradStep step{.method = *ChooseMethod(planner.simd(), planner.graph(), node),
                    .height = window[0],
                    .width = window[1],
                    .channels = x.shape()[1],
                    .columns = y.shape()[1],
                    .slices = SliceDepth(planner.simd().gemm, sdk::Layout::Dense({x.shape()[1]})),
                    .x = planner.Use<const float>(x),
                    .weights = planner.Use<const float>(weights),
                    .y = planner.Use<float>(y),
                    .epilogue = EpilogueRefs(planner, epilogue)};
  step.tiles = y.shape()[0] * sdk::DivideUp(step.height.output, step.method.tile) *
               sdk::DivideUp(step.width.output, step.method.tile);
  ShareOut(step, planner.thread_count());
  // Strides of an odd number of cache lines keep rows out of each other's cache sets.
  const auto spread = [](int64_t floats) {
    return (sdk::DivideUp(floats, kCacheLineFloats) | 1) * kCacheLineFloats;
  };
  step.point_stride = spread(step.channels);
  step.input_stride = spread(PointCount(step.method) * step.point_stride);
  step.product_stride = spread(PointCount(step.method) * kChunk);
  step.scratch = planner.NewScratch(step.point_stride +
                                    kMaxBlockTiles * (step.input_stride + step.product_stride));
  planner.AddStep(std::move(step));
  return y;
}

}  // namespace tenon::cpu
