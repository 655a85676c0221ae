#include "core/store/store.h"

#include "core/store/shared_bytes.h"

namespace tenon::core {
namespace {

std::string ReasonFor(Miss miss) {
  if (miss == Miss::kDamaged) return "damaged";
  return miss == Miss::kForeign ? "foreign" : "absent";
}

Bytes BuildInMemory(const Store::Build& build) {
  Bytes bytes = build.make();
  if (!bytes.owner || !bytes.IsAligned(kAlignment)) bytes = CopyBytes(bytes.view);
  build.confirm();
  return bytes;
}

}  // namespace

Bytes Store::GetOrBuild(const EntryKey& key, const sdk::Context& context, const Build& build) {
  std::variant<Bytes, Miss> found = disk_.Find(key, /*in_sealed_too=*/true);
  if (const Bytes* bytes = std::get_if<Bytes>(&found)) return CountMapped(*bytes, /*is_hit=*/true);
  const std::string reason = ReasonFor(std::get<Miss>(found));

  std::optional<Bytes> built;
  const auto build_once = [&] {
    if (!built) CountPacked(reason, built.emplace(build.make()).size());
    return *built;
  };
  if (const std::optional<File> lock = disk_.Lock(key, context)) {
    found = disk_.Find(key, /*in_sealed_too=*/false);
    if (const Bytes* bytes = std::get_if<Bytes>(&found))
      return CountMapped(*bytes, /*is_hit=*/true);
    if (const std::optional<Bytes> published =
            disk_.Publish(key, build_once().view, build.confirm)) {
      return CountMapped(*published, /*is_hit=*/false);
    }
  }
  Bytes bytes = ShareInMemory(key, {build_once, build.confirm});
  const std::scoped_lock lock(mutex_);
  if (built) {
    stats_.unstored_bytes += bytes.size();
  } else {
    ++stats_.hits;
  }
  return bytes;
}

Bytes Store::ShareInMemory(const EntryKey& key, const Build& build) {
  static SharedBytes memory;
  return memory.GetOrMake(key.area + '/' + key.text, [&] {
    Bytes bytes = BuildInMemory(build);
    CountPrivate(bytes.size());
    return bytes;
  });
}

Bytes Store::BuildUnshared(const Build& build) {
  Bytes bytes = BuildInMemory(build);
  CountPacked("cache off", bytes.size());
  CountPrivate(bytes.size());
  const std::scoped_lock lock(mutex_);
  stats_.unstored_bytes += bytes.size();
  return bytes;
}

std::optional<Bytes> Store::FindCurrent(const EntryKey& key,
                                        const std::function<bool(const Bytes&)>& is_current) {
  const std::variant<Bytes, Miss> found = disk_.Find(key, /*in_sealed_too=*/false);
  const Bytes* bytes = std::get_if<Bytes>(&found);
  if (bytes != nullptr && is_current(*bytes)) return CountMapped(*bytes, /*is_hit=*/true);
  CountMiss(bytes != nullptr ? "model changed" : ReasonFor(std::get<Miss>(found)));
  return std::nullopt;
}

std::optional<Bytes> Store::Replace(const EntryKey& key, const sdk::Context& context,
                                    std::string_view payload) {
  const std::optional<File> lock = disk_.Lock(key, context);
  const std::optional<Bytes> published = lock ? disk_.Publish(key, payload, [] {}) : std::nullopt;
  if (!published) return std::nullopt;
  return CountMapped(*published, /*is_hit=*/false);
}

void Store::CountMiss(const std::string& reason) { CountPacked(reason, 0); }

void Store::CountPacked(const std::string& reason, size_t size) {
  const std::scoped_lock lock(mutex_);
  ++stats_.misses[reason];
  stats_.packed_bytes += size;
}

void Store::CountPrivate(size_t size) {
  const std::scoped_lock lock(mutex_);
  stats_.private_bytes += size;
}

Bytes Store::CountMapped(Bytes bytes, bool is_hit) {
  const std::scoped_lock lock(mutex_);
  if (is_hit) ++stats_.hits;
  if (counted_.insert(bytes.data()).second) stats_.mapped_bytes += bytes.size();
  return bytes;
}

StoreStats Store::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace tenon::core
