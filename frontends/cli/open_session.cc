

#include "frontends/cli/commands.h"
#include "frontends/cli/progress_bar.h"

namespace tenon::cli {

SessionOptions OptionsOf(const Flags& flags) {
  SessionOptions options = flags.session;
  options.precision = ParsePrecision(flags.precision);
  for (const std::string& option : flags.options) {
    const auto [name, value] = SplitAssignment(option, "--option PROVIDER.NAME=VALUE");
    options.options[name] = value;
  }
  for (const std::string& set : flags.inputs.shape_sets) options.shapes.push_back(ParseShapes(set));
  return options;
}

Session OpenSession(const Flags& flags) {
  const ProgressBar progress;
  SessionOptions options = OptionsOf(flags);
  if (options.monitor == nullptr) options.monitor = progress.monitor();
  return Session(flags.model, options);
}

}  // namespace tenon::cli
