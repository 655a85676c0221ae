#include "core/base/library.h"

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

#include "tenon/sdk/error.h"

namespace tenon::core {

struct Library::Handle {
  boost::dll::shared_library library;
};

Path CoreLibraryPath() {
  // Resolved once, since the loader may have a path relative to a working directory that changes.
  static const Path kPath = std::filesystem::canonical(boost::dll::this_line_location());
  return kPath;
}

Library::Library(const Path& path) : handle_(std::make_shared<Handle>()) {
  try {
    handle_->library.load(std::filesystem::absolute(path), boost::dll::load_mode::rtld_now);
  } catch (const std::system_error& error) {
    // Boost wraps the loader's own words, which are the useful part, in its own.
    std::string_view cause = error.what();
    constexpr std::string_view kLead = "error message: ";
    if (const size_t lead = cause.find(kLead); lead != std::string_view::npos) {
      cause = cause.substr(0, cause.rfind(')')).substr(lead + kLead.size());
    }
    sdk::Fail(TENON_NOT_FOUND, "cannot load '", path.string(), "': ", cause);
  }
}

Library::AnyFunction* Library::Symbol(const char* name) const {
  return handle_->library.has(name) ? &handle_->library.get<AnyFunction>(name) : nullptr;
}

void Library::NeverUnload() const {
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_NOW | RTLD_NODELETE);
  const boost::dll::shared_library pinned(handle_->library.location(), mode);
}

}  // namespace tenon::core
