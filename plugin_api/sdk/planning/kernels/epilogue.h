// The operands of what follows a convolution or product within one kernel.
#ifndef TENON_SDK_PLANNING_KERNELS_EPILOGUE_H_
#define TENON_SDK_PLANNING_KERNELS_EPILOGUE_H_

#include <optional>

#include "tenon/sdk/patterns/epilogue.h"
#include "tenon/sdk/planning/planner.h"

namespace tenon::sdk {

// result = activation(result * scale + bias + residual). The scale and the bias are dense float32,
// one number per channel or column. The residual is dense, in the order of the result.
struct EpilogueTensors {
  std::optional<Tensor> scale;
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  Activation activation;
};

// For a channels-last result.
EpilogueTensors ConvEpilogue(Planner& planner, const EpilogueMatch& match);
// For a row-major result. It covers Gemm's alpha, beta and C too.
EpilogueTensors ProductEpilogue(Planner& planner, const EpilogueMatch& match);

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_KERNELS_EPILOGUE_H_
