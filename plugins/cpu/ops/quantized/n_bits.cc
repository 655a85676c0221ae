// MatMulNBits. The weights stay small. For many rows, each thread turns a slice of a panel into
// floats at a time, and few rows decode them in registers. At accuracy_level 4 the rows become int8
// instead.

#include "plugins/cpu/kernel.h"
#include "plugins/cpu/numbers.h"
#include "plugins/cpu/ops/blocking.h"
#include "plugins/cpu/ops/fused.h"
#include "plugins/cpu/ops/product.h"
#include "tenon/sdk/ops/contributed.h"

namespace tenon::cpu {
namespace {

constexpr int64_t kSliceDepth = 384;
constexpr int64_t kFewRows = 6;

struct Geometry {
  Geometry(const Simd& simd, const sdk::Call& call)
      : size(sdk::BlockedWeightsOf(call)), width(simd.gemm.panel_width) {
    panel = {.blocks = size.blocks,
             .block = size.block,
             .bits = std::max<int64_t>(size.bits, 4),
             .has_shifts = call.Has(3)};
    panel.block_size = width * ((panel.has_shifts ? 2 : 1) + size.block * panel.bits / 32);
  }

  int64_t PanelSize() const { return size.blocks * panel.block_size; }

  sdk::BlockedWeights size;
  int64_t width;
  CodePanel panel;
};

void PackColumn(const Geometry& g, std::span<const Array> inputs, std::span<const float> scales,
                std::span<const float> zeros, int64_t column, float* panel) {
  const auto [depth, columns, bits, block, blocks] = g.size;
  const int64_t middle = 1 << (bits - 1);
  const int64_t widening = (1 << (g.panel.bits - 1)) - middle;
  const int64_t per_word = 32 / g.panel.bits;
  for (int64_t i = 0; i < blocks; ++i) {
    const int64_t index = column * blocks + i;
    float* numbers = panel + i * g.panel.block_size + column % g.width;
    *numbers = scales[index];
    if (g.panel.has_shifts) {
      const float zero =
          !zeros.empty()
              ? zeros[index]
              : static_cast<float>(CodeAt(
                    inputs[3].As<uint8_t>() + column * sdk::DivideUp(blocks * bits, 8), bits, i));
      *(numbers += g.width) = (static_cast<float>(middle) - zero) * scales[index];
    }
    auto* const words = reinterpret_cast<uint32_t*>(numbers + g.width);
    for (int64_t k = 0; k < block; ++k) {
      words[k / per_word * g.width] |=
          static_cast<uint32_t>(CodeAt(inputs[1].As<uint8_t>(), bits, index * block + k) + widening)
          << (k % 4 * 8 + k % per_word / 4 * 4);
    }
  }
}

WeightForm Form(const Simd& simd, const sdk::Call& call) {
  const Geometry g(simd, call);
  return {
      sdk::StrCat("blocks of ", g.size.block, " in ", g.size.bits, " bits, [", g.size.depth, ", ",
                  g.size.columns, "], panels of ", g.width),
      sdk::DivideUp(g.size.columns, g.width) * g.PanelSize() * static_cast<int64_t>(sizeof(float)),
      [g](std::span<const Array> inputs, std::byte* result, const sdk::ThreadPool& pool) {
        const std::vector<float> scales = inputs[2].Floats();
        const std::vector<float> zeros = g.panel.has_shifts && inputs[3].type != TENON_UINT8
                                             ? inputs[3].Floats()
                                             : std::vector<float>{};
        pool.ForRanges(g.size.columns, g.size.depth, [&](int64_t begin, int64_t end) {
          for (int64_t column = begin; column < end; ++column) {
            PackColumn(g, inputs, scales, zeros, column,
                       reinterpret_cast<float*>(result) + column / g.width * g.PanelSize());
          }
        });
      }};
}

struct NBitsStep {
  void operator()(const Frame& frame) const {
    const Simd& simd = frame.simd;
    const int64_t depth = g.size.blocks * g.size.block;
    frame.pool.For(blocking.count(), [&](int64_t task, int64_t thread) {
      const auto [row, row_end, first, end] = blocking.Block(task);
      float* const sums = scratch.Of(frame, thread);
      for (int64_t column = first; column < end; column += g.width) {
        CodePanel panel = g.panel;
        panel.data = frame[b] + column / g.width * g.PanelSize();
        const int64_t count = std::min(g.width, end - column);
        if (frame[bytes] != nullptr) {
          simd.integer.multiply_codes(
              panel,
              {frame[bytes] + row * depth, frame[numbers] + 2 * row * g.size.blocks, row_end - row},
              sums);
        } else if (row_end - row <= kFewRows) {
          simd.quantized.multiply_few(panel, frame[a] + row * depth, row_end - row, sums);
        } else {
          MultiplyExpanded(simd, panel, frame[a], RowOffsets(rows, row, row_end), count, sums);
        }
        const int64_t element = row * g.size.columns + column;
        simd.quantized.finish(sums, row_end - row, count, epilogue.In(frame).At(column, element),
                              frame[c] + element, g.size.columns);
      }
    });
  }

  void MultiplyExpanded(const Simd& simd, CodePanel panel, const float* left,
                        const RowOffsets& offsets, int64_t columns, float* sums) const {
    float* const weights = sums + blocking.MostRows() * g.width;
    for (const DepthSlice& slice : slices) {
      panel.blocks = slice.depth / panel.block;
      simd.quantized.expand(panel, columns, weights);
      simd.gemm.multiply({left,
                          offsets.get(),
                          {&slice, 1},
                          weights,
                          columns,
                          sums,
                          g.width,
                          {.residual = &slice != slices.data() ? sums : nullptr},
                          /*is_cached=*/true});
      panel.data += panel.blocks * panel.block_size;
    }
  }

  Geometry g;
  Blocking blocking;
  sdk::Layout rows;
  EpilogueRefs epilogue;
  std::vector<DepthSlice> slices;  // Each is a product of its own.
  Ref<const float> a;
  Ref<const int8_t> bytes;  // With the next, QuantizedRows in place of `a`.
  Ref<const float> numbers;
  Ref<const float> b;
  Ref<float> c;
  Scratch scratch;
};

void QuantizeRows(Planner& planner, const Tensor& a, NBitsStep& step) {
  const sdk::BlockedWeights size = step.g.size;
  const int64_t rows = a.shape()[0];
  const auto bytes = planner.Use<int8_t>(planner.New(TENON_INT8, {rows, size.blocks, size.block}));
  const auto numbers = planner.Use<float>(planner.New(TENON_FLOAT32, {rows, size.blocks, 2}));
  planner.AddStep([=, from = planner.Use<const float>(planner.Dense(a))](const Frame& frame) {
    frame.pool.ForRanges(rows, size.depth, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        frame.simd.quantized.quantize_blocks(frame[from] + row * size.depth, size.depth, size.block,
                                             frame[bytes] + row * size.blocks * size.block,
                                             frame[numbers] + 2 * row * size.blocks);
      }
    });
  });
  step.bytes = {bytes.buffer};
  step.numbers = {numbers.buffer};
}

// Each row is followed by zeros up to `depth`.
Tensor PaddedRows(Planner& planner, const Tensor& a, int64_t depth) {
  if (a.shape()[1] == depth) return planner.Dense(a);
  Tensor padded = planner.New(a.type, {a.shape()[0], depth});
  planner.Copy(planner.Scalar(0), padded);
  planner.Copy(a, padded.With(padded.layout.Slice(1, 0, a.shape()[1])));
  return padded;
}

void PlanAlone(Planner& planner, const sdk::Node& node) {
  PlanNBits(planner, {.head = &node, .output = node.outputs[0]});
}

std::string Objection(const sdk::Node& node) {
  if (node.Int("weight_prepacked", 0) != 0) return "weight_prepacked is not supported";
  return node.Input(4) != sdk::kNoValue ? "g_idx is not supported" : "";
}

const KernelFamily kFamily{
    {.op_type = "com.microsoft.MatMulNBits",
     .types = kFloat32,
     .plan = PlanAlone,
     .typed_inputs = 0b100101,
     .objection = Objection,
     .packer = {.form = Form, .form_inputs = 0b1110}},
};

}  // namespace

void PlanNBits(Planner& planner, const sdk::EpilogueMatch& match) {
  const sdk::Node& node = *match.head;
  const Simd& simd = planner.simd();
  const Geometry g(simd, planner.CallOf(node));
  const Tensor y = planner.New(TENON_FLOAT32, planner.Info(match.output).shape);
  const int64_t rows = y.count() / g.size.columns;
  const int64_t depth = g.size.blocks * g.size.block;
  EpilogueTensors epilogue = sdk::ProductEpilogue(planner, match);
  if (const std::optional<Tensor> bias = planner.GetOptional(node.Input(5))) {
    epilogue.bias = planner.Dense(
        epilogue.bias ? planner.Combine(sdk::Binary::kAdd, *bias, *epilogue.bias) : *bias);
  }
  const bool quantizes =
      node.Int("accuracy_level", 0) == 4 && simd.integer.multiply_codes != nullptr;
  NBitsStep step{g,
                 Blocking(simd.gemm, 1, rows, g.size.columns, depth, planner.thread_count(),
                          /*may_own_rows=*/quantizes),
                 {{rows}, {depth}},
                 EpilogueRefs(planner, epilogue)};
  const int64_t slice_depth = sdk::RoundUp(kSliceDepth, g.size.block);
  for (int64_t k = 0; k < depth; k += slice_depth) {
    const int64_t length = std::min(slice_depth, depth - k);
    step.slices.push_back({0, length, {{k, length}}});
  }
  const Tensor a = planner.Reshape(planner.Input(node, 0), {rows, g.size.depth});
  if (quantizes) {
    QuantizeRows(planner, a, step);
  } else {
    step.a = planner.Use<const float>(PaddedRows(planner, a, depth));
  }
  step.b = planner.Use<const float>(planner.Formed(node));
  step.c = planner.Use<float>(y);
  step.scratch = planner.NewScratch((step.blocking.MostRows() + slice_depth) * g.width);
  planner.AddStep(std::move(step));
  planner.Set(match.output, y);
}

}  // namespace tenon::cpu
