#ifndef TENON_FRONTENDS_CLI_DIFFERENCE_H_
#define TENON_FRONTENDS_CLI_DIFFERENCE_H_

#include <optional>
#include <string>

#include "tenon/api/tenon.hpp"

namespace tenon::cli {

// How a result differs from the reference's, or nothing if it matches. Floats match within 1e-4 of
// the largest, or with a cosine of 0.999 where either the type or the precision has 16 bits. All
// else must be equal.
std::optional<std::string> Difference(const Output& result, const Output& reference,
                                      tenon_precision precision);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_DIFFERENCE_H_
