#include "plugins/cpu/constants.h"

#include "plugins/cpu/kernel.h"

namespace tenon::cpu {

// Prepares the weights of one node at a time, on any number of threads.
class Constants::Loader {
 public:
  Loader(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph,
         Constants& result)
      : context_(context), machine_(machine), graph_(graph), result_(result) {}

  // Returns the mask of the inputs that it has packed.
  uint32_t operator()(const sdk::Node& node) {
    const auto* kernel = KernelFamily::Find(node);
    if (kernel != nullptr && kernel->packer.form != nullptr) return Form(kernel->packer, node);
    if (kernel == nullptr || kernel->packer.pack == nullptr) return 0;
    const sdk::Weight& weight = graph_.values[node.inputs[kPackedInput]].constant;
    if (!weight || sdk::WideType(weight.type()) != TENON_FLOAT32) return 0;
    if (!TryTransform(kernel->packer, node, weight)) Pack(kernel->packer, node, weight);
    return 1 << kPackedInput;
  }

 private:
  uint32_t Form(const Packer& packer, const sdk::Node& node) {
    if (packer.suits != nullptr && !packer.suits(graph_, node)) return 0;
    sdk::Node alone = node;
    std::vector<sdk::TensorInfo> infos(node.inputs.size());
    std::vector<sdk::Weight> sources;
    for (size_t i = 0; i < infos.size(); ++i) {
      alone.inputs[i] = sdk::kNoValue;
      if ((packer.form_inputs >> i & 1) == 0 || node.inputs[i] == sdk::kNoValue) continue;
      const sdk::Weight& weight = sources.emplace_back(graph_.values[node.inputs[i]].constant);
      if (!weight) return 0;
      infos[i] = {weight.type(), weight.shape()};
      alone.inputs[i] = static_cast<sdk::ValueId>(i);
    }
    const WeightForm form = packer.form(machine_.simd, {alone, infos});
    sdk::Blob blob = machine_.cache.GetOrPack(
        context_, sources, form.recipe, form.byte_count,
        [&](const sdk::Context& building, void* result) {
          std::vector<Array> arrays(infos.size());
          for (size_t i = 0, next = 0; i < infos.size(); ++i) {
            if (alone.inputs[i] != sdk::kNoValue) {
              arrays[i] = {infos[i].type, infos[i].shape,
                           sources[next++].Borrow(building, sizeof(float))};
            }
          }
          form.run(arrays, static_cast<std::byte*>(result), machine_.pool);
        });
    const std::scoped_lock lock(result_.mutex_);
    result_.formed_[&node] = std::move(blob);
    return packer.form_inputs;
  }

  void Pack(const Packer& packer, const sdk::Node& node, const sdk::Weight& weight) {
    const Packing packing = packer.pack(machine_.simd, node, sdk::Layout::Dense(weight.shape()));
    const auto run = [&](const float* source, float* packed) {
      packing.Run(source, packed, machine_.pool);
    };
    Keep(weight, packing.recipe(), Derive(weight, packing.recipe(), packing.element_count(), run));
  }

  bool TryTransform(const Packer& packer, const sdk::Node& node, const sdk::Weight& weight) {
    if (packer.transform == nullptr || !machine_.optimizes) return false;
    const std::optional<WeightTransform> transform = packer.transform(machine_.simd, graph_, node);
    if (!transform) return false;
    // The verdict is stored after the result, so that a warm start need not read the weights.
    const int64_t count = sdk::ElementCount(transform->shape);
    sdk::Blob blob =
        Derive(weight, transform->recipe, count + 1, [&](const float* source, float* result) {
          result[count] = transform->run(source, result, machine_.pool) ? 1 : 0;
        });
    if (static_cast<const float*>(blob.get())[count] == 0) return false;
    Keep(weight, transform->recipe, std::move(blob));
    return true;
  }

  template <class Make>
  sdk::Blob Derive(const sdk::Weight& weight, const std::string& recipe, int64_t count,
                   const Make& make) {
    {
      const std::scoped_lock lock(result_.mutex_);
      const auto known = result_.packed_.find({weight.abi(), recipe});
      if (known != result_.packed_.end()) return known->second;
    }
    return machine_.cache.GetOrPack(
        context_, {&weight, 1}, recipe, count * sizeof(float),
        [&](const sdk::Context& building, void* result) {
          const Array source{weight.type(), weight.shape(),
                             weight.Borrow(building, alignof(float))};
          const std::vector<float> widened =
              source.type != TENON_FLOAT32 ? source.Floats() : std::vector<float>{};
          make(source.type != TENON_FLOAT32 ? widened.data() : source.As<float>(),
               static_cast<float*>(result));
        });
  }

  void Keep(const sdk::Weight& weight, const std::string& recipe, sdk::Blob blob) {
    const std::scoped_lock lock(result_.mutex_);
    result_.packed_.emplace(std::pair{weight.abi(), recipe}, std::move(blob));
  }

  const sdk::Context& context_;
  const Machine& machine_;

  const sdk::Graph& graph_;
  Constants& result_;
};

Constants::Constants(const sdk::Context& context, const Machine& machine, const sdk::Graph& graph)
    : pinned_(context, machine.pool, graph, Loader(context, machine, graph, *this)) {}

}  // namespace tenon::cpu
