// Runs one session on several sets of inputs. Each folder holds input_0.pb, input_1.pb and so on,
// as ONNX's test data does, and gets the first output as raw bytes in output.bin.
//
//   c++ -std=c++20 run_model.cc $(tenon config --cflags --libs) -o run_model
//   ./run_model MODEL PROVIDER FOLDER...

#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "tenon/api/tenon.hpp"

namespace {

tenon::Output ReadTensor(const std::filesystem::path& path) {
  std::vector<char> bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return tenon::ParseTensor(std::as_bytes(std::span(bytes)));
}

void RunFolder(const tenon::Session& session, const std::filesystem::path& folder) {
  std::vector<tenon::Output> tensors;
  std::vector<tenon::Input> inputs;
  for (const tenon_value_info& input : session.inputs()) {
    const std::string file = "input_" + std::to_string(tensors.size()) + ".pb";
    const tenon::Output& tensor = tensors.emplace_back(ReadTensor(folder / file));
    const std::vector<int64_t> shape(tensor.shape().begin(), tensor.shape().end());
    inputs.emplace_back(input.name, tensor.type(), shape, tensor.data());
  }
  const std::vector<tenon::Output> outputs = session.Run(inputs);
  std::ofstream(folder / "output.bin", std::ios::binary)
      .write(static_cast<const char*>(outputs[0].data()),
             static_cast<std::streamsize>(outputs[0].byte_count()));
  std::cout << folder.string() << ": " << outputs[0].count() << " values\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: run_model MODEL PROVIDER FOLDER...");
  // A name such as "cpu", or the path of a plugin. cpu takes whatever it declines.
  const tenon::Session session(argv[1], {.providers = {argv[2]}});
  for (int i = 3; i < argc; ++i) RunFolder(session, argv[i]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
