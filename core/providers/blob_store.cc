#include "core/providers/blob_store.h"

#include "core/graph/encoding.h"
#include "core/graph/weight.h"

namespace tenon::core {
namespace {

struct Blob : tenon_blob {
  explicit Blob(Bytes source)
      : tenon_blob{TENON_BLOB_SIZE, source.data(), source.size(),
                   [](const tenon_blob* self) noexcept { delete static_cast<const Blob*>(self); }},
        bytes(std::move(source)) {}

  Bytes bytes;
};

struct Writer : tenon_blob_writer {
  explicit Writer(Context& building)
      : tenon_blob_writer{TENON_BLOB_WRITER_SIZE}, context(building) {
    allocate = [](tenon_blob_writer* abi, size_t byte_count, void** data) noexcept {
      Writer& self = *static_cast<Writer*>(abi);
      return sdk::Guard(&self.context, [&] {
        sdk::Require(!self.bytes.owner, "a blob's builder allocated twice");
        // Whatever the builder skips must not be other memory's leftovers, on their way to a disk.
        const std::shared_ptr<void> memory = AllocateZeroed(byte_count);
        *data = memory.get();
        self.bytes = OwnedBytes(memory, byte_count);
      });
    };
  }

  Context& context;
  Bytes bytes;
};

}  // namespace

BlobStore::BlobStore(Store& store, const Plugin& plugin)
    : tenon_blob_store{TENON_BLOB_STORE_SIZE}, store_(store), plugin_(plugin) {
  get_or_build = [](const tenon_blob_store* self, tenon_context* context, const tenon_blob_key* key,
                    tenon_blob_builder build, void* closure, const tenon_blob** blob) noexcept {
    return sdk::Guard(context, [&] {
      *blob = new Blob(From(self).GetOrBuild(Context::From(context), *key, build, closure));
    });
  };
  for (const Path& sealed : store.disk().sealed_folders())
    sealed_folders_.push_back(std::filesystem::absolute(sealed) / kOwnFolders / plugin.name);
  sealed_folder = [](const tenon_blob_store* abi, size_t index) noexcept {
    const std::vector<Path>& folders = From(abi).sealed_folders_;
    return index < folders.size() ? folders[index].c_str() : nullptr;
  };
  own_folder = [](const tenon_blob_store* abi) noexcept -> const char* {
    const BlobStore& self = From(abi);
    const std::scoped_lock lock(self.mutex_);
    sdk::Catching(
        [&] {
          if (self.folder_.empty()) self.folder_ = self.store_.disk().OwnFolder(self.plugin_.name);
        },
        [](tenon_code code, const char* /*message*/) { return code; });
    return self.folder_.empty() ? nullptr : self.folder_.c_str();
  };
}

Bytes BlobStore::GetOrBuild(Context& context, const tenon_blob_key& key, tenon_blob_builder build,
                            void* closure) const {
  const WeightServices& services = context.services();
  const auto run_builder = [&] {
    Context building = context.Nested();
    Writer writer(building);
    building.Check(build(closure, &building, &writer), "a blob's builder");
    sdk::Require(writer.bytes.owner != nullptr, "a blob's builder did not allocate");
    return writer.bytes;
  };
  // If a file has changed meanwhile, its new bytes would be stored under the old digest.
  const Store::Build job{run_builder, services.require_unchanged};
  if (!services.caches) return store_.BuildUnshared(job);

  Encoder text;
  text.Put(plugin_.version);
  text.Put(std::string_view(key.recipe.data, key.recipe.length));
  for (size_t i = 0; i < key.weight_count; ++i) {
    // An absent optional weight, such as a bias, is part of the key too.
    text.Put(key.weights[i] != nullptr ? Weight::From(key.weights[i]).Digest(context)
                                       : tenon_digest{});
  }
  return store_.GetOrBuild({plugin_.name, text.bytes()}, sdk::Context(&context), job);
}

}  // namespace tenon::core
