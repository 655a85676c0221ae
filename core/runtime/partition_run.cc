#include "core/runtime/partition_run.h"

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
    Allocator& allocator = allocators.For(TENON_DEVICE_HOST);
    if (slot.leaves_session) {
      tensor.detached = allocator.AllocateDetached(tensor.ByteCount());
    } else {
      tensor.block = allocator.Allocate(tensor.ByteCount());
    }
    void* data = slot.leaves_session ? tensor.detached.get() : tensor.block.data();
    tensor.data = data;
    return data;
  }

  Context& context;
  const Provider& provider;
  const Allocators& allocators;
  std::span<const OutputSlot> outputs;
  std::vector<Allocator::Block> scratch;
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
    *data = run.scratch.emplace_back(run.allocators.For(device).Allocate(byte_count)).data();
  });
}

}  // namespace

void RunPartition(Context& context, const Executable& executable, const Allocators& allocators,
                  std::span<const tenon_tensor> inputs, std::span<const OutputSlot> outputs) {
  PartitionRun run{{TENON_RUN_SIZE,
                    {inputs.data(), inputs.size(), sizeof(tenon_tensor)},
                    AllocateOutput,
                    AllocateScratch},
                   context,
                   executable.provider(),
                   allocators,
                   outputs};
  executable.Run(context, run);
  for (size_t i = 0; i < outputs.size(); ++i) {
    run.Expect(outputs[i].tensor->data != nullptr, "did not produce output ", i);
  }
}

}  // namespace tenon::core
