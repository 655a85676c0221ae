#include "frontends/cli/fault_finder.h"

#include <algorithm>
#include <format>

#include "frontends/cli/difference.h"
#include "frontends/cli/files.h"

namespace tenon::cli {

SessionOptions ReferenceOptions(const SessionOptions& options) {
  return {.threads = options.threads,
          .optimize = false,
          .cache = false,
          .base_dir = options.base_dir,
          .monitor = options.monitor};
}

FaultFinder::FaultFinder(std::filesystem::path model, const ModelNodes& nodes,
                         SessionOptions options, const std::vector<Input>& inputs)
    : model_(std::move(model)), nodes_(nodes), options_(std::move(options)) {
  options_.base_dir = std::filesystem::absolute(model_).parent_path();
  options_.cache = false;
  options_.cache_dir.clear();
  // Falling back was reported for the whole model, and need not be for each part.
  const auto is_cpu = [](const std::string& name) {
    return name == "cpu" || name.ends_with("libtenon_cpu.so");
  };
  if (options_.fallback && std::ranges::none_of(options_.providers, is_cpu))
    options_.providers.emplace_back("cpu");

  for (const Input& input : inputs) values_.emplace(input.name(), input);
  const NodeSet all = FirstNodes(nodes_.nodes().size());
  for (const ModelNodes::Node& node : nodes_.nodes())
    computed_.insert(computed_.end(), node.outputs.begin(), node.outputs.end());
  if (computed_.empty()) return;
  std::vector<Output> results = RunPart(all, computed_, ReferenceOptions(options_));
  for (size_t i = 0; i < results.size(); ++i) {
    values_.emplace(computed_[i], results[i].Named(computed_[i]));
    references_.emplace(computed_[i], std::move(results[i]));
  }
}

NodeSet FaultFinder::FirstNodes(size_t count) const {
  NodeSet part;
  for (size_t node = 0; node < count; ++node) part.insert(part.end(), node);
  return part;
}

std::vector<Output> FaultFinder::RunPart(const NodeSet& part, const Names& outputs,
                                         const SessionOptions& options) const {
  const Names names = nodes_.InputsOf(part);
  std::vector<Input> inputs;
  for (const std::string& name : names) inputs.push_back(values_.at(name));
  return Session(SerializePart(model_, names, outputs, /*holds_weights=*/false).bytes(), options)
      .Run(inputs);
}

std::optional<Fault> FaultFinder::Check(const NodeSet& part, const Names& outputs) const {
  if (outputs.empty()) return std::nullopt;
  std::vector<Output> results;
  try {
    results = RunPart(part, outputs, options_);
  } catch (const Error& error) {
    return Fault{*part.rbegin(), std::format("it fails: {}", error.what()), part};
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto difference = Difference(results[i], references_.at(outputs[i]), options_.precision);
    if (!difference) continue;
    const auto producer = std::ranges::find_if(part, [&](size_t node) {
      return std::ranges::count(nodes_.nodes()[node].outputs, outputs[i]) != 0;
    });
    return Fault{*producer, std::format("in '{}', {}", outputs[i], *difference), part};
  }
  return std::nullopt;
}

std::optional<Fault> FaultFinder::Find() const {
  // With every value an output, one run shows the first that differs. But nothing is fused then,
  // and a failure names no value.
  const NodeSet all = FirstNodes(nodes_.nodes().size());
  if (const std::optional<Fault> exposed = Check(all, computed_)) {
    const bool starts_there = !Check(FirstNodes(exposed->node));
    if (std::optional<Fault> fault = Check(FirstNodes(exposed->node + 1)); fault && starts_there) {
      fault->node = exposed->node;
      return Shrink(*fault);
    }
  }
  const std::optional<Fault> fault = Bisect();
  return fault ? std::optional(Shrink(*fault)) : std::nullopt;
}

// Finds a node at which the model so far goes from matching to differing.
std::optional<Fault> FaultFinder::Bisect() const {
  size_t matching = 0;
  size_t differing = nodes_.nodes().size();
  std::optional<Fault> fault = Check(FirstNodes(differing));
  if (!fault) return std::nullopt;
  while (differing - matching > 1) {
    const size_t middle = (matching + differing) / 2;
    const std::optional<Fault> shown = Check(FirstNodes(middle));
    (shown ? differing : matching) = middle;
    if (shown) fault = shown;
  }
  fault->node = differing - 1;
  return fault;
}

// Takes the node alone, then with more and more of its ancestors, then drops those not needed.
Fault FaultFinder::Shrink(Fault fault) const {
  const auto shows_in = [&](const NodeSet& part) {
    const std::optional<Fault> shown = Check(part);
    if (shown) fault = {fault.node, shown->difference, part};
    return shown.has_value();
  };
  const std::vector<size_t> ancestors = nodes_.Ancestors(fault.node);
  for (size_t count = 0;; count = std::min(2 * count + 1, ancestors.size())) {
    NodeSet part(ancestors.begin(), ancestors.begin() + static_cast<ptrdiff_t>(count));
    part.insert(fault.node);
    if (shows_in(part) || count == ancestors.size()) break;
  }
  constexpr size_t kMaxTriedOneByOne = 64;
  if (fault.part.size() > kMaxTriedOneByOne) return fault;
  for (const size_t node : NodeSet(fault.part)) {
    NodeSet smaller = fault.part;
    smaller.erase(node);
    if (node != fault.node) shows_in(smaller);
  }
  return fault;
}

void FaultFinder::WriteCase(const NodeSet& part, const std::filesystem::path& folder) const {
  const Names inputs = nodes_.InputsOf(part);
  const Names outputs = nodes_.OutputsOf(part);
  const std::filesystem::path data = folder / "test_data_set_0";
  std::filesystem::create_directories(data);
  WriteFile(folder / "model.onnx",
            {BytesOf(SerializePart(model_, inputs, outputs, /*holds_weights=*/true))});
  for (const auto& [kind, names] : {std::pair{"input", inputs}, {"output", outputs}}) {
    for (size_t i = 0; i < names.size(); ++i) {
      WriteFile(data / std::format("{}_{}.pb", kind, i),
                {BytesOf(SerializeTensor(values_.at(names[i])))});
    }
  }
}

}  // namespace tenon::cli
