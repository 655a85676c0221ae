#include <format>
#include <iostream>

#include "frontends/cli/commands.h"
#include "frontends/cli/printing.h"

namespace tenon::cli {
namespace {

void PrintContents(const Json& cache, tenon_cache_action action) {
  for (const Json& path : cache["damaged"])
    std::cout << "damaged: " << Printable(path.get<std::string>()) << '\n';
  if (action != TENON_CACHE_LIST) {
    std::cout << std::format("removed {} {}entries, {}\n", cache["removed_entries"].dump(),
                             action == TENON_CACHE_VERIFY ? "damaged " : "",
                             SizeText(cache["removed_bytes"]));
  }
  std::cout << std::format("{}: {} entries, {} of {}\n",
                           Printable(cache["folder"].get<std::string>()), cache["entries"].size(),
                           SizeText(cache["bytes"]), SizeText(cache["limit"]));
  std::map<std::string, std::pair<size_t, uint64_t>> areas;
  for (const Json& entry : cache["entries"]) {
    auto& [count, bytes] = areas[entry["area"]];
    ++count;
    bytes += entry["bytes"].get<uint64_t>();
  }
  std::vector<std::vector<std::string>> rows;
  rows.reserve(areas.size());
  for (const auto& [area, total] : areas) {
    rows.push_back({"  " + area, std::format("{} entries", total.first), SizeText(total.second)});
  }
  PrintTable(rows);
}

}  // namespace

int CacheCommand(const Flags& flags, tenon_cache_action action) {
  const Json cache = Json::parse(ManageCache(action, flags.session.cache_dir, flags.limit));
  flags.json ? PrintJson(cache) : PrintContents(cache, action);
  return cache["damaged"].empty() ? 0 : 1;
}

int WarmCommand(const Flags& flags) {
  Flags warming = flags;
  if (!flags.seal_dir.empty()) {
    warming.session.cache_dir = flags.seal_dir;
    warming.session.seal = true;
  }
  const Json stats = Json::parse(OpenSession(warming).Stats());
  if (flags.json) {
    PrintJson(stats);
  } else {
    std::cout << CacheText(stats) << '\n';
  }
  if (stats["unstored_bytes"] != 0) {
    throw Error(TENON_FAILED, "not all that was packed could be written to the cache");
  }
  return 0;
}

}  // namespace tenon::cli
