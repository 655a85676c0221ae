#ifndef TENON_FRONTENDS_CLI_INPUTS_H_
#define TENON_FRONTENDS_CLI_INPUTS_H_

#include <map>
#include <string>
#include <vector>

#include "frontends/cli/array.h"

namespace tenon::cli {

// What the user said about a model's inputs.
struct InputFlags {
  std::vector<std::string> files;       // NAME=FILE
  std::vector<std::string> shapes;      // NAME=1x3x224x224
  std::vector<std::string> shape_sets;  // NAME=1x3x224x224,NAME=...
  std::string folder;                   // Laid out as ONNX's test data.
};

struct Generation {
  // Whether to make inputs that show faults: open sizes above 1, and masks with padding.
  bool is_demanding = false;
  std::map<std::string, int64_t> index_limits;
};

// Reads the given inputs and generates the others.
class Inputs {
 public:
  Inputs(const Session& session, const InputFlags& flags, const Generation& generation = {});

  const std::vector<Input>& views() const { return views_; }

  // Such as "input_ids: int64[1, 128]", for each that was generated.
  const std::vector<std::string>& generated() const { return generated_; }

 private:
  std::map<std::string, Array> arrays_;
  std::vector<Input> views_;
  std::vector<std::string> generated_;
};

using Shapes = std::map<std::string, std::vector<int64_t>>;

// Reads a set such as ids=1x128,mask=1x128.
Shapes ParseShapes(const std::string& text);

// Splits NAME=VALUE. `form` is what an error says was expected.
std::pair<std::string, std::string> SplitAssignment(const std::string& text, std::string_view form);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_INPUTS_H_
