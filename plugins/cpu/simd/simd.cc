#include "plugins/cpu/simd/simd.h"

#include <algorithm>
#include <cctype>

#include "hwy/targets.h"

namespace tenon::cpu {
namespace {

std::string NameOf(int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  std::string name = hwy::TargetName(target);
  std::transform(name.begin(), name.end(), name.begin(), [](char c) { return std::tolower(c); });
  return name;
}

}  // namespace

std::vector<std::string> Simd::Available() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) names.push_back(NameOf(target));
  return names;
}

Simd Simd::Named(std::string_view name) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (name != "best" && name != NameOf(target)) continue;
    // Highway's own choice is global, and sessions may differ.
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    const size_t index = chosen.GetIndex();
    return {NameOf(target),          GemmFunctionsFor(index),   ElementwiseFunctionsFor(index),
            RowFunctionsFor(index),  WindowFunctionsFor(index), WinogradFunctionsFor(index),
            MathFunctionsFor(index), IntegerFunctionsOn(target)};
  }
  sdk::Fail(TENON_INVALID_ARGUMENT, "cpu.isa is '", name,
            "', but this processor runs only: ", sdk::Join(Available()));
}

}  // namespace tenon::cpu
