// Operators that draw random numbers. Each node has one sequence, which goes on from run to run.

#include <bit>
#include <mutex>
#include <numeric>
#include <random>

#include "plugins/cpu/eager.h"

namespace tenon::cpu {
namespace {

class Random {
 public:
  Random(const Planner& /*planner*/, const sdk::Node& node) {
    if (node.Is("Dropout") && node.Find<int64_t>("seed") != nullptr) {
      seeds_.emplace(node.Int("seed", 0));
    } else if (node.Find<float>("seed") != nullptr) {
      seeds_.emplace(std::bit_cast<uint32_t>(node.Float("seed", 0)));
    }
  }

  void operator()(const Eager& op) {
    std::mt19937_64 engine(NextSeed());
    (op.node.Is("Dropout")       ? Dropout
     : op.node.Is("Bernoulli")   ? Bernoulli
     : op.node.Is("Multinomial") ? Multinomial
                                 : Fill)(op, engine);
  }

 private:
  // Without a seed, forked processes must not share their numbers.
  uint64_t NextSeed() {
    const std::scoped_lock lock(*mutex_);
    return seeds_ ? (*seeds_)() : uint64_t{std::random_device()()} << 32 | std::random_device()();
  }

  static void Fill(const Eager& op, std::mt19937_64& engine) {
    const sdk::Node& node = op.node;
    const sdk::Shape shape = op.Has(0) ? op[0].shape : node.Ints("shape");
    const sdk::ElementType type = sdk::WideType(
        static_cast<sdk::ElementType>(node.Int("dtype", op.Has(0) ? op[0].type : TENON_FLOAT32)));
    const std::span values = op.Zeros(shape);
    const bool is_normal = node.op_type.starts_with("RandomNormal");
    const double start = node.Float(is_normal ? "mean" : "low", 0);
    const double scale = is_normal ? node.Float("scale", 1) : node.Float("high", 1) - start;
    std::normal_distribution<double> normal;
    // With only the result's bits, so that rounding cannot reach 1.
    const int bits = type == TENON_FLOAT64 ? 53 : 24;
    const double step = std::ldexp(1.0, -bits);
    for (double& value : values) {
      value =
          scale == 0
              ? start
              : start + scale * (is_normal ? normal(engine)
                                           : step * static_cast<double>(engine() >> (64 - bits)));
    }
    op.Return(0, type, shape, values);
  }

  // ONNX's function body for it gives 1 with the probability 1 - p.
  static void Bernoulli(const Eager& op, std::mt19937_64& engine) {
    std::vector<double> values = op[0].Doubles();
    for (double& value : values)
      value = std::generate_canonical<double, 53>(engine) < value ? 1 : 0;
    op.Return(0, static_cast<sdk::ElementType>(op.node.Int("dtype", op[0].type)), op[0].shape,
              values);
  }

  static void Multinomial(const Eager& op, std::mt19937_64& engine) {
    const int64_t classes = op[0].Shaped({-1, -1}).shape[1];
    sdk::Require(classes > 0, "there are no classes");
    const sdk::Shape shape{op[0].shape[0], op.node.Int("sample_size", 1)};
    std::vector<double> logits = op[0].Doubles();
    const std::span samples = op.Zeros(shape);
    for (int64_t row = 0; row < shape[0]; ++row) {
      const std::span sums = std::span(logits).subspan(row * classes, classes);
      const double largest = std::ranges::max(sums);
      double total = 0;
      for (double& sum : sums) sum = total += std::exp(sum - largest);
      for (double& sample : samples.subspan(row * shape[1], shape[1])) {
        sample = static_cast<double>(
            std::upper_bound(sums.begin(), sums.end() - 1,
                             total * std::generate_canonical<double, 53>(engine)) -
            sums.begin());
      }
    }
    op.Return(0, static_cast<sdk::ElementType>(op.node.Int("dtype", TENON_INT32)), shape, samples);
  }

  static void Dropout(const Eager& op, std::mt19937_64& engine) {
    const double ratio = op.Has(1) ? op[1].Double() : 0.5;
    sdk::Require(ratio >= 0 && ratio < 1, "the ratio is ", ratio);
    std::vector<double> values = op[0].Doubles();
    auto* mask = op.Allocate<uint8_t>(1, TENON_BOOL, op[0].shape);
    std::bernoulli_distribution stays(1 - ratio);
    for (double& value : values) value *= (*mask++ = stays(engine) ? 1 : 0) / (1 - ratio);
    op.Return(0, op[0].type, op[0].shape, values);
  }

  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
  std::optional<std::mt19937_64> seeds_;
};

void PlanDropout(Planner& planner, const sdk::Node& node) {
  const sdk::Call call = planner.CallOf(node);
  if (call.Has(2) && call.Int(2) != 0)
    return StatefulKernel<Random>("", kReals).plan(planner, node);
  planner.Set(node.outputs[0], planner.Raw(node.inputs[0]));
  if (node.Output(1) != sdk::kNoValue) {
    planner.Set(node.outputs[1],
                planner.Scalar(1, planner.Info(node.outputs[1]).type).BroadcastTo(call[0].shape));
  }
}

const KernelFamily kFamily{
    StatefulKernel<Random>("Bernoulli", kReals),
    {"Dropout", kReals, PlanDropout},
    StatefulKernel<Random>("Multinomial", kReals),
    StatefulKernel<Random>("RandomNormal", kReals),
    StatefulKernel<Random>("RandomNormalLike", kWholeByteTypes),
    StatefulKernel<Random>("RandomUniform", kReals),
    StatefulKernel<Random>("RandomUniformLike", kWholeByteTypes),
};

}  // namespace
}  // namespace tenon::cpu
