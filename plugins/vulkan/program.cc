#include "plugins/vulkan/program.h"

#include <algorithm>
#include <cstring>

#include "tenon/sdk/ops/indexing.h"

namespace tenon::vulkan {
namespace {

using Kind = sdk::BufferPlace::Kind;

size_t Aligned(size_t size) { return sdk::RoundUp(static_cast<int64_t>(size), 64); }

// What a tensor takes of the staging buffer.
size_t StagedSize(const tenon_tensor& tensor) {
  return tensor.device == TENON_DEVICE_HOST
             ? sdk::ByteCount(tensor.element_type, sdk::DimsOf(tensor))
             : 0;
}

void RequireFit(const Machine& machine, size_t size) {
  if (size <= machine.max_buffer) return;
  sdk::Fail(TENON_OUT_OF_MEMORY, "a run needs a workspace of ", size,
            " bytes, and a buffer of the device holds ", machine.max_buffer);
}

}  // namespace

Program::Program(const Machine& machine, sdk::Plan plan, std::vector<Dispatch> dispatches)
    : machine_(machine), plan_(std::move(plan)), dispatches_(std::move(dispatches)) {
  Schedule(dispatches_, plan_.places);
  const auto append = [&](const void* bytes, size_t size) {
    const size_t at = preamble_.size();
    preamble_.resize(at + Aligned(size));
    std::copy_n(static_cast<const std::byte*>(bytes), size, preamble_.data() + at);
    return at;
  };
  for (const Dispatch& dispatch : dispatches_)
    params_at_.push_back(append(dispatch.params.data(), dispatch.params.size()));
  size_t size = plan_.arena_size;
  for (sdk::BufferPlace& place : plan_.places) {
    if (place.kind == Kind::kLiteral) place.position = append(place.fixed, place.byte_count);
    if (place.kind != Kind::kFixed && place.kind != Kind::kArena) size += place.byte_count;
  }
  RequireFit(machine, size);
}

Program::Offsets Program::LayOut(const sdk::Frame& frame) const {
  size_t end = preamble_.size();
  const auto reserve = [&](size_t size) { return std::exchange(end, end + Aligned(size)); };
  Offsets offsets;
  for (const tenon_tensor& input : frame.inputs)
    offsets.inputs.push_back(reserve(StagedSize(input)));
  offsets.fault = reserve(sizeof(Fault));
  for (const tenon_tensor& output : frame.outputs)
    offsets.outputs.push_back(reserve(StagedSize(output)));
  offsets.arena = end;
  return offsets;
}

void Program::WriteParameters(const sdk::Frame& frame, const Offsets& offsets,
                              const Buffer& workspace, std::byte* staging) const {
  const auto start_of = [&](const sdk::BufferPlace& place) -> const void* {
    if (place.kind == Kind::kFixed) return place.fixed;
    if (place.kind == Kind::kLiteral) return workspace.data() + place.position;
    if (place.kind == Kind::kArena) return workspace.data() + offsets.arena + place.position;
    const bool is_input = place.kind == Kind::kInput;
    const tenon_tensor& tensor = (is_input ? frame.inputs : frame.outputs)[place.position];
    if (tensor.device != TENON_DEVICE_HOST) return tensor.data;
    return workspace.data() + (is_input ? offsets.inputs : offsets.outputs)[place.position];
  };
  std::ranges::copy(preamble_, staging);
  for (size_t i = 0; i < dispatches_.size(); ++i) {
    for (const Access& access : dispatches_[i].accesses) {
      const Address address = reinterpret_cast<Address>(start_of(plan_.places[access.ref.buffer])) +
                              access.ref.byte_offset;
      std::memcpy(staging + params_at_[i] + access.field, &address, sizeof(address));
    }
  }
}

std::shared_ptr<const Commands> Program::CommandsFor(const Binding& binding,
                                                     const Buffer& workspace,
                                                     const Buffer& staging) {
  {
    const std::scoped_lock lock(mutex_);
    const auto known =
        std::ranges::find(recordings_, binding, [](const auto& entry) { return entry.first; });
    if (known != recordings_.end()) {
      recordings_.splice(recordings_.begin(), recordings_, known);
      return known->second;
    }
  }
  Gpu& gpu = *machine_.gpu;
  const auto count = static_cast<uint32_t>(dispatches_.size());
  auto commands = std::make_shared<const Commands>(gpu.device, binding.is_timed ? count + 1 : 0);
  const auto base = reinterpret_cast<Address>(workspace.data());
  commands->Copy(staging, 0, workspace, 0, binding.fault + sizeof(Fault));
  commands->Barrier();
  if (binding.is_timed) commands->Timestamp(0);
  for (uint32_t i = 0; i < count; ++i) {
    const Dispatch& dispatch = dispatches_[i];
    if (dispatch.waits || binding.is_timed) commands->Barrier();
    commands->Dispatch(
        gpu.pipelines.layout(), gpu.pipelines.Get(dispatch.pipeline),
        {base + params_at_[i], base + binding.fault, dispatch.group_count, static_cast<int>(i)},
        machine_.max_groups);
    if (binding.is_timed) commands->Timestamp(i + 1);
  }
  commands->Barrier();
  commands->Copy(workspace, binding.fault, staging, binding.fault, binding.arena - binding.fault);
  commands->End();

  constexpr size_t kMaxRecordings = 16;
  const std::scoped_lock lock(mutex_);
  recordings_.emplace_front(binding, commands);
  if (recordings_.size() > kMaxRecordings) recordings_.pop_back();
  return commands;
}

void Program::ThrowIfFaulty(const Fault& fault) const {
  if (fault.kind == 0) return;
  sdk::AtNode(*dispatches_.at(fault.dispatch).node, [&] {
    sdk::Require(fault.kind != kDivisionByZero, "integer division by zero");
    sdk::CheckedIndex(fault.index, fault.axis_size);
    // Several invocations reported at once, and mixed their numbers.
    sdk::Fail(TENON_INVALID_ARGUMENT, "an index is out of range");
  });
}

void Program::Run(const sdk::Frame& frame) {
  const Offsets offsets = LayOut(frame);
  RequireFit(machine_, offsets.arena + plan_.arena_size);
  Memory& memory = machine_.gpu->memory;
  std::vector<std::shared_ptr<void>> own;
  const auto scratch = [&](tenon_device kind, size_t size) -> const Buffer& {
    return memory.Find(kind, frame.run.has_device_memory()
                                 ? frame.run.AllocateScratch(size, kind)
                                 : own.emplace_back(memory.Allocate(kind, size)).get());
  };
  const Buffer& workspace = scratch(TENON_DEVICE_OWN, offsets.arena + plan_.arena_size);
  const Buffer& staging = scratch(TENON_DEVICE_PINNED, offsets.arena);
  const bool is_timed =
      frame.profiler.is_enabled() && machine_.gpu->device.adapter().has_timestamps;
  const auto commands =
      CommandsFor({workspace.serial(), staging.serial(), offsets.fault, offsets.arena, is_timed},
                  workspace, staging);

  WriteParameters(frame, offsets, workspace, staging.data());
  for (size_t i = 0; i < frame.inputs.size(); ++i) {
    std::copy_n(static_cast<const std::byte*>(frame.inputs[i].data), StagedSize(frame.inputs[i]),
                staging.data() + offsets.inputs[i]);
  }
  Fault fault{};
  std::memcpy(staging.data() + offsets.fault, &fault, sizeof(fault));
  const int64_t start = sdk::Profiler::Now();
  commands->Submit();
  commands->Wait();

  std::memcpy(&fault, staging.data() + offsets.fault, sizeof(fault));
  ThrowIfFaulty(fault);
  for (size_t i = 0; i < frame.outputs.size(); ++i) {
    std::copy_n(staging.data() + offsets.outputs[i], StagedSize(frame.outputs[i]),
                static_cast<std::byte*>(const_cast<void*>(frame.outputs[i].data)));
  }
  if (!is_timed) return;
  const std::vector<int64_t> times = commands->Timestamps();
  for (size_t i = 0; i < dispatches_.size(); ++i) {
    const sdk::Node& node = *dispatches_[i].node;
    frame.profiler.Record(node.name.c_str(), node.op_type.c_str(), start + times[i],
                          start + std::max(times[i], times[i + 1]));
  }
}

}  // namespace tenon::vulkan
