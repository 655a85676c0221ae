#ifndef TENON_CORE_RUNTIME_SIGNATURE_H_
#define TENON_CORE_RUNTIME_SIGNATURE_H_

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/graph/model.h"
#include "core/runtime/tensor.h"

namespace tenon::core {

struct Feed {
  std::string_view name;
  tenon_tensor tensor;
  const Tensor* resident = nullptr;  // The same, if it is on a device or a container.
};

// A model's inputs and outputs, and the checks on what an application passes for them.
class Signature {
 public:
  explicit Signature(const Model& model);
  Signature(const Signature&) = delete;
  Signature& operator=(const Signature&) = delete;

  // Those with a default have it as their constant.
  const std::vector<sdk::Value>& inputs() const { return inputs_; }
  const std::vector<sdk::Value>& outputs() const { return outputs_; }

  // For each input, its feed, or null if its default or an empty optional stands in.
  RunList<const Feed*> Match(std::span<const Feed> feeds) const;
  // The index of the input that a feed is for, and fits.
  size_t InputIndex(const Feed& feed) const;

  size_t OutputIndex(std::string_view name) const;

 private:
  std::vector<sdk::Value> inputs_;
  std::vector<sdk::Value> outputs_;
  std::unordered_map<std::string_view, size_t> input_indices_;
  std::unordered_map<std::string_view, size_t> output_indices_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_SIGNATURE_H_
