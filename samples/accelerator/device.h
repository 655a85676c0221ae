// The simulated accelerator as its driver shows it. A vendor replaces this with the real one.
#ifndef TENON_SAMPLES_ACCELERATOR_DEVICE_H_
#define TENON_SAMPLES_ACCELERATOR_DEVICE_H_

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "program.h"
#include "tenon/sdk/device_memory.h"

namespace simulated {

// The chip that SIMULATED_DEVICE names, by default the first, or null if that says "none".
const Chip* AttachedChip();

// Its memory is private: an address is a number that the host cannot read through. Work goes into a
// queue, which the device takes in order while the host goes on.
// NOLINTNEXTLINE(misc-multiple-inheritance)
class Device final : public tenon::sdk::DeviceMemory, public std::enable_shared_from_this<Device> {
 public:
  explicit Device(const Chip& chip);

  const Chip& chip() const { return chip_; }

  std::shared_ptr<void> Allocate(tenon_device memory, size_t byte_count) override;
  // This device can copy from and to any of the host's memory.
  std::function<void()> StartCopy(void* to, tenon_device to_memory, const void* from,
                                  size_t byte_count) override;
  // Runs the program in the first buffer. Returns a function that waits for it.
  std::function<void()> Start(std::vector<const void*> buffers);

 private:
  std::function<void()> Enqueue(std::function<void()> work);
  void Serve(const std::stop_token& stop);
  std::byte* Find(const void* address, int64_t offset);

  const Chip& chip_;
  std::mutex mutex_;
  std::map<uintptr_t, std::vector<std::byte>> memory_;
  uintptr_t allocation_count_ = 0;
  std::deque<std::packaged_task<void()>> queue_;
  std::condition_variable_any has_work_;
  std::jthread engine_;
};

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_DEVICE_H_
