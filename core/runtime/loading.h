#ifndef TENON_CORE_RUNTIME_LOADING_H_
#define TENON_CORE_RUNTIME_LOADING_H_

#include <vector>

#include "core/graph/model.h"
#include "core/model/model_files.h"
#include "core/providers/provider.h"

namespace tenon::core {

struct LoadOptions {
  bool optimize = true;
  bool stores_graph = false;
  std::vector<OperatorId> inlined;
};

// The simplified model: from the store if its files are unchanged, or else parsed and stored.
Model LoadModel(Context& context, ModelFiles& files, Provider& evaluator,
                const LoadOptions& options);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_LOADING_H_
