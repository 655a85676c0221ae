#include "core/runtime/step.h"

#include <algorithm>

#include "core/base/log.h"
#include "core/graph/weight.h"
#include "core/passes/specializing.h"
#include "core/runtime/program.h"
#include "tenon/sdk/plan_cache.h"

namespace tenon::core {
namespace {

RunList<tenon_tensor> AbiOf(std::span<const Tensor* const> tensors) {
  RunList<tenon_tensor> result(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    sdk::Require(tensors[i]->kind == TENON_KIND_TENSOR,
                 "an operator on tensors is given a sequence, a map or an empty optional");
    result[i] = tensors[i]->Abi();
  }
  return result;
}

class CompiledStep final : public Step {
 public:
  explicit CompiledStep(std::unique_ptr<Executable> executable)
      : executable_(std::move(executable)) {}

  void Run(Context& context, const Allocators& allocators, std::span<const Tensor* const> inputs,
           std::span<const OutputSlot> outputs) const override {
    RunPartition(context, *executable_, allocators, AbiOf(inputs), outputs);
  }

 private:
  std::unique_ptr<Executable> executable_;
};

// The model's files are closed by the time that a shape comes.
void PinWeights(Context& context, const sdk::Graph& graph) {
  const auto pin = [&](const sdk::Weight& weight) {
    if (!weight) return;
    Weight::From(weight).Digest(context);
    Weight::From(weight).Pin(context);
  };
  for (const sdk::Value& value : graph.values) pin(value.constant);
  for (const sdk::Node& node : graph.nodes) {
    for (const sdk::Attribute& attribute : node.attributes) {
      if (const auto* weights = std::get_if<std::vector<sdk::Weight>>(&attribute.values))
        std::ranges::for_each(*weights, pin);
    }
  }
}

// Each shape is a small model of its own, so it is claimed, refused and passed on like any other.
class SpecializingStep final : public Step {
 public:
  SpecializingStep(Context& context, Specializer specializer, std::span<Provider* const> candidates)
      : specializer_(std::move(specializer)),
        candidates_(candidates),
        services_(context.services()),
        shapes_(candidates[0]->max_static_shapes()) {
    PinWeights(context, specializer_.graph());
  }

  void Run(Context& context, const Allocators& allocators, std::span<const Tensor* const> inputs,
           std::span<const OutputSlot> outputs) const override {
    const RunList<tenon_tensor> tensors = AbiOf(inputs);
    const std::shared_ptr<const Shape> shape =
        shapes_.GetOrMake(specializer_.KeyOf(tensors), [] { return Shape{}; });
    {
      // Only the runs of this shape wait for it.
      const std::scoped_lock lock(*shape->mutex);
      if (!shape->program) shape->program = Compile(context, tensors);
    }
    RunList<Request> requests(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) requests[i] = {i, outputs[i].stays_on_device};
    RunList<Tensor> results = shape->program->Run(context, allocators, inputs, requests);
    for (size_t i = 0; i < outputs.size(); ++i) *outputs[i].tensor = std::move(results[i]);
  }

  bool ReadsOnHost(size_t input) const override { return specializer_.ReadsInput(input); }

  std::string Refusal() const override {
    const std::scoped_lock lock(mutex_);
    return refusal_;
  }

 private:
  struct Shape {
    std::unique_ptr<std::mutex> mutex = std::make_unique<std::mutex>();
    mutable std::unique_ptr<const Program> program;
  };

  std::unique_ptr<const Program> Compile(const Context& run,
                                         std::span<const tenon_tensor> inputs) const {
    Context context = run.With(&services_);
    const sdk::Graph graph = specializer_.Specialize(inputs);
    Placement placement(context, graph, candidates_);
    auto program = std::make_unique<const Program>(context, graph, Scope{candidates_}, placement);
    services_.store->disk().Finish();
    for (const NodeReport& node : placement.Report(program->partitions())) {
      if (node.declined.empty()) continue;
      std::vector<std::string> shapes;
      for (const tenon_tensor& input : inputs) shapes.push_back(sdk::StrCat(sdk::DimsOf(input)));
      const std::scoped_lock lock(mutex_);
      refusal_ = sdk::StrCat("on inputs ", sdk::Join(shapes), ", '", node.name, "' falls back to ",
                             node.provider, ": ", node.declined[0].second);
      Log(TENON_LOG_WARNING, candidates_[0]->name(), ": ", refusal_);
      break;
    }
    return program;
  }

  Specializer specializer_;
  std::span<Provider* const> candidates_;
  const WeightServices& services_;
  mutable sdk::PlanCache<Shape> shapes_;
  mutable std::mutex mutex_;
  mutable std::string refusal_;
};

}  // namespace

std::unique_ptr<Step> CompileStep(Context& context, sdk::Graph graph,
                                  std::span<Provider* const> candidates) {
  Provider& provider = *candidates[0];
  if (provider.max_static_shapes() != 0) {
    Specializer specializer(context, std::move(graph));
    const std::optional<std::vector<tenon_tensor>> inputs = specializer.DeclaredInputs();
    sdk::Require(inputs || !context.services().store->disk().seals(), "the provider '",
                 provider.name(),
                 "' compiles only fixed shapes, so there is nothing to seal unless they are all "
                 "known; list them with --shapes");
    if (!inputs)
      return std::make_unique<SpecializingStep>(context, std::move(specializer), candidates);
    graph = specializer.Specialize(*inputs);
  }
  return std::make_unique<CompiledStep>(provider.Compile(context, graph));
}

}  // namespace tenon::core
