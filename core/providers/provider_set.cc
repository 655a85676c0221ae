#include "core/providers/provider_set.h"

#include <algorithm>

#include "core/providers/search.h"

namespace tenon::core {

ProviderSet::ProviderSet(const ProviderChoice& choice, const HostServices& services,
                         const Monitor& monitor) {
  constexpr std::string_view kCpu = "cpu";
  std::map<std::string, std::string> unused_options = choice.options;
  std::vector<std::string> names;
  const auto load = [&](const std::string& name_or_path) {
    Plugin plugin(FindPlugin(name_or_path, choice.plugin_path));
    sdk::Require(std::ranges::count(names, plugin.name) == 0, "the provider '", plugin.name,
                 "' is listed twice");
    names.push_back(plugin.name);
    std::map<std::string, std::string> options;
    const std::string prefix = plugin.name + '.';
    for (const auto& [name, value] : choice.options) {
      if (!name.starts_with(prefix)) continue;
      options[name.substr(prefix.size())] = value;
      unused_options.erase(name);
    }
    providers_.push_back(
        std::make_unique<Provider>(std::move(plugin), services, std::move(options), monitor));
    if (names.back() == kCpu) cpu_ = providers_.back().get();
    return providers_.back().get();
  };

  for (const std::string& provider : choice.providers) candidates_.push_back(load(provider));
  if (cpu_ == nullptr) {
    Provider* cpu = cpu_ = load(std::string(kCpu));
    falls_back_ = choice.fallback && !candidates_.empty();
    if (falls_back_ || candidates_.empty()) candidates_.push_back(cpu);
  }
  for (const auto& [name, value] : unused_options) {
    sdk::Fail(
        TENON_INVALID_ARGUMENT, "the option '", name,
        "' belongs to no provider in use; expected PROVIDER.NAME for one of: ", sdk::Join(names));
  }
}

}  // namespace tenon::core
