#include "tenon/sdk/planning/kernels/epilogue.h"

#include "tenon/sdk/ops/matmul.h"
#include "tenon/sdk/ops/window.h"
#include "tenon/sdk/planning/kernels/normalization.h"

namespace tenon::sdk {

EpilogueTensors ConvEpilogue(Planner& planner, const EpilogueMatch& match) {
  EpilogueTensors epilogue{.activation = match.activation};
  if (const auto bias = planner.GetOptional(match.head->Input(2)))
    epilogue.bias = planner.Dense(*bias);
  if (match.batch_norm != nullptr) {
    const ChannelAffine affine = BatchNormAffine(planner, *match.batch_norm, epilogue.bias);
    epilogue.scale = affine.scale;
    epilogue.bias = affine.shift;
  }
  if (match.residual != kNoValue) {
    const Tensor residual = planner.Stored(match.residual);
    epilogue.residual = planner.Dense(residual, ChannelsLast(residual.rank()));
  }
  return epilogue;
}

EpilogueTensors ProductEpilogue(Planner& planner, const EpilogueMatch& match) {
  const Node& node = *match.head;
  const GemmAttributes gemm(node);
  const Shape& shape = planner.Info(match.output).shape;
  EpilogueTensors epilogue{.activation = match.activation};
  if (match.residual != kNoValue) epilogue.residual = planner.Stored(match.residual);
  const auto as_row = [&](const Tensor& tensor) {
    return planner.Dense(planner.Reshape(tensor, {tensor.count()}).BroadcastTo({shape.back()}));
  };
  if (gemm.alpha != 1) epilogue.scale = as_row(planner.Scalar(gemm.alpha));
  if (match.bias != kNoValue) epilogue.bias = as_row(planner.Get(match.bias));
  if (node.Is("Gemm") && node.Input(2) != kNoValue && gemm.beta != 0) {
    Tensor c = planner.Input(node, 2);
    if (gemm.beta != 1) c = planner.Combine(Binary::kMul, c, planner.Scalar(gemm.beta));
    if (c.rank() < 2 || c.shape()[0] == 1) {
      epilogue.bias = as_row(c);
    } else {
      epilogue.residual = epilogue.residual ? planner.Combine(Binary::kAdd, c, *epilogue.residual)
                                            : c.BroadcastTo(shape);
    }
  }
  if (epilogue.residual) epilogue.residual = planner.Dense(*epilogue.residual);
  return epilogue;
}

}  // namespace tenon::sdk
