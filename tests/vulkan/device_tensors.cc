// Tensors that stay on the device, through the C++ wrapper and the C API. It is given a model with
// next = state + x and total = sum(next), and prints what it finds.

#include <iostream>
#include <optional>

#include "tenon/api/tenon.hpp"

int main(int /*argc*/, char** argv) try {
  std::optional<tenon::Session> session(std::in_place, argv[1],
                                        tenon::SessionOptions{.providers = {"vulkan"}});
  const std::vector<float> values{1, 2, 3};
  const tenon::Output x = session->Upload({"x", values, {3}});
  tenon::Output state = session->Upload({"state", values, {3}});
  for (int step = 0; step < 3; ++step) {
    std::vector<tenon::Output> outputs =
        session->Run({x.Named("x"), state.Named("state")}, {}, {"next"});
    std::cout << outputs[1].device() << ' ' << outputs[1].As<float>()[0] << '\n';
    state = std::move(outputs[0]);
  }
  const tenon_tensor forged = x.Named("x").Abi();
  const tenon_named_tensor named{TENON_NAMED_TENSOR_SIZE, "x", &forged, nullptr};
  tenon_output* bytes = nullptr;
  tenon_error* const error = tenon_serialize_tensor(&named, &bytes);
  std::cout << tenon_error_message(error) << '\n';
  tenon_error_release(error);

  session.reset();
  std::cout << state.device() << ' ' << state.Download().As<float>()[2] << '\n';
  state.data();
  return 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 0;
}
