#include "core/runtime/partition_run.h"

#include "core/runtime/transfer.h"

namespace tenon::core {
namespace {

struct PartitionRun : tenon_run {
  template <class... Parts>
  void Expect(bool condition, const Parts&... misdeed) const {
    if (!condition) sdk::Fail(TENON_FAILED, "the provider '", provider.name(), "' ", misdeed...);
  }

  void* AllocateOutput(size_t index, sdk::ElementType type, sdk::Dims shape) const {
    Expect(index < outputs.size() && outputs[index].tensor->data == nullptr, "allocated output ",
           index, " twice, or has no such output");
    const OutputSlot& slot = outputs[index];
    Expect(sdk::ElementBits(type) != 0 && (slot.type == TENON_UNDEFINED || slot.type == type),
           "produced ", sdk::TypeName(type), " for output ", index, ", expected ",
           sdk::TypeName(slot.type));
    Tensor& tensor = *slot.tensor;
    tensor.type = type;
    tensor.shape.assign(shape.begin(), shape.end());
    tensor.device = slot.stays_on_device ? provider.device() : nullptr;
    Allocator& allocator = allocators.For(tensor.device, tensor.Abi().device);
    return slot.leaves_session ? tensor.AllocateDetached(allocator)
                               : tensor.AllocateBlock(allocator);
  }

  Context& context;
  const Provider& provider;
  const Allocators& allocators;
  std::span<const tenon_tensor> given;
  std::span<const OutputSlot> outputs;
  RunList<Allocator::Block> scratch;
};

tenon_code AllocateOutput(tenon_run* abi, size_t index, tenon_element_type type, size_t rank,
                          const int64_t* dims, void** data) noexcept {
  const PartitionRun& run = *static_cast<PartitionRun*>(abi);
  return sdk::Guard(&run.context, [&] { *data = run.AllocateOutput(index, type, {dims, rank}); });
}

tenon_code AllocateScratch(tenon_run* abi, tenon_device device, size_t byte_count,
                           void** data) noexcept {
  PartitionRun& run = *static_cast<PartitionRun*>(abi);
  return sdk::Guard(&run.context, [&] {
    *data =
        run.scratch
            .emplace_back(run.allocators.For(run.provider.device(), device).Allocate(byte_count))
            .data();
  });
}

void* ReuseInput(tenon_run* abi, size_t output, size_t input) noexcept {
  PartitionRun& run = *static_cast<PartitionRun*>(abi);
  if (output >= run.outputs.size() || input >= run.given.size()) return nullptr;
  const OutputSlot& slot = run.outputs[output];
  // A donated input overlaps no other, so its address identifies it.
  if (slot.donor == nullptr || slot.tensor->data != nullptr || slot.donor->ByteCount() == 0 ||
      slot.donor->data != run.given[input].data)
    return nullptr;
  sdk::Guard(&run.context, [&] { *slot.tensor = slot.donor->Shared(); });
  return const_cast<void*>(slot.tensor->data);
}

}  // namespace

void RunPartition(Context& context, const Executable& executable, const Allocators& allocators,
                  std::span<const tenon_tensor> inputs, std::span<const OutputSlot> outputs) {
  PartitionRun run{{TENON_RUN_SIZE,
                    {inputs.data(), inputs.size(), sizeof(tenon_tensor)},
                    AllocateOutput,
                    AllocateScratch,
                    nullptr,
                    ReuseInput},
                   context,
                   executable.provider(),
                   allocators,
                   inputs,
                   outputs};
  RunList<tenon_device> devices;
  if (run.provider.device() != nullptr) {
    for (const OutputSlot& slot : outputs)
      devices.push_back(slot.stays_on_device ? TENON_DEVICE_OWN : TENON_DEVICE_HOST);
    run.output_devices = devices.data();
  }
  executable.Run(context, run);
  for (size_t i = 0; i < outputs.size(); ++i) {
    run.Expect(outputs[i].tensor->data != nullptr, "did not produce output ", i);
    Tensor& output = *outputs[i].tensor;
    if (output.type == TENON_STRING) output = DetachedCopy(allocators, output);
  }
}

}  // namespace tenon::core
