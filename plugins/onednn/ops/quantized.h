// What sets a product of bytes apart from one of floats.
#ifndef TENON_PLUGINS_ONEDNN_OPS_QUANTIZED_H_
#define TENON_PLUGINS_ONEDNN_OPS_QUANTIZED_H_

#include "plugins/onednn/ops/product.h"

namespace tenon::onednn {

// The types of a product's operands, and its attributes.
struct Arithmetic {
  // For a node on floats, or one that sdk::FuseQuantizedUnits made.
  Arithmetic(const Machine& machine, const sdk::Graph& graph, const sdk::Node& node);

  dnnl::primitive_attr AttributesWith(const dnnl::post_ops& post_ops) const;

  sdk::ElementType source;  // Of the weights in the model.
  sdk::ElementType x;
  sdk::ElementType weights;
  sdk::ElementType y;
  int scale_mask = 0;
  bool has_relu = false;
};

// Whether oneDNN computes a fused unit exactly: it needs signed weights without a zero point.
bool TakesUnit(const sdk::Context& context, const sdk::Graph& graph, const sdk::Node& fused);

// Gives the product a fused unit's bias, scales and zero points.
void AddQuantization(Planner& planner, const sdk::Node& fused, Product& product);

// For a kernel that takes only fused units.
std::string UnlessFused(const sdk::Node& node);

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_QUANTIZED_H_
