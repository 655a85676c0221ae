#include <format>
#include <iostream>

#include "frontends/cli/commands.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {

int ProvidersCommand(const Flags& flags) {
  const Json plugins = Json::parse(ListProviders());
  if (flags.json) {
    PrintJson(plugins);
    return 0;
  }
  for (const Json& plugin : plugins) {
    std::cout << Printable(plugin["name"].get<std::string>()) << '\n';
    std::vector<std::vector<std::string>> rows{{"  path", plugin["path"]}};
    if (!plugin["version"].is_null()) rows.push_back({"  version", plugin["version"]});
    for (const Json& device : plugin["devices"]) rows.push_back({"  device", device});
    for (const Json& option : plugin["options"]) {
      rows.push_back({"  option", std::format("{}={}  {}", option["name"].get<std::string>(),
                                              option["default"].get<std::string>(),
                                              option["description"].get<std::string>())});
    }
    if (!plugin["error"].is_null()) rows.push_back({"  error", plugin["error"]});
    PrintTable(rows);
  }
  return 0;
}

}  // namespace tenon::cli
