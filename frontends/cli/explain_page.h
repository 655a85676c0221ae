#ifndef TENON_FRONTENDS_CLI_EXPLAIN_PAGE_H_
#define TENON_FRONTENDS_CLI_EXPLAIN_PAGE_H_

#include <string>

#include "frontends/cli/printing.h"

namespace tenon::cli {

// A page that shows a session's partitions, with no script and no other file. `nodes` are as
// Session::Explain gives them, with "ms" and "partition_ms" where they were timed.
std::string ExplainPage(const std::string& title, const std::string& subtitle, const Json& nodes);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_EXPLAIN_PAGE_H_
