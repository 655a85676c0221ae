#include "core/store/inventory.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>
#include <set>

#include "core/base/log.h"
#include "core/store/journal.h"
#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

// Other processes add and remove files all the while, so errors only end a listing early.
std::vector<fs::directory_entry> Children(const Path& folder) {
  std::vector<fs::directory_entry> children;
  std::error_code error;
  for (fs::directory_iterator it(folder, error); !error && it != fs::directory_iterator();
       it.increment(error)) {
    if (!it->is_symlink(error)) children.push_back(*it);
  }
  return children;
}

}  // namespace

Path DefaultStoreFolder() {
  if (Path named = EnvironmentVariable("TENON_CACHE_DIR"); !named.empty()) return named;
  if (const Path xdg = EnvironmentVariable("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "tenon";
  if (const Path home = EnvironmentVariable("HOME"); home.is_absolute())
    return home / ".cache/tenon";
  return {};
}

uint64_t ParseByteSize(const std::string& text, std::string_view what) {
  double number = -1;
  std::string unit(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.ends_with('B')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.ends_with('I');
  if (is_binary) unit.pop_back();
  const size_t power = unit.empty()       ? 0
                       : unit.size() == 1 ? std::string_view("KMGT").find(unit[0]) + 1
                                          : 0;
  const double bytes = number * std::pow(is_binary ? 1024 : 1000, power);
  sdk::Require(bytes >= 0 && bytes < 1e19 && (unit.empty() || power != 0), what, " is '", text,
               "', expected a size such as 500MB or 20GB");
  return static_cast<uint64_t>(bytes);
}

Inventory::Inventory(Path root) : root_(std::move(root)) {
  const std::map<std::string, size_t> recency = Journal(root_).Recency();
  struct Ranked {
    size_t last_use;
    fs::file_time_type written;
    Item item;
  };
  std::vector<Ranked> ranked;
  for (const fs::directory_entry& format : Children(root_)) {
    if (!format.path().filename().string().starts_with(kFormatPrefix)) continue;
    for (const fs::directory_entry& area : Children(format)) {
      for (const fs::directory_entry& file : Children(area)) {
        const Path suffix = file.path().extension();
        std::error_code error;
        const uint64_t size = file.file_size(error);
        if (error || (suffix != kEntrySuffix && suffix != kPartialSuffix)) continue;
        const auto used = recency.find(file.path().filename());
        ranked.push_back(
            {used != recency.end() ? used->second : 0, file.last_write_time(error), {file, size}});
        total_size_ += size;
      }
    }
  }

  // The journal does not know another format's entries, nor those being written right now. Each
  // ranks with the least recently used of the known entries that were written after it.
  std::ranges::sort(ranked, {}, &Ranked::written);
  size_t earliest_later = SIZE_MAX;
  for (Ranked& entry : std::views::reverse(ranked)) {
    if (entry.last_use == 0) entry.last_use = earliest_later;
    earliest_later = std::min(earliest_later, entry.last_use);
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::last_use);
  for (Ranked& entry : ranked) items_.push_back(std::move(entry.item));
}

uint64_t Inventory::DefaultLimit() const {
  const std::string named = EnvironmentVariable("TENON_CACHE_LIMIT");
  if (!named.empty()) return ParseByteSize(named, "TENON_CACHE_LIMIT");
  constexpr uint64_t kLimit = 10'000'000'000;
  std::error_code error;
  const fs::space_info space = fs::space(root_, error);
  return error ? kLimit : std::min(kLimit, (space.available + total_size_) / 2);
}

void Inventory::RemoveIf(const std::function<bool(const Item&)>& condition) {
  std::vector<Item> kept;
  std::set<std::string> removed;
  for (Item& item : items_) {
    std::error_code error;
    if (condition(item) && (fs::remove(item.path, error) || !error)) {
      total_size_ -= item.size;
      removed.insert(item.path.filename());
    } else {
      kept.push_back(std::move(item));
    }
  }
  items_ = std::move(kept);
  if (removed.empty()) return;
  Journal(root_).Compact([&](const std::string& name) { return !removed.contains(name); });
}

void Inventory::EvictTo(uint64_t size, const std::function<bool(const Path&)>& is_needed) {
  if (total_size_ <= size) return;
  RemoveIf(
      [&](const Item& item) { return total_size_ > size && !(is_needed && is_needed(item.path)); });
}

std::vector<Inventory::Item> Inventory::RemoveDamaged() {
  std::vector<Item> damaged;
  RemoveIf([&](const Item& item) {
    const Path area = item.path.parent_path();
    if (item.path.extension() != kEntrySuffix || area.parent_path().filename() != kFormatFolder)
      return false;
    const std::optional<File> file = File::TryOpen(item.path);
    if (!file) return false;
    const std::optional<Entry> entry = Entry::Parse(file->Map(file->Identity().size));
    const bool is_sound =
        entry && entry->MatchesChecksum() &&
        EntryKey{area.filename(), std::string(entry->key)}.PathIn(root_) == item.path;
    if (!is_sound) damaged.push_back(item);
    return !is_sound;
  });
  return damaged;
}

void Inventory::Clear() {
  RemoveIf([](const Item&) { return true; });
  if (fs::exists(root_ / kFormatFolder)) fs::remove_all(root_ / kOwnFolders);
}

}  // namespace tenon::core
