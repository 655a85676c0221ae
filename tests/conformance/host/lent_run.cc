#include "tests/conformance/host/lent_run.h"

#include <algorithm>

#include "tenon/sdk/context.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {

LentRun::LentRun(Call& call, const sdk::Graph& graph, const Tensors& inputs)
    : call_(call), outputs_(graph.outputs.size()) {
  const auto lend = [&](const Tensor& input) {
    const size_t alignment = std::clamp<size_t>(sdk::ElementSize(input.type), 1, 8);
    const void* data =
        input.bytes.empty()
            ? nullptr
            : call.Lend(input.bytes, alignment, sdk::StrCat("input ", &input - inputs.data()));
    return tenon_tensor{TENON_TENSOR_SIZE,
                        input.type,
                        TENON_DEVICE_HOST,
                        input.shape.size(),
                        call.arena().Copy(input.shape),
                        data};
  };
  const tenon_run run{
      .size = TENON_RUN_SIZE,
      .inputs = call.arena().Structs(inputs, lend),
      .allocate_output =
          [](tenon_run* abi, size_t index, tenon_element_type type, size_t rank,
             const int64_t* dims, void** data) {
            LentRun& self = Arena::OwnerOf<LentRun>(abi);
            self.call_.ExpectOwnThread("allocate_output");
            Expect(index < self.outputs_.size() && self.outputs_[index].memory == nullptr,
                   "the plugin allocates output ", index, " twice, or there is no such output");
            if (const tenon_code code = self.call_.MaybeFail()) return code;
            return sdk::Guard(self.call_.context(), [&] {
              const Guarded& memory =
                  self.Allocate(sdk::ByteCount(type, {dims, rank}), sdk::StrCat("output ", index));
              self.outputs_[index] = {{type, {dims, dims + rank}}, &memory};
              *data = memory.data();
            });
          },
      .allocate_scratch = [](tenon_run* abi, tenon_device device, size_t byte_count,
                             void** data) -> tenon_code {
        LentRun& self = Arena::OwnerOf<LentRun>(abi);
        self.call_.ExpectOwnThread("allocate_scratch");
        Expect(device == TENON_DEVICE_HOST, "the plugin asks for scratch on device ", device,
               ", which the host does not have");
        if (const tenon_code code = self.call_.MaybeFail()) return code;
        *data = self.Allocate(byte_count, "its scratch").data();
        return TENON_OK;
      }};
  abi_ = call.arena().Place(run, this);
}

const Guarded& LentRun::Allocate(size_t size, std::string_view name) {
  const Guarded& memory = memory_.emplace_back(call_.rules(), size, 64, name, "its run returned");
  if (call_.rules().poison != 0) std::memset(memory.data(), call_.rules().poison, size);
  return memory;
}

Tensors LentRun::Outputs() const {
  Tensors tensors;
  for (const Output& output : outputs_) {
    Expect(output.memory != nullptr, "run succeeds, but does not allocate output ", tensors.size());
    tensors.push_back(
        {output.header.type, output.header.shape, std::string(output.memory->view())});
  }
  return tensors;
}

}  // namespace tenon::conform
