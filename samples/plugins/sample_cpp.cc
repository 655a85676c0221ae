// A Tenon provider on the C++ SDK: float32 MatMul by a constant matrix, packed once into the cache.

#include <numeric>

#include "tenon/sdk/node_by_node.h"
#include "tenon/sdk/provider.h"
#include "tenon/sdk/weight_cache.h"

namespace {

namespace sdk = tenon::sdk;

class Provider final : public sdk::Provider {
 public:
  explicit Provider(const sdk::Host& host)
      : sdk::Provider(
            {.properties = TENON_DETERMINISTIC | TENON_CONCURRENT_RUNS | TENON_SURVIVES_FORK,
             .devices = {"host processor"}}),
        cache_(host),
        pool_(host.thread_pool()) {}

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    if (!node.Is("MatMul")) return sdk::Verdict::Decline("no kernel for ", node.op_type);
    const sdk::Weight& weight = graph.values[node.inputs[1]].constant;
    if (!weight || weight.type() != TENON_FLOAT32 || weight.shape().size() != 2) {
      return sdk::Verdict::Decline("the second input is not a constant float32 matrix");
    }
    return sdk::Verdict::Accept();
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    return sdk::CompileNodeByNode(context, graph, [&](const sdk::Node& node) {
      return MatMul(context, graph.values[node.inputs[1]].constant);
    });
  }

 private:
  sdk::NodeKernel MatMul(const sdk::Context& context, const sdk::Weight& weight) const {
    const int64_t depth = weight.shape()[0];
    const int64_t columns = weight.shape()[1];
    // The key is the weight's contents and the recipe. Only a miss, in any process, calls `pack`.
    const auto pack = [&](const sdk::Context& building, void* packed) {
      const auto* from = static_cast<const float*>(weight.Borrow(building, alignof(float)));
      for (int64_t i = 0; i < depth * columns; ++i) {
        static_cast<float*>(packed)[i] = from[i % depth * columns + i / depth];
      }
    };
    const sdk::Blob blob =
        cache_.GetOrPack(context, {&weight, 1}, "transposed", weight.byte_count(), pack);

    const auto run = [this, depth, columns, blob](sdk::NodeRun& operands) {
      sdk::Shape shape = operands.InputShape(0);
      sdk::Require(!shape.empty() && shape.back() == depth, "cannot multiply ", shape, " by ",
                   depth, " rows");
      shape.back() = columns;
      const auto* x = operands.Input<float>(0);
      float* y = operands.FloatOutput(0, shape);
      pool_.ForRanges(sdk::ElementCount(shape), depth, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const float* row = x + i / columns * depth;
          const float* column = static_cast<const float*>(blob.get()) + i % columns * depth;
          y[i] = std::inner_product(row, row + depth, column, 0.0F);
        }
      });
    };
    return {.run = run, .packed_inputs = 0b10};
  }

  sdk::WeightCache cache_;
  sdk::ThreadPool pool_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", 27)};
// The version is part of every key: change it whenever a recipe changes its meaning.
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<Provider>(
    {.name = "sample_cpp", .version = "0.1.0", .opsets = kOpsets, .may_unload = true});

}  // namespace

const tenon_plugin* tenon_get_plugin() { return &kPlugin; }
