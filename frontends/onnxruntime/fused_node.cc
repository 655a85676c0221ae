#include "frontends/onnxruntime/fused_node.h"

#include <algorithm>
#include <set>

#include "frontends/onnxruntime/translation.h"

namespace tenon::bridge {

FusedNode::FusedNode(Ort::ConstGraph graph, Ort::ConstNode node, const SessionOptions& options)
    : OrtNodeComputeInfo{.ort_version_supported = ORT_API_VERSION},
      session_(*Translation(graph).get(), options) {
  std::set<std::string> wanted;
  for (const tenon_value_info& input : session_.inputs()) wanted.insert(input.name);
  for (size_t index = 0; const Ort::ConstValueInfo& input : node.GetInputs()) {
    if (wanted.erase(input.GetName()) != 0) inputs_.emplace_back(index, input.GetName());
    ++index;
  }
  for (const Ort::ConstValueInfo& output : node.GetOutputs()) outputs_.push_back(output.GetName());

  CreateState = [](OrtNodeComputeInfo* self, OrtNodeComputeContext* /*context*/,
                   void** state) -> OrtStatus* {
    *state = self;
    return nullptr;
  };
  Compute = [](OrtNodeComputeInfo* self, void* /*state*/, OrtKernelContext* context) {
    return Guard([&] { static_cast<FusedNode*>(self)->Run(Ort::KernelContext(context)); });
  };
  ReleaseState = [](OrtNodeComputeInfo* /*self*/, void* /*state*/) {};
}

void FusedNode::Run(Ort::KernelContext context) const {
  std::vector<Input> inputs;
  inputs.reserve(inputs_.size());
  for (const auto& [index, name] : inputs_) {
    const Ort::ConstValue value = context.GetInput(index);
    const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
    inputs.emplace_back(name, info.GetElementType(), info.GetShape(), value.GetTensorRawData());
  }
  for (size_t index = 0; const Output& output : session_.Run(inputs, outputs_)) {
    Ort::UnownedValue value =
        context.GetOutput(index++, output.shape().data(), output.shape().size());
    std::ranges::copy(output.bytes(), static_cast<std::byte*>(value.GetTensorMutableRawData()));
  }
}

}  // namespace tenon::bridge
