// A provider for a SIMULATED int8 accelerator: the template for an NPU's. It really computes, on a
// thread of the host, and says nothing about any real device's speed.

#include <charconv>
#include <cstring>

#include "compiler.h"
#include "device.h"
#include "program_cache.h"
#include "units.h"

namespace simulated {
namespace {

namespace sdk = tenon::sdk;

constexpr const char* kVersion = "1";

// A program that is loaded on the device, if there is one.
class Loaded final : public sdk::Executable {
 public:
  Loaded(std::shared_ptr<Device> device, const std::string& program, const sdk::Graph& graph)
      : device_(std::move(device)) {
    for (const sdk::ValueId id : graph.outputs) outputs_.push_back(graph.values[id].type);
    if (!device_) return;
    Header header{};
    std::memcpy(&header, program.data(), sizeof(header));
    // Runs never overlap, so one arena serves all.
    arena_ = device_->Allocate(TENON_DEVICE_OWN, header.arena_size);
    program_ = Upload(program.data(), program.size());
  }

  void Execute(const sdk::Context& /*context*/, const sdk::Run& run) override {
    if (!device_) {
      sdk::Fail(TENON_NOT_FOUND,
                "the session was compiled for a simulated.target that is not attached");
    }
    std::vector<const void*> buffers{program_.get(), arena_.get()};
    std::vector<std::shared_ptr<void>> temporary;
    for (size_t i = 0; i < run.input_count(); ++i) {
      const tenon_tensor& input = run.input(i);
      const size_t size = sdk::ByteCount(input.element_type, sdk::DimsOf(input));
      buffers.push_back(input.device == TENON_DEVICE_OWN
                            ? input.data
                            : temporary.emplace_back(Upload(input.data, size)).get());
    }
    std::vector<std::tuple<void*, const void*, size_t>> downloads;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      void* const output = run.AllocateOutput(i, outputs_[i].element_type, outputs_[i].shape);
      const size_t size = sdk::ByteCount(outputs_[i].element_type, outputs_[i].shape);
      const bool stays = run.OutputDevice(i) == TENON_DEVICE_OWN;
      buffers.push_back(
          stays ? output : temporary.emplace_back(device_->Allocate(TENON_DEVICE_OWN, size)).get());
      if (!stays) downloads.emplace_back(output, buffers.back(), size);
    }
    device_->Start(buffers)();
    for (const auto& [to, from, size] : downloads)
      device_->StartCopy(to, TENON_DEVICE_HOST, from, size)();
  }

 private:
  std::shared_ptr<void> Upload(const void* bytes, size_t size) const {
    std::shared_ptr<void> memory = device_->Allocate(TENON_DEVICE_OWN, size);
    device_->StartCopy(memory.get(), TENON_DEVICE_OWN, bytes, size)();
    return memory;
  }

  std::shared_ptr<Device> device_;
  std::shared_ptr<void> program_;
  std::shared_ptr<void> arena_;
  std::vector<sdk::Type> outputs_;
};

const Chip& TargetOf(std::string_view option) {
  if (option == "attached") {
    if (AttachedChip() == nullptr) {
      sdk::Fail(TENON_NOT_FOUND,
                "no device is attached; to compile without one, set simulated.target");
    }
    return *AttachedChip();
  }
  const auto* const chip = std::ranges::find(kChips, option, &Chip::name);
  sdk::Require(chip != kChips.end(), "simulated.target is '", option,
               "', expected attached, sim1 or sim2");
  return *chip;
}

std::chrono::milliseconds EffortOf(std::string_view option) {
  uint16_t count = 0;
  const auto [end, error] = std::from_chars(option.data(), option.data() + option.size(), count);
  sdk::Require(error == std::errc() && end == option.data() + option.size(),
               "simulated.effort is '", option, "', expected milliseconds");
  return std::chrono::milliseconds(count);
}

class Accelerator final : public sdk::Provider {
 public:
  explicit Accelerator(const sdk::Host& host)
      : Accelerator(host, TargetOf(host.Option("target"))) {}

  void BeginClaims(const sdk::Context& context, const sdk::Graph& graph,
                   const std::vector<bool>& is_offered) override {
    verdicts_ = JudgeNodes(context, graph, is_offered);
  }

  sdk::Verdict Claim(const sdk::Context& /*context*/, const sdk::Graph& graph,
                     const sdk::Node& node) override {
    return verdicts_[&node - graph.nodes.data()];
  }

  std::unique_ptr<sdk::Executable> Compile(const sdk::Context& context,
                                           sdk::HostGraph graph) override {
    const std::string key =
        sdk::StrCat(chip_.name, "-v", kVersion, "-", sdk::Hex(graph.Digest(context)));
    const std::string program = FindOrCompile(
        context, host_, key, [&] { return simulated::Compile(context, graph, chip_, effort_); });
    return std::make_unique<Loaded>(device_, program, graph);
  }

 private:
  Accelerator(const sdk::Host& host, const Chip& chip)
      : Accelerator(host, chip,
                    &chip == AttachedChip() ? std::make_shared<Device>(chip) : nullptr) {}

  // It leaves out TENON_CONCURRENT_RUNS, so the host runs one subgraph at a time.
  Accelerator(const sdk::Host& host, const Chip& chip, std::shared_ptr<Device> device)
      : Provider({.properties = TENON_DETERMINISTIC,
                  .devices = {sdk::StrCat("simulated accelerator ", chip.name,
                                          device ? "" : ", not attached")},
                  .memory = device.get(),
                  .max_static_shapes = 4}),
        host_(host),
        chip_(chip),
        effort_(EffortOf(host.Option("effort"))),
        device_(std::move(device)) {}

  sdk::Host host_;
  const Chip& chip_;
  std::chrono::milliseconds effort_;
  std::shared_ptr<Device> device_;
  std::vector<sdk::Verdict> verdicts_;
};

constexpr tenon_opset kOpsets[] = {sdk::Opset("", 21)};
constexpr tenon_option_spec kOptions[] = {
    sdk::OptionSpec("target", "attached",
                    "The chip to compile for: sim1 or sim2, which need not be attached"),
    sdk::OptionSpec("effort", "10", "Milliseconds that the compiler spends on each instruction"),
};
constexpr tenon_plugin kPlugin = sdk::DefinePlugin<Accelerator>(
    {.name = "simulated", .version = kVersion, .opsets = kOpsets, .options = kOptions});

}  // namespace
}  // namespace simulated

const tenon_plugin* tenon_get_plugin() { return &simulated::kPlugin; }
