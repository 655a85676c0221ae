// What convolutions and matrix products come down to.
#ifndef TENON_PLUGINS_VULKAN_OPS_PRODUCT_H_
#define TENON_PLUGINS_VULKAN_OPS_PRODUCT_H_

#include "plugins/vulkan/call.h"

namespace tenon::vulkan {

#include "plugins/vulkan/shaders/product.inc"

struct Product {
  Tensor a;
  Tensor b;
  Tensor c;  // Dense.
  sdk::EpilogueTensors epilogue;
  int64_t batch;
  // The sizes and strides, and the window if there is one. The rest is chosen from them.
  ProductParams params;
  ProductVariant variant{.kernel_depth = 1, .kernel_height = 1, .kernel_width = 1};
};

void PlanProduct(Planner& planner, const Product& product);

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_OPS_PRODUCT_H_
