#include "plugins/cpu/eager.h"

#include "tenon/sdk/half.h"

namespace tenon::cpu {
namespace {

struct EagerOutput {
  sdk::TensorInfo planned;
  Ref<void> memory;
  int64_t late_index = -1;  // Among the stage's outputs. `planned` then has only the model's type.
};

struct EagerStep {
  void operator()(const Frame& frame) const {
    std::vector<Array> arrays = inputs;
    for (size_t i = 0; i < arrays.size(); ++i) arrays[i].data = frame[sources[i]];
    std::vector<std::pair<const EagerOutput*, Array>> to_narrow;
    body(Eager(*node, frame, std::move(arrays),
               [&](size_t index, sdk::ElementType type, const sdk::Shape& shape) {
                 const EagerOutput* output = index < outputs.size() ? &outputs[index] : nullptr;
                 if (output != nullptr && output->memory.buffer != sdk::kNoBuffer) {
                   sdk::Require(type == output->planned.type &&
                                    sdk::ElementCount(shape) == output->planned.count(),
                                "output ", index, " is ", sdk::TypeName(type), shape,
                                ", which contradicts its operands");
                   return frame[output->memory];
                 }
                 const bool is_used = output != nullptr && output->late_index >= 0;
                 const bool narrows =
                     is_used && type == TENON_FLOAT32 &&
                     sdk::Contains(sdk::SetOf(TENON_FLOAT16, TENON_BFLOAT16), output->planned.type);
                 if (is_used && !narrows)
                   return frame.allocate_late(output->late_index, {type, shape});
                 void* const scratch = frame.run.AllocateScratch(sdk::ByteCount(type, shape));
                 if (narrows) to_narrow.emplace_back(output, Array{type, shape, scratch});
                 return scratch;
               }));
    for (const auto& [output, wide] : to_narrow) {
      auto* const halves = static_cast<uint16_t*>(
          frame.allocate_late(output->late_index, {output->planned.type, wide.shape}));
      std::transform(wide.As<float>(), wide.As<float>() + wide.count(), halves,
                     output->planned.type == TENON_FLOAT16 ? sdk::ToHalf<float> : sdk::ToBfloat16);
    }
  }

  const sdk::Node* node;
  EagerBody body;
  std::vector<Array> inputs;
  std::vector<Ref<const void>> sources;
  std::vector<EagerOutput> outputs;
};

}  // namespace

void Eager::Return(size_t output, sdk::ElementType type, const sdk::Shape& shape,
                   std::span<const double> values) const {
  sdk::VisitNumber(sdk::WideType(type), [&]<class T>(T) {
    std::ranges::transform(values, Allocate<T>(output, sdk::WideType(type), shape),
                           sdk::Convert<T, double>);
  });
}

void Eager::Return(size_t output, const sdk::Shape& shape, std::span<const int64_t> values) const {
  std::ranges::copy(values, Allocate<int64_t>(output, TENON_INT64, shape));
}

void Eager::ReturnElements(size_t output, sdk::ElementType type, const sdk::Shape& shape,
                           std::span<const std::string_view> elements) const {
  char* next = Allocate<char>(output, type, shape);
  auto* strings = reinterpret_cast<tenon_string*>(next);
  if (type == TENON_STRING) {
    size_t size = 0;
    for (const std::string_view element : elements) size += element.size();
    next = static_cast<char*>(frame.run.AllocateScratch(size));
  }
  for (const std::string_view element : elements) {
    if (type == TENON_STRING) *strings++ = {next, element.size()};
    next = std::ranges::copy(element, next).out;
  }
}

void Eager::ReturnStrings(size_t output, const sdk::Shape& shape,
                          std::span<const std::string> strings) const {
  ReturnElements(output, TENON_STRING, shape,
                 std::vector<std::string_view>(strings.begin(), strings.end()));
}

std::span<double> Eager::Zeros(const sdk::Shape& shape) const {
  const std::span values(
      static_cast<double*>(frame.run.AllocateScratch(sdk::ByteCount(TENON_FLOAT64, shape))),
      sdk::ElementCount(shape));
  std::ranges::fill(values, 0);
  return values;
}

void PlanEager(Planner& planner, const sdk::Node& node, EagerBody body, bool updates) {
  EagerStep step{&node, std::move(body)};
  // Elements that only move keep their 16 bits, or a cache of them could not be updated in place.
  const sdk::ElementType kept = updates && node.String("reduction", "none") == "none"
                                    ? planner.Raw(node.inputs[0]).type
                                    : TENON_UNDEFINED;
  const auto operand = [&](sdk::ValueId id) {
    const bool is_moved =
        kept != TENON_UNDEFINED && sdk::ElementBits(kept) == 16 && planner.TypeInModel(id) == kept;
    return planner.Dense(is_moved ? planner.Cast(planner.Raw(id), kept) : planner.Get(id));
  };
  for (const sdk::ValueId id : node.inputs) {
    const std::optional<Tensor> dense =
        id != sdk::kNoValue ? std::optional(operand(id)) : std::nullopt;
    step.inputs.push_back(dense ? Array{dense->type, dense->shape()} : Array{});
    step.sources.push_back(planner.Use<const void>(dense));
  }
  const std::vector<sdk::ValueId>& leaving = planner.graph().outputs;
  for (const sdk::ValueId id : node.outputs) {
    EagerOutput& output = step.outputs.emplace_back();
    if (id == sdk::kNoValue) continue;
    if (planner.stage().IsLate(id)) {
      output.planned.type = planner.graph().values[id].type.element_type;
      if (const auto found = std::ranges::find(leaving, id); found != leaving.end())
        output.late_index = found - leaving.begin();
      continue;
    }
    output.planned = planner.Info(id);
    const Tensor result = updates ? planner.NewVersion(operand(node.inputs[0]))
                                  : planner.New(output.planned.type, output.planned.shape);
    output.planned.type = result.type;
    output.memory = planner.Use<void>(result);
    planner.Set(id, result);
  }
  planner.AddStep(std::move(step));
}

}  // namespace tenon::cpu
