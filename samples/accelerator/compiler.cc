#include "compiler.h"

#include <cmath>
#include <cstring>
#include <map>
#include <thread>

#include "tenon/sdk/memory_planner.h"
#include "tenon/sdk/patterns/quantized_unit.h"

namespace simulated {
namespace {

namespace sdk = tenon::sdk;

template <class T>
std::string_view BytesOf(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

class Compiler {
 public:
  Compiler(const sdk::Context& context, const sdk::Graph& graph, const Chip& chip)
      : context_(context), graph_(graph), chip_(chip), lives_(graph.values.size()) {
    for (const sdk::Value& value : graph.values) {
      if (!value.type.has_rank || std::ranges::count(value.type.shape, TENON_DYNAMIC) != 0) {
        sdk::Fail(TENON_UNSUPPORTED, "the shape of '", value.name, "' is not fixed");
      }
      infos_.push_back({value.type.element_type, value.type.shape});
    }
  }

  // A conversion that is part of no unit.
  void AddConversion(const sdk::Node& node) {
    const Opcode opcode = node.Is("QuantizeLinear") ? Opcode::kQuantize : Opcode::kDequantize;
    instructions_.push_back({.opcode = opcode,
                             .a = Use(node.inputs[0], node),
                             .y = Use(node.outputs[0], node),
                             .lowest = -INFINITY,
                             .batch = infos_[node.inputs[0]].count()});
  }

  void AddUnit(const sdk::QuantizedUnit& unit) {
    const sdk::Node& head = graph_.nodes[unit.head];
    const sdk::Node& quantizer = graph_.nodes[unit.quantizer];
    const auto input = [&](size_t index) {
      return Use(graph_.nodes[unit.dequantizers[index]].inputs[0],
                 graph_.nodes[unit.dequantizers[index]]);
    };
    const sdk::Shape& shape = infos_[head.inputs[0]].shape;
    Instruction in{.opcode = Opcode::kRescale,
                   .a = input(0),
                   .y = Use(quantizer.outputs[0], quantizer),
                   .lowest = head.Is("Relu") || unit.activation != sdk::kNoNode ? 0 : -INFINITY,
                   .batch = sdk::ElementCount(shape)};
    if (head.Is("Add")) {
      if (infos_[head.inputs[1]].shape != shape)
        sdk::Fail(TENON_UNSUPPORTED, head.Text(), " broadcasts");
      in.opcode = Opcode::kAdd;
      in.b = input(1);
    } else if (!head.Is("Relu") && !head.Is("Flatten")) {
      SetWindow(in, head, shape);
      if (in.opcode == Opcode::kConvolve) AddWeights(in, unit);
    }
    instructions_.push_back(in);
  }

  std::string Link() {
    const sdk::MemoryPlan arena = sdk::PlanMemory(lives_, chip_.alignment);
    const int64_t constants_at = Aligned(sizeof(Header) + BytesOf(instructions_).size());
    for (Instruction& in : instructions_) {
      for (Operand* operand : {&in.a, &in.b, &in.y, &in.per_output}) {
        if (operand->buffer == kArenaBuffer)
          operand->offset = static_cast<int64_t>(arena.offsets[operand->offset]);
        if (operand->buffer == kProgramBuffer) operand->offset += constants_at;
      }
    }
    std::string program(BytesOf(
        std::vector{Header{std::ssize(instructions_), static_cast<int64_t>(arena.byte_count)}}));
    program += BytesOf(instructions_);
    program.resize(constants_at);
    return program + constants_;
  }

 private:
  int64_t Aligned(size_t size) const {
    return sdk::RoundUp(static_cast<int64_t>(size), static_cast<int64_t>(chip_.alignment));
  }

  template <class T>
  std::span<const T> Read(sdk::ValueId value) const {
    const sdk::Weight& weight = graph_.values[value].constant;
    return {static_cast<const T*>(weight.Borrow(context_, alignof(T))),
            weight.byte_count() / sizeof(T)};
  }

  // Until Link, the offset of a tensor in the arena is its value's id.
  Operand Use(sdk::ValueId value, const sdk::Node& conversion) {
    Operand operand{
        kFirstInputBuffer, 0, Read<float>(conversion.inputs[1])[0],
        conversion.Input(2) != sdk::kNoValue ? Read<int8_t>(conversion.inputs[2])[0] : 0};
    for (const auto* bound : {&graph_.inputs, &graph_.outputs}) {
      const auto found = std::ranges::find(*bound, value);
      operand.buffer += found - bound->begin();
      if (found != bound->end()) return operand;
    }
    const size_t now = instructions_.size();
    sdk::BufferLife& life = lives_[value];
    life = {sdk::ByteCount(infos_[value].type, infos_[value].shape),
            life.byte_count == 0 ? now : life.first, now};
    return {kArenaBuffer, value, operand.scale, operand.zero_point};
  }

  Operand Constant(std::string_view bytes) {
    const int64_t offset = Aligned(constants_.size());
    constants_.resize(offset);
    constants_ += bytes;
    return {kProgramBuffer, offset};
  }

  void SetWindow(Instruction& in, const sdk::Node& head, const sdk::Shape& shape) const {
    in.batch = shape[0];
    in.channels = shape[1];
    in.outputs = infos_[head.outputs[0]].shape[1];
    in.groups = sdk::ConvGroups(head);
    in.opcode = head.Is("MaxPool")             ? Opcode::kMaxPool
                : head.Is("GlobalAveragePool") ? Opcode::kMean
                                               : Opcode::kConvolve;
    if (head.Is("Gemm")) return;
    const std::vector<sdk::WindowAxis> axes =
        in.opcode == Opcode::kMean
            ? std::vector<sdk::WindowAxis>{{.input = shape.at(2), .kernel = shape[2]},
                                           {.input = shape.at(3), .kernel = shape[3]}}
            : sdk::WindowOf({head, infos_});
    in.down = axes.at(0);
    in.across = axes.at(1);
  }

  void AddWeights(Instruction& in, const sdk::QuantizedUnit& unit) {
    const sdk::Node& head = graph_.nodes[unit.head];
    const sdk::Node& dequantizer = graph_.nodes[unit.dequantizers[1]];
    const std::span source = Read<int8_t>(dequantizer.inputs[0]);
    std::vector<int8_t> weights(source.begin(), source.end());
    if (head.Is("Gemm") && head.Int("transB", 0) == 0) {
      for (size_t i = 0; i < source.size(); ++i)
        weights[i % in.outputs * in.channels + i / in.outputs] = source[i];
    }
    in.b = Constant(BytesOf(weights));

    std::vector<float> per_output(2 * in.outputs);
    const std::span scales = Read<float>(dequantizer.inputs[1]);
    for (int64_t i = 0; i < in.outputs; ++i)
      per_output[2 * i] = in.a.scale * scales[i % scales.size()];
    if (head.Input(2) != sdk::kNoValue) {
      const sdk::Node& bias = graph_.nodes[unit.dequantizers[2]];
      const std::span steps = Read<int32_t>(bias.inputs[0]);
      const std::span sizes = Read<float>(bias.inputs[1]);
      for (int64_t i = 0; i < in.outputs; ++i)
        per_output[2 * i + 1] = static_cast<float>(steps[i]) * sizes[i % sizes.size()];
    }
    in.per_output = Constant(BytesOf(per_output));
  }

  const sdk::Context& context_;
  const sdk::Graph& graph_;
  const Chip& chip_;
  std::vector<sdk::TensorInfo> infos_;
  std::vector<sdk::BufferLife> lives_;
  std::vector<Instruction> instructions_;
  std::string constants_;
};

}  // namespace

std::string Compile(const sdk::Context& context, const sdk::Graph& graph, const Chip& chip,
                    std::chrono::milliseconds effort) {
  std::map<sdk::NodeId, sdk::QuantizedUnit> unit_of;
  for (const sdk::QuantizedUnit& unit : sdk::MatchQuantizedUnits(graph, sdk::Wiring(graph))) {
    for (const sdk::NodeId id : unit.Nodes()) unit_of[id] = unit;
  }
  Compiler compiler(context, graph, chip);
  for (sdk::NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const auto unit = unit_of.find(id);
    if (unit != unit_of.end() && unit->second.head != id) continue;
    context.Progress("compiling for the simulated accelerator", id, graph.nodes.size());
    const auto end = std::chrono::steady_clock::now() + effort;
    do {
      context.ThrowIfCancelled();
      std::this_thread::sleep_for(std::min(effort, std::chrono::milliseconds(5)));
    } while (std::chrono::steady_clock::now() < end);
    unit != unit_of.end() ? compiler.AddUnit(unit->second)
                          : compiler.AddConversion(graph.nodes[id]);
  }
  return compiler.Link();
}

}  // namespace simulated
