#include "plugins/openvino/executable.h"

#include <algorithm>
#include <mutex>

#include "plugins/openvino/compile.h"
#include "tenon/sdk/stage.h"

namespace tenon::openvino {
namespace {

// One run's worth of OpenVINO's state. It owns its inputs, since it looks at them between runs.
struct Request {
  std::shared_ptr<OvRequest> handle;
  std::vector<std::shared_ptr<OvTensor>> inputs;
};

class CompiledModel final : public sdk::Executable {
 public:
  CompiledModel(const sdk::Context& context, const Library& ov,
                std::shared_ptr<OvCompiled> compiled, const sdk::Graph& graph)
      : ov_(ov), compiled_(std::move(compiled)), stages_(sdk::Stage::Split(context, graph)) {
    size_t count = 0;
    Check(ov_.compiled_model_inputs_size(compiled_.get(), &count));
    if (count != graph.inputs.size())
      sdk::Fail(TENON_UNSUPPORTED, "OpenVINO drops an input of the subgraph");
    for (size_t i = 0; i < count; ++i) {
      const auto port =
          Make(ov_.output_const_port_free, ov_.compiled_model_input_by_index, compiled_.get(), i);
      Check(ov_.port_get_element_type(port.get(), &input_types_.emplace_back()));
    }
    for (const sdk::ValueId id : graph.outputs)
      output_types_.push_back(graph.values[id].type.element_type);
  }

  void Execute(const sdk::Context& /*context*/, const sdk::Run& run) override {
    if (FinishEmpty(run)) return;
    Request request = TakeRequest();
    for (size_t i = 0; i < run.input_count(); ++i) SetInput(request, i, run.input(i));
    Check(ov_.infer_request_infer(request.handle.get()));
    for (size_t i = 0; i < output_types_.size(); ++i) GetOutput(request, i, run);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(request));
  }

 private:
  void Check(int status) const { ov_.Check(status, TENON_FAILED, "run"); }

  template <class T, class... Arguments>
  std::shared_ptr<T> Make(void (*release)(T*), Arguments... arguments) const {
    return ov_.Make(release, TENON_FAILED, "run", arguments...);
  }

  // OpenVINO's pools refuse an empty batch. Returns whether there is nothing to compute.
  bool FinishEmpty(const sdk::Run& run) const {
    std::vector<tenon_tensor> inputs(run.input_count());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = run.input(i);
    const auto is_empty = [](const tenon_tensor& input) {
      return sdk::ElementCount(sdk::DimsOf(input)) == 0;
    };
    if (stages_.size() != 1 || std::ranges::none_of(inputs, is_empty)) return false;
    const std::vector<sdk::TensorInfo> values = stages_[0].Specialize(inputs);
    const std::vector<sdk::ValueId>& outputs = stages_[0].graph().outputs;
    if (std::ranges::any_of(outputs, [&](sdk::ValueId id) { return values[id].count() != 0; }))
      return false;
    for (size_t i = 0; i < outputs.size(); ++i)
      run.AllocateOutput(i, values[outputs[i]].type, values[outputs[i]].shape);
    return true;
  }

  Request TakeRequest() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) {
      return {
          Make(ov_.infer_request_free, ov_.compiled_model_create_infer_request, compiled_.get()),
          std::vector<std::shared_ptr<OvTensor>>(input_types_.size())};
    }
    Request request = std::move(idle_.back());
    idle_.pop_back();
    return request;
  }

  std::span<std::byte> BytesOf(const OvTensor* tensor) const {
    size_t size = 0;
    void* data = nullptr;
    Check(ov_.tensor_get_byte_size(tensor, &size));
    if (size != 0) Check(ov_.tensor_data(tensor, &data));
    return {static_cast<std::byte*>(data), size};
  }

  void SetInput(Request& request, size_t index, const tenon_tensor& input) const {
    constexpr int64_t kUnread = 0;  // OpenVINO refuses a null pointer even for a scalar.
    const OvShape shape{static_cast<int64_t>(input.rank), input.rank != 0 ? input.dims : &kUnread};
    std::shared_ptr<OvTensor>& tensor = request.inputs[index];
    if (!tensor) tensor = Make(ov_.tensor_free, ov_.tensor_create, input_types_[index], shape);
    Check(ov_.tensor_set_shape(tensor.get(), shape));
    const std::span<std::byte> bytes = BytesOf(tensor.get());
    sdk::Require(bytes.size() == sdk::ByteCount(input.element_type, sdk::DimsOf(input)),
                 "OpenVINO wants another type for input ", index);
    std::copy_n(static_cast<const std::byte*>(input.data), bytes.size(), bytes.data());
    Check(ov_.infer_request_set_input_tensor_by_index(request.handle.get(), index, tensor.get()));
  }

  void GetOutput(const Request& request, size_t index, const sdk::Run& run) const {
    const auto tensor = Make(ov_.tensor_free, ov_.infer_request_get_output_tensor_by_index,
                             request.handle.get(), index);
    OvShape shape{};
    constexpr int kInvalidParameter = -14;  // What it says of a scalar.
    if (const int status = ov_.tensor_get_shape(tensor.get(), &shape); status != kInvalidParameter)
      Check(status);
    const sdk::Shape dims(shape.dims, shape.dims + shape.rank);
    ov_.shape_free(&shape);
    const std::span<std::byte> bytes = BytesOf(tensor.get());
    sdk::Require(bytes.size() == sdk::ByteCount(output_types_[index], dims),
                 "OpenVINO gives another type for output ", index);
    std::ranges::copy(
        bytes, static_cast<std::byte*>(run.AllocateOutput(index, output_types_[index], dims)));
  }

  const Library& ov_;
  std::shared_ptr<OvCompiled> compiled_;
  std::vector<sdk::Stage> stages_;
  std::vector<int> input_types_;
  std::vector<sdk::ElementType> output_types_;
  std::mutex mutex_;
  std::vector<Request> idle_;
};

}  // namespace

std::unique_ptr<sdk::Executable> MakeExecutable(const sdk::Context& context, const Machine& machine,
                                                const sdk::HostGraph& graph) {
  return std::make_unique<CompiledModel>(context, machine.ov, LoadCompiled(context, machine, graph),
                                         graph);
}

}  // namespace tenon::openvino
