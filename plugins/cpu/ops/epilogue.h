#ifndef TENON_PLUGINS_CPU_OPS_EPILOGUE_H_
#define TENON_PLUGINS_CPU_OPS_EPILOGUE_H_

#include "plugins/cpu/planner.h"
#include "tenon/sdk/planning/kernels/epilogue.h"

namespace tenon::cpu {

using sdk::EpilogueTensors;

// An Epilogue as a step holds it.
struct EpilogueRefs {
  EpilogueRefs(Planner& planner, const EpilogueTensors& tensors)
      : scale(planner.Use<const float>(tensors.scale)),
        bias(planner.Use<const float>(tensors.bias)),
        residual(planner.Use<const float>(tensors.residual)),
        activation(tensors.activation) {}

  Epilogue In(const Frame& frame) const {
    return {frame[scale], frame[bias], frame[residual], activation};
  }

  Ref<const float> scale;
  Ref<const float> bias;
  Ref<const float> residual;
  sdk::Activation activation;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_EPILOGUE_H_
