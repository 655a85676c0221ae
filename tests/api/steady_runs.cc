// Prints how many allocations one steady run of a model makes through the C API, and then through
// the C++ one. It is given the model, and the name and the shape of its only input.

#include <atomic>
#include <cstdlib>
#include <iostream>

#include "tenon/api/tenon.hpp"

namespace {

std::atomic<int> allocations;

template <class Run>
int AllocationsOf(const Run& run) {
  for (int i = 0; i < 3; ++i) run();
  const int before = allocations;
  run();
  return allocations - before;
}

}  // namespace

// NOLINTBEGIN
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

[[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  return ++allocations, __libc_malloc(size);
}
[[gnu::visibility("default")]] void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
[[gnu::visibility("default")]] int posix_memalign(void** data, size_t alignment,
                                                  size_t size) noexcept {
  return *data = aligned_alloc(alignment, size), 0;
}
}
// NOLINTEND

int main(int argc, char** argv) try {
  std::vector<int64_t> shape;
  for (int i = 3; i < argc; ++i) shape.push_back(std::stoll(argv[i]));
  const std::vector<float> values(
      std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>()), 1);
  const std::vector inputs{tenon::Input(argv[2], values, shape)};

  tenon_session_config config{};
  config.size = TENON_SESSION_CONFIG_SIZE;
  config.model_path = argv[1];
  tenon_session* session = nullptr;
  tenon::detail::Check(tenon_session_create(&config, &session));
  const tenon_tensor tensor = inputs[0].Abi();
  const tenon_named_tensor named{TENON_NAMED_TENSOR_SIZE, argv[2], &tensor, nullptr};
  const tenon_run_config run{
      TENON_RUN_CONFIG_SIZE, {&named, 1, sizeof(named)}, nullptr, 1, nullptr, nullptr, 0, {}};
  std::cout << AllocationsOf([&] {
    tenon_output* output = nullptr;
    tenon::detail::Check(tenon_session_run(session, &run, &output));
    tenon_output_release(output);
  }) << ' ';
  tenon_session_release(session);

  const tenon::Session wrapped(argv[1]);
  std::cout << AllocationsOf([&] { wrapped.Run(inputs); }) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
