// The device-memory extension.

#include "core/providers/device.h"

#include <array>
#include <cstring>
#include <future>
#include <random>

#include "frontends/cli/files.h"
#include "tests/conformance/checks/check.h"

namespace tenon::conform {
namespace {

std::shared_ptr<const core::Device> DeviceOf(const StrictHost& host) {
  tenon_provider& provider = host.provider();
  const auto* memory = static_cast<const tenon_device_memory*>(
      provider.get_extension != nullptr ? provider.get_extension(&provider, TENON_EXT_DEVICE_MEMORY)
                                        : nullptr);
  if (memory == nullptr) Conclude(Status::kDeclined, "it has no device memory");
  Expect(memory->size >= TENON_DEVICE_MEMORY_SIZE, "the size of its tenon_device_memory is ",
         memory->size, ", expected ", TENON_DEVICE_MEMORY_SIZE);
  return std::make_shared<core::Device>(host.plugin(), memory, /*survives_fork=*/false);
}

// Bytes that are on their way to the device.
class RoundTrip {
 public:
  RoundTrip(const core::Device& device, size_t size)
      : device_(device),
        bytes_(size, '\0'),
        pinned_(device.Allocate(TENON_DEVICE_PINNED, size + 1)),
        own_(device.Allocate(TENON_DEVICE_OWN, size)) {
    Expect(reinterpret_cast<uintptr_t>(pinned_.get()) % 64 == 0,
           "its pinned memory is not aligned to 64");
    std::ranges::generate(bytes_, std::minstd_rand(size));
    bytes_.copy(static_cast<char*>(pinned_.get()), size);
    upload_ = device.StartCopy(own_.get(), TENON_DEVICE_OWN, pinned_.get(), size);
  }

  void Return() {
    const size_t size = bytes_.size();
    device_.Finish(std::move(upload_));
    std::memset(pinned_.get(), '?', size + 1);
    device_.Finish(device_.StartCopy(pinned_.get(), TENON_DEVICE_PINNED, own_.get(), size));
    Expect(std::string_view(static_cast<char*>(pinned_.get()), size + 1) == bytes_ + '?',
           "a copy of ", size, " bytes to the device and back gives others, or more");
  }

 private:
  const core::Device& device_;
  std::string bytes_;
  std::shared_ptr<void> pinned_;
  std::shared_ptr<void> own_;
  core::Event upload_{nullptr, nullptr};
};

// Several are under way at once, end on other threads, and outlast the provider.
void Copies(const Trial& trial) {
  auto host = std::make_unique<StrictHost>(trial.target, Rules{});
  const std::shared_ptr<const core::Device> device = DeviceOf(*host);
  std::deque<RoundTrip> trips;
  for (const size_t size : {1, 3, 64, 4097, (3 << 20) + 1}) trips.emplace_back(*device, size);
  host.reset();
  std::vector<std::future<void>> threads;
  threads.reserve(trips.size());
  for (RoundTrip& trip : trips)
    threads.push_back(std::async(std::launch::async, &RoundTrip::Return, &trip));
  for (std::future<void>& thread : threads) thread.get();
}

Tensor Downloaded(const Output& output) {
  return {output.type(),
          {output.shape().begin(), output.shape().end()},
          std::string(cli::BytesOf(output.Download()))};
}

void ResidentTensors(const Trial& trial) {
  DeviceOf(StrictHost(trial.target, {}));
  trial.ForEach([&](const Subject& subject) {
    const Example& example = subject.example;
    SessionOptions options = OptionsFor(trial.target, example);
    options.fallback = true;
    const Session session(BytesOf(example.model), options);
    std::vector<std::string> kept;
    for (const tenon_value_info& output : session.outputs()) kept.emplace_back(output.name);
    Results results;
    for (const Tensors& tensors : example.inputs) {
      std::vector<Output> uploaded;
      std::vector<Input> inputs;
      for (const tenon_value_info& input : session.inputs()) {
        if (input.has_default) continue;
        const Tensor& tensor = tensors.at(inputs.size());
        uploaded.push_back(session.Upload(
            {input.name, tensor.type, tensor.shape, core::CopyBytes(tensor.bytes).data()}));
        inputs.push_back(uploaded.back().Named(input.name));
      }
      Tensors& outputs = results.emplace_back();
      for (const Output& output : session.Run(inputs, {}, kept))
        outputs.push_back(Downloaded(output));
      for (size_t i = 0; i < uploaded.size(); ++i)
        Expect(Downloaded(uploaded[i]) == tensors[i], "it changes input ", i, " on the device");
    }
    ExpectClose(trial.target, results, example, "the result changes with tensors on the device");
  });
}

const CheckFamily kFamily{{"device", "copies", Copies},
                          {"device", "resident_tensors", ResidentTensors}};

}  // namespace
}  // namespace tenon::conform
