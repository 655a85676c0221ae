#ifndef TENON_CORE_PROVIDERS_PROVIDER_SET_H_
#define TENON_CORE_PROVIDERS_PROVIDER_SET_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/providers/provider.h"

namespace tenon::core {

struct ProviderChoice {
  std::vector<std::string> providers;  // Names or paths, in order of preference. None means cpu.
  bool fallback = true;                // Whether cpu comes last even if it is not listed.
  std::string plugin_path;             // More folders to search, as a list like PATH.
  std::map<std::string, std::string> options;  // By PROVIDER.NAME.
};

// The providers of one session.
class ProviderSet {
 public:
  ProviderSet(const ProviderChoice& choice, const HostServices& services, const Monitor& monitor);

  // Those that are offered nodes, in order.
  const std::vector<Provider*>& candidates() const { return candidates_; }

  // Always loaded, because it evaluates constants.
  Provider& cpu() const { return *cpu_; }

  // Whether cpu is a candidate without the user having listed it.
  bool falls_back() const { return falls_back_; }

 private:
  std::vector<std::unique_ptr<Provider>> providers_;
  std::vector<Provider*> candidates_;
  Provider* cpu_ = nullptr;
  bool falls_back_ = false;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_PROVIDER_SET_H_
