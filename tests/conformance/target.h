#ifndef TENON_TESTS_CONFORMANCE_TARGET_H_
#define TENON_TESTS_CONFORMANCE_TARGET_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tenon/abi/plugin.h"

namespace tenon::conform {

// The plugin under test, and what it says of itself.
struct Target {
  bool Has(uint64_t property) const { return (properties & property) != 0; }

  std::filesystem::path path;
  std::map<std::string, std::string> options;  // By PLUGIN.NAME.
  tenon_precision precision = TENON_PRECISION_MODEL;

  std::string name;
  std::string version;
  std::vector<std::string> devices;
  uint64_t properties = 0;
  tenon_precision arithmetic = TENON_PRECISION_MODEL;
  bool may_unload = false;
  int64_t newest_opset = 0;  // Of the default domain.
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_TARGET_H_
