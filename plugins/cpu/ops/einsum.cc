// Einsum as matrix products, two operands at a time from the left.

#include "tenon/sdk/ops/einsum.h"

#include "plugins/cpu/eager.h"
#include "plugins/cpu/ops/matmul.h"
#include "tenon/sdk/planning/kernels/reduce.h"

namespace tenon::cpu {
namespace {

bool Has(const sdk::Axes& labels, int64_t label) { return std::ranges::count(labels, label) != 0; }

sdk::Axes Joined(std::initializer_list<sdk::Axes> parts) {
  sdk::Axes all;
  for (const sdk::Axes& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

struct Labelled {
  // A view with these axes. A label that it has twice is a diagonal, and one that it lacks is
  // broadcast.
  Tensor As(const sdk::Axes& wanted, const sdk::Equation& equation) const {
    sdk::Layout layout{.offset = tensor.layout.offset};
    for (const int64_t label : wanted) {
      layout.shape.push_back(equation.sizes.at(label));
      int64_t& stride = layout.strides.emplace_back();
      for (size_t axis = 0; axis < labels.size(); ++axis) {
        if (labels[axis] == label && tensor.shape()[axis] != 1)
          stride += tensor.layout.strides[axis];
      }
    }
    return tensor.With(layout);
  }

  // Sums over all labels but the needed ones.
  Labelled Keeping(Planner& planner, const sdk::Axes& needed, const sdk::Equation& equation) const {
    sdk::Axes kept;
    sdk::Axes summed;
    for (const int64_t label : labels) {
      if (!Has(kept, label) && !Has(summed, label))
        (Has(needed, label) ? kept : summed).push_back(label);
    }
    const Tensor view = As(Joined({kept, summed}), equation);
    if (summed.empty()) return {view, kept};
    std::vector<bool> mask(kept.size());
    mask.resize(view.rank(), true);
    const Tensor sums = sdk::ReduceAxes(planner, sdk::Reduction::kSum, view, mask);
    return {sums.With(sums.layout.SelectRange(0, kept.size())), kept};
  }

  Tensor tensor;
  sdk::Axes labels;
};

Labelled Contract(Planner& planner, const Labelled& a, const Labelled& b, const sdk::Axes& needed,
                  const sdk::Equation& equation) {
  sdk::Axes batch;
  sdk::Axes rows;
  sdk::Axes depth;
  sdk::Axes columns;
  for (const int64_t label : a.labels)
    (!Has(b.labels, label) ? rows : Has(needed, label) ? batch : depth).push_back(label);
  std::ranges::copy_if(b.labels, std::back_inserter(columns),
                       [&](int64_t label) { return !Has(a.labels, label); });
  const sdk::Axes labels = Joined({batch, rows, columns});
  if (depth.empty()) {
    return {planner.Combine(sdk::Binary::kMul, a.As(labels, equation), b.As(labels, equation)),
            labels};
  }
  const auto shape_of = [&](const sdk::Axes& group) { return a.As(group, equation).shape(); };
  const auto matrices = [&](const Labelled& operand, const sdk::Axes& down,
                            const sdk::Axes& across) {
    return planner.Reshape(
        operand.As(Joined({batch, down, across}), equation),
        Joined({shape_of(batch),
                {sdk::ElementCount(shape_of(down)), sdk::ElementCount(shape_of(across))}}));
  };
  return {planner.Reshape(Multiply(planner, matrices(a, rows, depth), matrices(b, depth, columns)),
                          shape_of(labels)),
          labels};
}

void PlanEinsum(Planner& planner, const sdk::Node& node) {
  const sdk::Equation equation = sdk::EquationOf(planner.CallOf(node));
  Labelled result{planner.Input(node, 0), equation.inputs[0]};
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    sdk::Axes needed = equation.output;
    for (size_t later = i + 1; later < node.inputs.size(); ++later)
      needed = Joined({needed, equation.inputs[later]});
    const Labelled next{planner.Input(node, i), equation.inputs[i]};
    result = Contract(planner, result.Keeping(planner, Joined({needed, next.labels}), equation),
                      next.Keeping(planner, Joined({needed, result.labels}), equation), needed,
                      equation);
  }
  planner.Set(node.outputs[0],
              result.Keeping(planner, equation.output, equation).As(equation.output, equation));
}

void Determinant(const Eager& op) {
  const sdk::Shape& shape = op[0].shape;
  sdk::Require(shape.size() >= 2 && shape.back() == shape.end()[-2], "the input has shape ", shape,
               ", expected square matrices");
  const sdk::Shape batch(shape.begin(), shape.end() - 2);
  const int64_t size = shape.back();
  std::vector<double> matrices = op[0].Doubles();
  const std::span results = op.Zeros(batch);
  for (size_t item = 0; item < results.size(); ++item) {
    const auto row_at = [&](int64_t row) { return &matrices[(item * size + row) * size]; };
    double& result = results[item] = 1;
    for (int64_t k = 0; k < size && result != 0; ++k) {
      int64_t pivot = k;
      for (int64_t row = k + 1; row < size; ++row)
        pivot = std::abs(row_at(row)[k]) > std::abs(row_at(pivot)[k]) ? row : pivot;
      if (pivot != k) std::swap_ranges(row_at(k), row_at(k) + size, row_at(pivot));
      result *= pivot != k ? -row_at(k)[k] : row_at(k)[k];
      for (int64_t row = k + 1; row < size; ++row) {
        const double factor = row_at(row)[k] / row_at(k)[k];
        for (int64_t i = k; i < size; ++i) row_at(row)[i] -= factor * row_at(k)[i];
      }
    }
  }
  op.Return(0, op[0].type, batch, results);
}

const KernelFamily kFamily{EagerKernel<Determinant>("Det", kReals),
                           {"Einsum", kNumbers, PlanEinsum}};

}  // namespace
}  // namespace tenon::cpu
