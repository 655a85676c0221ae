#ifndef TENON_SAMPLES_ACCELERATOR_PROGRAM_CACHE_H_
#define TENON_SAMPLES_ACCELERATOR_PROGRAM_CACHE_H_

#include <functional>
#include <string>

#include "tenon/sdk/context.h"
#include "tenon/sdk/host.h"

namespace simulated {

// A cache of the plugin's own, as a vendor's compiler may bring: one file for each program, in the
// folder that the host names or in a sealed one. `key` must be fit for a file's name.
std::string FindOrCompile(const tenon::sdk::Context& context, const tenon::sdk::Host& host,
                          const std::string& key, const std::function<std::string()>& compile);

}  // namespace simulated

#endif  // TENON_SAMPLES_ACCELERATOR_PROGRAM_CACHE_H_
