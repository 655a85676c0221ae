#include "tenon/sdk/node_by_node.h"

#include <map>
#include <optional>
#include <vector>

namespace tenon::sdk {
namespace {

class NodeByNode final : public Executable {
 public:
  NodeByNode(const Context& context, Graph graph,
             const std::function<NodeKernel(const Node&)>& make_kernel)
      : graph_(std::move(graph)), places_(graph_.values.size()) {
    for (size_t i = 0; i < graph_.outputs.size(); ++i) places_[graph_.outputs[i]].output = i;
    for (const Node& node : graph_.nodes) {
      context.ThrowIfCancelled();
      const NodeKernel& kernel =
          kernels_.emplace_back(AtNode(node, [&] { return make_kernel(node); }));
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        if (node.inputs[i] == kNoValue) continue;
        Place& place = places_[node.inputs[i]];
        place.last_user = &node;
        const Weight& weight = graph_.values[node.inputs[i]].constant;
        const bool is_packed = i < 32 && ((kernel.packed_inputs >> i) & 1) != 0;
        if (weight && !is_packed) place.pinned = weight.Pin(context);
      }
    }
  }

  void Execute(const Context& context, const Run& run) override {
    Frame frame(*this, run);
    for (size_t i = 0; i < kernels_.size(); ++i) {
      context.ThrowIfCancelled();
      AtNode(graph_.nodes[i], [&] { frame.Step(graph_.nodes[i], kernels_[i]); });
    }
  }

 private:
  struct Place {
    std::optional<size_t> output;
    const Node* last_user = nullptr;
    const void* pinned = nullptr;
  };

  class Frame final : public NodeRun {
   public:
    Frame(const NodeByNode& program, const Run& run)
        : places_(program.places_), run_(run), slots_(places_.size()) {
      const Graph& graph = program.graph_;
      for (size_t id = 0; id < slots_.size(); ++id) {
        const tenon_weight* weight = graph.values[id].constant.abi();
        if (weight == nullptr) continue;
        slots_[id].tensor = {TENON_TENSOR_SIZE, weight->element_type, TENON_DEVICE_HOST,
                             weight->rank,      weight->dims,         places_[id].pinned};
      }
      for (size_t i = 0; i < graph.inputs.size(); ++i)
        slots_[graph.inputs[i]].tensor = run.input(i);
    }

    void Step(const Node& node, const NodeKernel& kernel) {
      node_ = &node;
      kernel.run(*this);
      for (const ValueId input : node.inputs) {
        if (input == kNoValue || places_[input].last_user != &node) continue;
        if (!slots_[input].scratch.empty()) idle_.insert(std::move(slots_[input].scratch));
      }
    }

    const tenon_tensor& input(size_t index) const override {
      Require(node_->Input(index) != kNoValue, "input ", index, " is missing");
      return slots_[node_->inputs[index]].tensor;
    }

    void* AllocateOutput(size_t index, ElementType type, const Shape& shape) override {
      const ValueId id = node_->Output(index);
      const size_t byte_count = ByteCount(type, shape);
      if (id == kNoValue) return run_.AllocateScratch(byte_count);
      Slot& slot = slots_[id];
      slot.shape = shape;
      void* data = nullptr;
      if (const std::optional<size_t> output = places_[id].output) {
        data = run_.AllocateOutput(*output, type, shape);
      } else {
        auto fit = idle_.lower_bound(byte_count);
        if (fit == idle_.end()) fit = idle_.emplace(byte_count, run_.AllocateScratch(byte_count));
        slot.scratch = idle_.extract(fit);
        data = slot.scratch.mapped();
      }
      slot.tensor = {TENON_TENSOR_SIZE, type, TENON_DEVICE_HOST, shape.size(),
                     slot.shape.data(), data};
      return data;
    }

   private:
    using Blocks = std::multimap<size_t, void*>;
    struct Slot {
      tenon_tensor tensor{};
      Shape shape;
      Blocks::node_type scratch;
    };

    const std::vector<Place>& places_;
    const Run& run_;
    std::vector<Slot> slots_;
    Blocks idle_;
    const Node* node_ = nullptr;
  };

  Graph graph_;
  std::vector<Place> places_;
  std::vector<NodeKernel> kernels_;
};

}  // namespace

std::unique_ptr<Executable> CompileNodeByNode(
    const Context& context, const Graph& graph,
    const std::function<NodeKernel(const Node&)>& make_kernel) {
  return std::make_unique<NodeByNode>(context, graph, make_kernel);
}

}  // namespace tenon::sdk
