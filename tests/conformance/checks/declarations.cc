// What a plugin shows before it runs anything.

#include <algorithm>
#include <boost/dll/library_info.hpp>

#include "tests/conformance/checks/check.h"

namespace tenon::conform {
namespace {

void Exports(const Trial& trial) {
  std::vector<std::string> symbols = boost::dll::library_info(trial.target.path).symbols();
  std::erase(symbols, "tenon_get_plugin");
  const size_t count = symbols.size();
  symbols.resize(std::min<size_t>(count, 3));
  Expect(count == 0, "besides tenon_get_plugin it exports ", count, " symbols, such as ",
         sdk::Join(symbols),
         ", which can clash with the application's; link it with the flags of `tenon config "
         "--plugin`");
}

// It may be larger than this host knows, as a plugin built on newer headers makes it.
void ExpectSize(const char* name, size_t size, size_t known) {
  constexpr size_t kImplausible = 4096;
  Expect(size >= known && size < kImplausible, "the size of its ", name, " is ", size,
         ", expected ", known, ", the end of its last field");
}

void StructSizes(const Trial& trial) {
  const StrictHost host(trial.target, {});
  const tenon_plugin& plugin = *host.plugin().abi;
  ExpectSize("tenon_plugin", plugin.size, TENON_PLUGIN_SIZE);
  Expect(!host.plugin().version.empty(), "it has no version, which keys its cache");
  for (size_t i = 0; i < plugin.opsets.count; ++i) {
    const tenon_opset& opset = *TENON_AT(tenon_opset, plugin.opsets, i);
    ExpectSize("tenon_opset", opset.size, TENON_OPSET_SIZE);
    Expect(plugin.opsets.stride >= opset.size && opset.domain != nullptr,
           "its opsets have too small a stride, or no domain");
  }
  for (size_t i = 0; i < plugin.options.count; ++i) {
    const tenon_option_spec& spec = *TENON_AT(tenon_option_spec, plugin.options, i);
    ExpectSize("tenon_option_spec", spec.size, TENON_OPTION_SPEC_SIZE);
    Expect(plugin.options.stride >= spec.size && spec.name != nullptr,
           "its options have too small a stride, or no name");
  }
  ExpectSize("tenon_provider", host.provider().size, TENON_PROVIDER_SIZE);
  Expect(host.provider().arithmetic >= TENON_PRECISION_MODEL &&
             host.provider().arithmetic <= TENON_PRECISION_BFLOAT16,
         "it declares an unknown arithmetic");
  trial.ForEach(
      [&](const Subject& subject) {
        const CaseGraph graph(subject.example.model, subject.example.base_dir);
        StrictHost own_host(trial.target, {});
        ExpectSize("tenon_executable",
                   StrictExecutable(own_host, graph).For(subject.example.inputs[0]).size,
                   TENON_EXECUTABLE_SIZE);
      },
      kFewSubjects);
}

void Claims(const Trial& trial) {
  StrictHost host(trial.target, {});
  trial.ForEach([&](const Subject& subject) {
    const CaseGraph source(subject.example.model, subject.example.base_dir);
    sdk::Graph graph = source.whole();
    for (int repeat = 0; repeat < 2; ++repeat) {
      Expect(std::ranges::all_of(host.Claim(source, graph), &Answer::is_accepted),
             "it declines a node that it has accepted before");
    }
    // Any answer will do, as long as there is one.
    for (sdk::Value& value : graph.values) {
      if (!value.constant) value.type = {};
    }
    host.Claim(source, graph);

    graph = source.whole();
    graph.nodes[0].op_type = "NoSuchOperator";
    const Answer answer = host.Claim(source, graph)[0];
    Expect(!answer.is_accepted, "it accepts the operator NoSuchOperator");
    Expect(answer.is_explained, "it declines a node without a reason");
  });
}

const CheckFamily kFamily{
    {"abi", "exports", Exports}, {"abi", "struct_sizes", StructSizes}, {"abi", "claims", Claims}};

}  // namespace
}  // namespace tenon::conform
