#include "tenon/sdk/weight_cache.h"

#include <cstring>
#include <new>
#include <vector>

namespace tenon::sdk {
namespace {

Blob PackPrivately(const Context& context, size_t byte_count, const WeightCache::Pack& pack) {
  constexpr std::align_val_t kAlignment{64};
  const std::shared_ptr<void> bytes(operator new(byte_count, kAlignment),
                                    [](void* data) { operator delete(data, kAlignment); });
  pack(context, std::memset(bytes.get(), 0, byte_count));
  return bytes;
}

}  // namespace

WeightCache::Made WeightCache::Owning(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {owner, *owner};
}

WeightCache::Made WeightCache::GetOrMake(const Context& context, std::string_view recipe,
                                         const std::function<Made(const Context&)>& make) const {
  if (store_ == nullptr) return make(context);
  using Make = std::function<Made(const Context&)>;
  const auto build = [](void* closure, tenon_context* building,
                        tenon_blob_writer* writer) noexcept {
    return Guard(building, [&] {
      const Made made = (*static_cast<const Make*>(closure))(Context(building));
      void* data = nullptr;
      CheckHost(writer->allocate(writer, made.bytes.size(), &data));
      made.bytes.copy(static_cast<char*>(data), made.bytes.size());
    });
  };
  const tenon_blob_key key{TENON_BLOB_KEY_SIZE, 0, nullptr, {recipe.data(), recipe.size()}};
  const tenon_blob* blob = nullptr;
  CheckHost(
      store_->get_or_build(store_, context.abi(), &key, build, const_cast<Make*>(&make), &blob));
  return {std::shared_ptr<const tenon_blob>(blob, blob->release),
          {static_cast<const char*>(blob->data), blob->byte_count}};
}

Blob WeightCache::GetOrPack(const Context& context, std::span<const Weight> sources,
                            std::string_view recipe, size_t byte_count, const Pack& pack) const {
  if (store_ == nullptr) return PackPrivately(context, byte_count, pack);

  std::vector<const tenon_weight*> handles;
  for (const Weight& source : sources) handles.push_back(source.abi());
  // With the size in the key, even a careless recipe cannot return too few bytes.
  const std::string sized_recipe = StrCat(recipe, "; ", byte_count, " bytes");
  const tenon_blob_key key{TENON_BLOB_KEY_SIZE,
                           handles.size(),
                           handles.data(),
                           {sized_recipe.data(), sized_recipe.size()}};

  struct Job {
    size_t byte_count;
    const Pack& pack;
  } job{byte_count, pack};
  const auto build = [](void* closure, tenon_context* building,
                        tenon_blob_writer* writer) noexcept {
    return Guard(building, [&] {
      const Job& self = *static_cast<Job*>(closure);
      void* packed = nullptr;
      CheckHost(writer->allocate(writer, self.byte_count, &packed));
      self.pack(Context(building), packed);
    });
  };
  const tenon_blob* blob = nullptr;
  CheckHost(store_->get_or_build(store_, context.abi(), &key, build, &job, &blob));
  return {blob->data, [blob](const void* /*data*/) { blob->release(blob); }};
}

}  // namespace tenon::sdk
