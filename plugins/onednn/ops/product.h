// What convolutions and matrix products share: weights in a fixed layout, and post-ops.
#ifndef TENON_PLUGINS_ONEDNN_OPS_PRODUCT_H_
#define TENON_PLUGINS_ONEDNN_OPS_PRODUCT_H_

#include <functional>

#include "plugins/onednn/planner.h"
#include "tenon/sdk/planning/kernels/epilogue.h"

namespace tenon::onednn {

// Describes the primitive, or gives an empty descriptor. The bias may be empty.
using DescribeProduct =
    std::function<dnnl::primitive_desc(const Desc& x, const Desc& weights, const Desc& bias,
                                       const Desc& y, const dnnl::post_ops& post_ops)>;

struct Product {
  DescribeProduct describe;
  Tensor x;
  // Either the node's reordered weights, or else a tensor of this run.
  const ReorderedWeight* reordered;
  Tensor weights;
  // The result's, with the axis along which the epilogue's rows run.
  sdk::ElementType type;
  sdk::Shape shape;
  sdk::Axes order;
  size_t channel_axis;
  bool is_convolution;
  sdk::EpilogueTensors epilogue;
  std::vector<Operand> parameters;  // Scales and zero points.
};

// Returns the result, with as much of the epilogue as possible done in post-ops.
Tensor PlanProduct(Planner& planner, const Product& product);

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_PRODUCT_H_
