#ifndef TENON_PLUGINS_CPU_OPS_EPILOGUE_H_
#define TENON_PLUGINS_CPU_OPS_EPILOGUE_H_

#include <optional>

#include "plugins/cpu/planner.h"

namespace tenon::cpu {

// An Epilogue as a step holds it.
struct EpilogueRefs {
  Epilogue In(const Frame& frame) const {
    return {frame[scale], frame[bias], frame[residual], activation};
  }

  Ref<const float> scale;
  Ref<const float> bias;
  Ref<const float> residual;
  sdk::Activation activation;
};

// An Epilogue while planning. Its tensors are dense, the residual in the order of the result.
struct EpilogueTensors {
  EpilogueRefs Use(Planner& planner) const {
    return {planner.Use<const float>(scale), planner.Use<const float>(bias),
            planner.Use<const float>(residual), activation};
  }

  std::optional<Tensor> scale;
  std::optional<Tensor> bias;
  std::optional<Tensor> residual;
  sdk::Activation activation;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_OPS_EPILOGUE_H_
