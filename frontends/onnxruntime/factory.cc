// The entry points of the library that ONNX Runtime loads.

#include "frontends/onnxruntime/provider.h"

namespace tenon::bridge {
namespace {

// Its tensors are in the host's memory, so it stands on the processor, whatever its providers use.
void ListDevices(OrtEpFactory* factory, std::span<const OrtHardwareDevice* const> hardware,
                 std::span<OrtEpDevice*> devices, size_t& count) {
  count = 0;
  for (const OrtHardwareDevice* each : hardware) {
    if (count == 0 && !devices.empty() &&
        Ort::GetApi().HardwareDevice_Type(each) == OrtHardwareDeviceType_CPU) {
      Ort::ThrowOnError(
          Ort::GetEpApi().CreateEpDevice(factory, each, nullptr, nullptr, &devices[count++]));
    }
  }
}

OrtEpFactory* NewFactory() {
  return new OrtEpFactory{
      .ort_version_supported = ORT_API_VERSION,
      .GetName = [](const OrtEpFactory*) noexcept { return kName; },
      .GetVendor = [](const OrtEpFactory*) noexcept { return "Tenon"; },
      .GetSupportedDevices =
          [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware, size_t hardware_count,
             OrtEpDevice** devices, size_t capacity, size_t* count) noexcept {
            return Guard([&] {
              ListDevices(self, {hardware, hardware_count}, {devices, capacity}, *count);
            });
          },
      .CreateEp =
          [](OrtEpFactory*, const OrtHardwareDevice* const*, const OrtKeyValuePairs* const*, size_t,
             const OrtSessionOptions* settings, const OrtLogger* logger,
             OrtEp** provider) noexcept {
            return Guard([&] { *provider = new Provider(settings, logger); });
          },
      .ReleaseEp = [](OrtEpFactory*,
                      OrtEp* provider) noexcept { delete static_cast<Provider*>(provider); },
      .GetVendorId = [](const OrtEpFactory*) noexcept { return uint32_t{0}; },
      .GetVersion = [](const OrtEpFactory*) noexcept { return tenon_version(); },
      .CreateAllocator = [](OrtEpFactory*, const OrtMemoryInfo*, const OrtKeyValuePairs*,
                            OrtAllocator** allocator) noexcept -> OrtStatus* {
        *allocator = nullptr;
        return nullptr;
      },
      .ReleaseAllocator = [](OrtEpFactory*, OrtAllocator*) noexcept {},
      .CreateDataTransfer = [](OrtEpFactory*,
                               OrtDataTransferImpl** transfer) noexcept -> OrtStatus* {
        *transfer = nullptr;
        return nullptr;
      },
      .IsStreamAware = [](const OrtEpFactory*) noexcept { return false; }};
}

}  // namespace
}  // namespace tenon::bridge

extern "C" {

TENON_EXPORT OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* host,
                                          const OrtLogger* /*logger*/, OrtEpFactory** factories,
                                          size_t capacity, size_t* count) noexcept {
  const OrtApi* const api = host->GetApi(ORT_API_VERSION);
  if (api == nullptr) {
    const std::string message = "Tenon needs ONNX Runtime 1." + std::to_string(ORT_API_VERSION) +
                                " or newer, not " + host->GetVersionString();
    return host->GetApi(1)->CreateStatus(ORT_NOT_IMPLEMENTED, message.c_str());
  }
  Ort::InitApi(api);
  *count = std::min<size_t>(capacity, 1);
  return tenon::bridge::Guard(
      [&] { std::generate_n(factories, *count, tenon::bridge::NewFactory); });
}

TENON_EXPORT OrtStatus* ReleaseEpFactory(OrtEpFactory* factory) noexcept {
  delete factory;
  return nullptr;
}
}
