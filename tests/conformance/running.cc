#include "tests/conformance/running.h"

#include "core/graph/encoding.h"
#include "frontends/cli/files.h"
#include "frontends/cli/printing.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {
namespace {

Example WithReference(const Case& each) {
  Example example = each.make();
  if (!example.expected.empty()) return example;
  try {
    example.expected =
        RunAll(Session(BytesOf(example.model), {.threads = 1, .optimize = false, .cache = false}),
               example);
  } catch (const Error& error) {
    Conclude(Status::kUntested, sdk::StrCat("cpu gives no reference: ", error.what()));
  }
  return example;
}

std::string RunText(std::string_view what, size_t run, const Example& example) {
  std::vector<std::string> inputs;
  for (const Tensor& input : example.inputs[run])
    inputs.push_back(sdk::StrCat(sdk::TypeName(input.type), input.shape));
  return sdk::StrCat(what, ", in run ", run, " on ", sdk::Join(inputs));
}

}  // namespace

std::string Encode(const Results& results) {
  core::Encoder out;
  out.Put(results.size());
  for (const Tensors& run : results) {
    out.Put(run.size());
    for (const Tensor& tensor : run) {
      out.Put(tensor.type);
      out.Put(tensor.shape);
      out.Put(tensor.bytes);
    }
  }
  return out.bytes();
}

Results Decode(std::string_view bytes) {
  core::Decoder in(bytes, {});
  Results results(in.NextCount());
  for (Tensors& run : results) {
    run.resize(in.NextCount());
    for (Tensor& tensor : run)
      tensor = {in.Next<sdk::ElementType>(), in.Next<sdk::Shape>(), in.Next<std::string>()};
  }
  return results;
}

Results RunAll(const StrictExecutable& executable, const Example& example) {
  Results results;
  for (const Tensors& inputs : example.inputs) results.push_back(executable.Run(inputs));
  return results;
}

Results RunStrictly(const Target& target, const Rules& rules, const Example& example,
                    bool optimizes) {
  const CaseGraph graph(example.model, example.base_dir);
  StrictHost host(target, rules, optimizes);
  return RunAll(StrictExecutable(host, graph), example);
}

Results RunAll(const Session& session, const Example& example) {
  Results results;
  for (const Tensors& tensors : example.inputs) {
    std::vector<core::Bytes> aligned;
    std::vector<Input> inputs;
    for (const tenon_value_info& input : session.inputs()) {
      if (input.has_default) continue;
      const Tensor& tensor = tensors.at(inputs.size());
      inputs.emplace_back(input.name, tensor.type, tensor.shape,
                          aligned.emplace_back(core::CopyBytes(tensor.bytes)).data());
    }
    Tensors& outputs = results.emplace_back();
    for (const Output& output : session.Run(inputs)) {
      outputs.push_back({output.type(),
                         {output.shape().begin(), output.shape().end()},
                         std::string(cli::BytesOf(output))});
    }
  }
  return results;
}

SessionOptions OptionsFor(const Target& target, const Example& example) {
  return {.providers = {target.path},
          .fallback = false,
          .threads = 3,
          .precision = target.precision,
          .base_dir = example.base_dir,
          .options = target.options};
}

std::span<const std::byte> BytesOf(const std::string& model) {
  return std::as_bytes(std::span(model));
}

void ExpectClose(const Target& target, const Results& results, const Example& example,
                 std::string_view what) {
  Comparison comparison = example.comparison;
  comparison.arithmetic = target.arithmetic;
  for (size_t run = 0; run < results.size(); ++run) {
    ExpectClose(results[run], example.expected.at(run), comparison, RunText(what, run, example));
  }
}

void ExpectSame(const Target& target, const Results& results, const Example& example,
                std::string_view what) {
  if (!target.Has(TENON_DETERMINISTIC)) return ExpectClose(target, results, example, what);
  for (size_t run = 0; run < results.size(); ++run)
    ExpectIdentical(results[run], example.expected.at(run), RunText(what, run, example));
}

// The strict host has no kernel, so whatever results there are come from the plugin.
void CheckAlone(const Target& target, const Case& each) {
  const Example example = WithReference(each);
  ExpectClose(target, RunStrictly(target, Rules::All(), example, each.optimizes), example,
              "wrong result");
}

void CheckMixed(const Target& target, const Case& each) {
  const Example example = WithReference(each);
  SessionOptions options = OptionsFor(target, example);
  if (target.name != "cpu") options.providers.emplace_back("cpu");
  const Session session(BytesOf(example.model), options);
  bool takes_part = false;
  for (const cli::Json& node : cli::Json::parse(session.Explain()))
    takes_part |= node["provider"] == target.name;
  if (!takes_part) Conclude(Status::kDeclined, "it takes no node");
  ExpectClose(target, RunAll(session, example), example, "wrong result");
}

}  // namespace tenon::conform
