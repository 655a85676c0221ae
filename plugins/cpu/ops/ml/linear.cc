// Linear models and support vector machines.

#include <numeric>

#include "plugins/cpu/ops/ml/common.h"

namespace tenon::cpu {
namespace {

using Row = std::span<const double>;

double Dot(Row x, const double* y) { return std::transform_reduce(x.begin(), x.end(), y, 0.0); }

// Each of `count` rows of `matrix` with each row of `x`, as [rows of x, count].
template <class Function>
std::span<double> EachWithEach(const Eager& op, const Features& x,
                               const std::vector<double>& matrix, int64_t count,
                               const Function& function) {
  sdk::Require(std::ssize(matrix) == sdk::ElementCount(sdk::Shape{count, x.width}), "it has ",
               matrix.size(), " numbers, expected ", count, " rows of ", x.width, " features");
  const std::span results = op.Zeros({x.rows, count});
  op.frame.pool.ForRanges(x.rows, std::ssize(matrix), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin * count; i < end * count; ++i)
      results[i] = function(x[i / count], matrix.data() + i % count * x.width);
  });
  return results;
}

class Linear {
 public:
  Linear(const Planner& planner, const sdk::Node& node)
      : labels_(planner, node, {"classlabels_ints", "classlabels_strings"}),
        coefficients_(NumbersOf(planner, node, "coefficients")),
        intercepts_(NumbersOf(planner, node, "intercepts")),
        transform_(node) {}

  void operator()(const Eager& op) const {
    const Features x(op[0]);
    const bool classifies = op.node.op_type == "LinearClassifier";
    const int64_t count = classifies ? std::ssize(coefficients_) / std::max<int64_t>(x.width, 1)
                                     : op.node.Int("targets", 1);
    const int64_t width = classifies ? labels_.size() : count;
    const bool is_binary = count == 1 && width == 2;
    sdk::Require(count >= 1 && (count == width || is_binary) &&
                     (intercepts_.empty() || std::ssize(intercepts_) == count),
                 "its coefficients, intercepts and labels do not fit ", x.width, " features");
    const std::span products = EachWithEach(op, x, coefficients_, count, Dot);
    const std::span scores = op.Zeros({x.rows, width});
    std::vector<int64_t> winners(x.rows);
    for (int64_t row = 0; row < x.rows; ++row) {
      const std::span own = scores.subspan(row * width, width);
      for (int64_t i = 0; i < count; ++i) {
        own[width - count + i] =
            products[row * count + i] + (intercepts_.empty() ? 0 : intercepts_[i]);
      }
      if (is_binary) own[0] = -own[1];
      winners[row] = Best(own);
      transform_(own);
    }
    classifies ? ReturnClasses(op, labels_, winners, scores, width)
               : op.Return(0, TENON_FLOAT32, {x.rows, width}, scores);
  }

 private:
  Column labels_;
  std::vector<double> coefficients_;
  std::vector<double> intercepts_;
  Transform transform_;
};

// Wu, Lin and Weng's second method: the distribution p that best agrees with the pairwise
// probabilities r, found by descending on one coordinate at a time.
void Couple(const std::vector<double>& r, std::span<double> p) {
  const size_t count = p.size();
  std::vector<double> q(count * count);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < count; ++j) {
      q[i * count + i] += r[j * count + i] * r[j * count + i];
      if (i != j) q[i * count + j] = -r[j * count + i] * r[i * count + j];
    }
  }
  std::ranges::fill(p, 1 / static_cast<double>(count));
  const auto gap = [&](size_t i) {
    double form = 0;
    for (size_t j = 0; j < count; ++j) form += p[j] * Dot(p, &q[j * count]);
    return form - Dot(p, &q[i * count]);
  };
  for (int round = 0; round < 100; ++round) {
    double worst = 0;
    for (size_t i = 0; i < count; ++i) worst = std::max(worst, std::abs(gap(i)));
    if (worst < 0.005 / static_cast<double>(count)) return;
    for (size_t i = 0; i < count; ++i) {
      const double change = gap(i) / q[i * count + i];
      p[i] += change;
      for (double& share : p) share /= 1 + change;
    }
  }
}

class SupportVectors {
 public:
  SupportVectors(const Planner& planner, const sdk::Node& node)
      : labels_(planner, node, {"classlabels_ints", "classlabels_strings"}),
        kernel_(
            IndexAmong(node.String("kernel_type", "LINEAR"), {"LINEAR", "POLY", "RBF", "SIGMOID"})),
        transform_(node) {
    for (const auto& [list, name] : {std::pair{&vectors_, "support_vectors"},
                                     {&coefficients_, "coefficients"},
                                     {&rho_, "rho"},
                                     {&parameters_, "kernel_params"},
                                     {&slopes_, "prob_a"},
                                     {&shifts_, "prob_b"}})
      *list = NumbersOf(planner, node, name);
    parameters_.resize(3);
    sdk::Require(!rho_.empty(), "it has no rho");
    for (const int64_t count : node.Ints(labels_.size() != 0 ? "vectors_per_class" : "n_supports"))
      starts_.push_back(starts_.back() + sdk::ElementCount({&count, 1}));
  }

  void operator()(const Eager& op) const {
    const Features x(op[0]);
    const int64_t vectors = starts_.back();
    const int64_t classes = labels_.size();
    if (vectors != 0 && classes != 0) return ByPairs(op, x.rows, Kernels(op, x));
    const int64_t width = std::max<int64_t>(classes, 1);
    sdk::Require(vectors == 0 || std::ssize(coefficients_) == vectors, "it has ",
                 coefficients_.size(), " coefficients for ", vectors, " vectors");
    const std::span kernels = vectors != 0 ? Kernels(op, x) : std::span<double>();
    const std::span scores =
        vectors != 0 ? op.Zeros({x.rows}) : EachWithEach(op, x, coefficients_, width, Dot);
    const bool is_one_class = op.node.Int("one_class", 0) != 0;
    std::vector<int64_t> winners(x.rows);
    for (int64_t row = 0; row < x.rows; ++row) {
      const std::span own = scores.subspan(row * width, width);
      for (double& score : own)
        score += rho_[0] + (vectors != 0 ? Dot(coefficients_, &kernels[row * vectors]) : 0);
      if (is_one_class) own[0] = own[0] > 0 ? 1 : -1;
      winners[row] = Best(own);
      transform_(own);
    }
    classes != 0 ? ReturnClasses(op, labels_, winners, scores, width)
                 : op.Return(0, TENON_FLOAT32, {x.rows, 1}, scores);
  }

 private:
  std::span<double> Kernels(const Eager& op, const Features& x) const {
    return EachWithEach(op, x, vectors_, starts_.back(), [&](Row a, const double* b) {
      if (kernel_ == 2) {
        return std::exp(
            -parameters_[0] *
            std::transform_reduce(a.begin(), a.end(), b, 0.0, std::plus<>(),
                                  [](double u, double v) { return (u - v) * (u - v); }));
      }
      const double affine = parameters_[0] * Dot(a, b) + parameters_[1];
      return kernel_ == 0   ? Dot(a, b)
             : kernel_ == 1 ? std::pow(affine, parameters_[2])
                            : std::tanh(affine);
    });
  }

  // Each pair of classes votes.
  void ByPairs(const Eager& op, int64_t rows, Row kernels) const {
    const int64_t classes = labels_.size();
    const int64_t vectors = starts_.back();
    const int64_t pairs = classes * (classes - 1) / 2;
    const bool has_probabilities = !slopes_.empty();
    sdk::Require(
        classes >= 2 && std::ssize(starts_) == classes + 1 &&
            std::ssize(coefficients_) == (classes - 1) * vectors && std::ssize(rho_) == pairs &&
            (!has_probabilities || (std::ssize(slopes_) == pairs && std::ssize(shifts_) == pairs)),
        "its lists do not fit ", classes, " classes");
    const int64_t width = has_probabilities || classes == 2 ? classes : pairs;
    const std::span scores = op.Zeros({rows, width});
    std::vector<int64_t> winners(rows);
    for (int64_t row = 0; row < rows; ++row) {
      const std::span own = scores.subspan(row * width, width);
      const auto share = [&](int64_t of, int64_t list) {
        return Dot(kernels.subspan(row * vectors + starts_[of], starts_[of + 1] - starts_[of]),
                   coefficients_.data() + list * vectors + starts_[of]);
      };
      std::vector<double> votes(classes);
      std::vector<double> odds(classes * classes);
      for (int64_t i = 0, pair = 0; i < classes; ++i) {
        for (int64_t j = i + 1; j < classes; ++j, ++pair) {
          const double decision = share(i, j - 1) + share(j, i) + rho_[pair];
          ++votes[decision > 0 ? i : j];
          if (!has_probabilities) own[width - pairs + pair] = decision;
          if (has_probabilities) {
            odds[j * classes + i] =
                1 -
                (odds[i * classes + j] = std::clamp(
                     1 / (1 + std::exp(decision * slopes_[pair] + shifts_[pair])), 1e-7, 1 - 1e-7));
          }
        }
      }
      if (has_probabilities) Couple(odds, own);
      if (!has_probabilities && classes == 2) own[0] = -own[1];
      winners[row] = Best(votes);
      transform_(own);
    }
    ReturnClasses(op, labels_, winners, scores, width);
  }

  Column labels_;
  int64_t kernel_;
  Transform transform_;
  std::vector<double> vectors_;
  std::vector<double> coefficients_;
  std::vector<double> rho_;
  std::vector<double> parameters_;  // gamma, coef0 and degree.
  std::vector<double> slopes_;
  std::vector<double> shifts_;
  std::vector<int64_t> starts_{0};  // Of each class's vectors.
};

const KernelFamily kFamily{
    StatefulKernel<Linear>("ai.onnx.ml.LinearClassifier", kNumbers),
    StatefulKernel<Linear>("ai.onnx.ml.LinearRegressor", kNumbers),
    StatefulKernel<SupportVectors>("ai.onnx.ml.SVMClassifier", kNumbers),
    StatefulKernel<SupportVectors>("ai.onnx.ml.SVMRegressor", kNumbers),
};

}  // namespace
}  // namespace tenon::cpu
