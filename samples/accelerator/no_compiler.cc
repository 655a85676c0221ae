// In place of compiler.cc, for a build that only runs programs made elsewhere.

#include "compiler.h"

namespace simulated {

std::string Compile(const tenon::sdk::Context& /*context*/, const tenon::sdk::Graph& /*graph*/,
                    const Chip& chip, std::chrono::milliseconds /*effort*/) {
  tenon::sdk::Fail(
      TENON_UNSUPPORTED,
      "this build has no compiler, and no sealed folder has a sound program for these shapes on ",
      chip.name);
}

}  // namespace simulated
