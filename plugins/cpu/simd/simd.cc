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
    return {NameOf(target),
            GemmFunctionsFor(index),
            ElementwiseFunctionsFor(index),
            RowFunctionsFor(index),
            WindowFunctionsFor(index),
            WinogradFunctionsFor(index),
            MathFunctionsFor(index),
            QuantizedFunctionsFor(index),
            AttentionFunctionsFor(index),
            IntegerFunctionsOn(target)};
  }
  sdk::Fail(TENON_INVALID_ARGUMENT, "cpu.isa is '", name,
            "', but this processor runs only: ", sdk::Join(Available()));
}

bool Simd::CanStage() const {
  return name == "avx512" && (hwy::SupportedTargets() & HWY_AVX3_ZEN4) != 0;
}

void Simd::ChooseStaged(bool allows_bfloat16, std::string_view pairing) {
  sdk::Require(pairing == "auto" || pairing == "on" || pairing == "off", "cpu.pairing is '",
               pairing, "', expected auto, on or off");
  if (!CanStage()) return;
  // Zen 5 is the first to have adders of the full width beside its multipliers, and loads to feed
  // them.
  const bool gains = __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512vp2intersect");
  if (allows_bfloat16) {
    staged = Bfloat16Method();
  } else if (pairing == "on" || (pairing == "auto" && gains)) {
    staged = PairedMethod();
  }
}

}  // namespace tenon::cpu
