#include "tests/conformance/cases/generators.h"

#include <map>

namespace tenon::conform {
namespace {

std::map<std::string, Generator>& Registry() {
  static std::map<std::string, Generator> registry;
  return registry;
}

}  // namespace

GeneratorFamily::GeneratorFamily(std::initializer_list<Generator> generators) {
  for (const Generator& generator : generators) Registry().emplace(generator.op_type, generator);
}

std::vector<Case> OperatorCases(const Seeding& seeding) {
  std::vector<Case> cases;
  for (const auto& [op_type, generator] : Registry()) {
    for (int index = 0; index < seeding.rounds; ++index) {
      cases.push_back(GeneratedCase(
          "generated", op_type, index, seeding, generator.specials,
          [&op_type, &generator](Builder& builder) { generator.generate(builder, op_type); }));
    }
  }
  return cases;
}

std::vector<Case> TwinCases(const Seeding& seeding) {
  constexpr std::pair<const char*, const char*> kTwins[] = {{"MatMul", ""},
                                                            {"Gemm", "transB = 1"},
                                                            {"Gemm", ""},
                                                            {"Gemm", "alpha = 2.0"},
                                                            {"Conv", ""},
                                                            {"Conv", "strides = [2, 2]"},
                                                            {"Conv", "dilations = [2, 2]"},
                                                            {"Conv", "group = 2"},
                                                            {"ConvTranspose", ""},
                                                            {"Add", ""},
                                                            {"Sub", ""}};
  std::vector<Case> cases;
  for (const auto& [op_type, attributes] : kTwins) {
    const auto generate = [op_type, attributes](Builder& b) {
      const bool is_conv = std::string_view(op_type).starts_with("Conv");
      const int64_t channels = std::string_view(attributes).starts_with("group") ? 64 : 32;
      const std::string x = b.Input(is_conv ? sdk::Shape{1, channels, 17, 17} : sdk::Shape{32, 32});
      b.Add(
          op_type,
          {x, b.Weight(is_conv ? sdk::Shape{32, 32, 3, 3} : sdk::Shape{32, 32}, Values::kAny, 0.1)},
          attributes);
    };
    // One seed for all, which gives them equal weights.
    cases.push_back(GeneratedCase("twin", "", 1, seeding, kFinite, generate));
    cases.back().name = sdk::StrCat(op_type, "/", cases.size() - 1);
  }
  return cases;
}

}  // namespace tenon::conform
