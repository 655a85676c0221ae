#ifndef TENON_PLUGINS_VULKAN_CALL_H_
#define TENON_PLUGINS_VULKAN_CALL_H_

#include <algorithm>

#include "plugins/vulkan/planner.h"
#include "tenon/sdk/planning/kernels/epilogue.h"

namespace tenon::vulkan {

// A size or an offset for a shader, which counts in 32 bits.
int Narrow(int64_t number);

// Throws if a shader cannot count from its first element to its last.
void RequireCountable(const sdk::Layout& layout);

constexpr int Flag(bool condition) { return condition ? 1 : 0; }

// Whether all of these that exist start at a multiple of four elements.
bool AreAligned(std::initializer_list<std::optional<Tensor>> tensors);

// Layouts of one shape, in as few axes as they allow. The last `kept` axes stay as they are.
std::vector<sdk::Layout> Coalesced(std::span<const Tensor> tensors, size_t kept);

// A shader's parameters while they are filled in.
template <class Params>
class Call : public Params {
 public:
  explicit Call(Planner& planner, const Params& params = {}) : Params(params), planner_(planner) {}

  // `field` is one of the parameters. It stays 0 for an absent tensor.
  void Reads(Address& field, const std::optional<Tensor>& tensor) { Bind(field, tensor, false); }
  void Writes(Address& field, const std::optional<Tensor>& tensor) { Bind(field, tensor, true); }

  // Fills `views` and `sizes` from tensors of one shape, the first of which is written. Returns
  // their rank.
  int BindViews(std::span<const Tensor> tensors, size_t kept = 0) {
    const std::vector<sdk::Layout> layouts = Coalesced(tensors, kept);
    for (size_t i = 0; i < tensors.size(); ++i) {
      Bind(this->views[i].data, tensors[i], i == 0);
      std::transform(layouts[i].strides.rbegin(), layouts[i].strides.rend(), this->views[i].strides,
                     Narrow);
    }
    std::transform(layouts[0].shape.rbegin(), layouts[0].shape.rend(), this->sizes, Narrow);
    return static_cast<int>(layouts[0].rank());
  }

  // Returns the variant's `function`.
  int BindEpilogue(const sdk::EpilogueTensors& tensors) {
    Reads(this->epilogue.scale, tensors.scale);
    Reads(this->epilogue.bias, tensors.bias);
    Reads(this->epilogue.residual, tensors.residual);
    this->epilogue.alpha = tensors.activation.alpha;
    this->epilogue.beta = tensors.activation.beta;
    return static_cast<int>(tensors.activation.kind);
  }

  template <class Variant>
  void Launch(const Shader& shader, const Variant& variant, int64_t group_count) {
    if (group_count == 0) return;
    planner_.Add({&planner_.node(),
                  Specialization::Of(shader, variant),
                  Narrow(group_count),
                  {bytes(), bytes() + sizeof(Params)},
                  std::move(accesses_)});
  }

  // Sets `count`, and gives an invocation to each element, or if it is wide to every four.
  template <class Variant>
  void LaunchPerElement(const Shader& shader, const Variant& variant, int64_t elements,
                        bool is_wide = false) {
    this->count = Narrow(elements);
    Launch(shader, variant, sdk::DivideUp(elements / (is_wide ? 4 : 1), kGroupSize));
  }

 private:
  const std::byte* bytes() const {
    return reinterpret_cast<const std::byte*>(static_cast<const Params*>(this));
  }

  void Bind(Address& field, const std::optional<Tensor>& tensor, bool writes) {
    if (!tensor) return;
    RequireCountable(tensor->layout);
    accesses_.push_back({static_cast<size_t>(reinterpret_cast<const std::byte*>(&field) - bytes()),
                         planner_.Use<std::byte>(*tensor), writes});
  }

  Planner& planner_;
  std::vector<Access> accesses_;
};

}  // namespace tenon::vulkan

#endif  // TENON_PLUGINS_VULKAN_CALL_H_
