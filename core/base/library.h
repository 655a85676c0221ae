#ifndef TENON_CORE_BASE_LIBRARY_H_
#define TENON_CORE_BASE_LIBRARY_H_

#include <memory>

#include "core/base/file.h"

namespace tenon::core {

// The file that holds the core.
Path CoreLibraryPath();

// A shared library, loaded for as long as any copy of this object lives.
class Library {
 public:
  // Throws an sdk::Error that names the path and the cause.
  explicit Library(const Path& path);

  // Null if the library does not export it.
  template <class Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(Symbol(name));
  }

  void NeverUnload() const;

 private:
  using AnyFunction = void();
  struct Handle;

  AnyFunction* Symbol(const char* name) const;

  std::shared_ptr<Handle> handle_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_LIBRARY_H_
