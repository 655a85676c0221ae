#include <algorithm>
#include <format>

#include "core/model/parse.h"
#include "frontends/cli/files.h"
#include "tests/conformance/cases/case.h"
#include "tests/conformance/cases/protos.h"
#include "tests/conformance/host/case_graph.h"

namespace tenon::conform {
namespace {

namespace fs = std::filesystem;

Tensors ReadTensors(const fs::path& folder, std::string_view kind) {
  Tensors tensors;
  for (fs::path path; fs::exists(path = folder / std::format("{}_{}.pb", kind, tensors.size()));) {
    const core::ParsedTensor tensor = core::ParseTensor(cli::ReadFile(path));
    tensors.push_back({tensor.type, tensor.shape, std::string(tensor.bytes.view)});
  }
  return tensors;
}

Example ReadExample(const fs::path& folder) {
  Example example{.model = cli::ReadFile(folder / "model.onnx"),
                  .base_dir = folder,
                  .comparison = {.is_from_file = true}};
  // It throws if the data are not tensors, which their files would not show.
  const CaseGraph graph(example.model, folder);
  for (fs::path data;
       fs::exists(data = folder / std::format("test_data_set_{}", example.inputs.size()));) {
    example.inputs.push_back(ReadTensors(data, "input"));
    example.expected.push_back(ReadTensors(data, "output"));
  }
  sdk::Require(!example.inputs.empty(), "'", folder.string(), "' has no test_data_set_0");
  for (const sdk::Node& node : graph.whole().nodes) {
    const bool drops = node.Is("Dropout") && node.Input(2) != sdk::kNoValue;
    if (drops || node.op_type.starts_with("Random") || node.Is("Bernoulli") ||
        node.Is("Multinomial"))
      sdk::Fail(TENON_UNSUPPORTED, "its result may be random");
  }
  return example;
}

}  // namespace

std::vector<Case> FolderCases(const std::string& suite, const fs::path& root) {
  sdk::Require(fs::is_directory(root), "'", root.string(), "' is not a folder");
  std::set<fs::path> folders;
  for (const fs::path& path :
       fs::recursive_directory_iterator(root, fs::directory_options::follow_directory_symlink)) {
    if (path.filename() == "model.onnx") folders.insert(path.parent_path());
  }
  sdk::Require(!folders.empty(), "there is no model.onnx in or below '", root.string(), "'");

  std::vector<Case> cases;
  for (const fs::path& folder : folders) {
    const std::string name = fs::equivalent(folder, root) ? fs::canonical(root).filename()
                                                          : folder.lexically_relative(root);
    const auto model = [folder] { return cli::ReadFile(folder / "model.onnx"); };
    cases.push_back({suite, name, [folder] { return ReadExample(folder); }, model});
    if (!fs::exists(folder / "test_data_set_0/input_1.pb")) continue;
    cases.push_back({suite + "_constant", name,
                     [folder] { return WithConstants(ReadExample(folder)); }, model});
  }
  return cases;
}

}  // namespace tenon::conform
