#ifndef TENON_TESTS_CONFORMANCE_HOST_LENT_RUN_H_
#define TENON_TESTS_CONFORMANCE_HOST_LENT_RUN_H_

#include "tenon/abi/executable.h"
#include "tenon/sdk/graph.h"
#include "tests/conformance/host/call.h"
#include "tests/conformance/tensor.h"

namespace tenon::conform {

// The inputs and the memory of one run. Inputs are aligned to their elements and no further.
class LentRun {
 public:
  LentRun(Call& call, const sdk::Graph& graph, const Tensors& inputs);

  tenon_run* abi() const { return abi_; }
  Tensors Outputs() const;

 private:
  struct Output {
    Tensor header;
    const Guarded* memory = nullptr;
  };

  const Guarded& Allocate(size_t size, std::string_view name);

  Call& call_;
  std::vector<Output> outputs_;
  std::deque<Guarded> memory_;
  tenon_run* abi_;
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_HOST_LENT_RUN_H_
