#ifndef TENON_CORE_PROVIDERS_BLOB_STORE_H_
#define TENON_CORE_PROVIDERS_BLOB_STORE_H_

#include <mutex>
#include <string>

#include "core/providers/plugin.h"
#include "core/store/store.h"
#include "tenon/abi/ext/blob_store.h"

namespace tenon::core {

// The blob store extension: one plugin's area of a session's store.
class BlobStore : public tenon_blob_store {
 public:
  BlobStore(Store& store, const Plugin& plugin);

 private:
  static const BlobStore& From(const tenon_blob_store* abi) {
    return *static_cast<const BlobStore*>(abi);
  }

  Bytes GetOrBuild(Context& context, const tenon_blob_key& key, tenon_blob_builder build,
                   void* closure) const;

  Store& store_;
  const Plugin& plugin_;
  std::vector<Path> sealed_folders_;
  mutable std::mutex mutex_;
  mutable Path folder_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_PROVIDERS_BLOB_STORE_H_
