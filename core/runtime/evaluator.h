#ifndef TENON_CORE_RUNTIME_EVALUATOR_H_
#define TENON_CORE_RUNTIME_EVALUATOR_H_

#include <span>
#include <vector>

#include "core/providers/provider.h"

namespace tenon::core {

// Computes a node on constants by running it on a provider, since the core has no kernels. The
// node's inputs index `operands`, and its outputs are numbered on from there.
// A lazy fold comes here from within a compile, on any thread, which cpu is written to allow.
std::vector<Bytes> Evaluate(Context& context, Provider& provider, const sdk::Node& node,
                            std::span<const sdk::Weight> operands);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_EVALUATOR_H_
