// Running an example, on the strict host or on Tenon itself. All of it is for isolated processes.
#ifndef TENON_TESTS_CONFORMANCE_RUNNING_H_
#define TENON_TESTS_CONFORMANCE_RUNNING_H_

#include "tenon/api/tenon.hpp"
#include "tests/conformance/cases/case.h"
#include "tests/conformance/host/strict_host.h"

namespace tenon::conform {

// The outputs of each of an example's runs.
using Results = std::vector<Tensors>;

// For passing them between processes.
std::string Encode(const Results& results);
Results Decode(std::string_view bytes);

Results RunAll(const StrictExecutable& executable, const Example& example);
Results RunStrictly(const Target& target, const Rules& rules, const Example& example,
                    bool optimizes);

Results RunAll(const Session& session, const Example& example);
// With the plugin alone.
SessionOptions OptionsFor(const Target& target, const Example& example);
std::span<const std::byte> BytesOf(const std::string& model);

void ExpectClose(const Target& target, const Results& results, const Example& example,
                 std::string_view what);
// Bit for bit, if the provider says that it is deterministic.
void ExpectSame(const Target& target, const Results& results, const Example& example,
                std::string_view what);

// The bodies of the cases that judge a plugin's numbers: alone on the strict host, and sharing a
// model with cpu on Tenon.
void CheckAlone(const Target& target, const Case& each);
void CheckMixed(const Target& target, const Case& each);

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_RUNNING_H_
