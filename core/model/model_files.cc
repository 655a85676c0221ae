#include "core/model/model_files.h"

#include <algorithm>

#include "tenon/sdk/error.h"

namespace tenon::core {
namespace {

namespace fs = std::filesystem;

bool IsWithin(const Path& path, const Path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

ModelFiles::ModelFiles(const ModelLocation& location) : location_(location) {
  files_[""] = location.bytes ? std::make_shared<Source>(*location.bytes, "the model in memory")
                              : std::make_shared<Source>(
                                    location.path, sdk::StrCat("'", location.path.string(), "'"));
  if (!location.base_dir.empty()) {
    base_dir_ = fs::absolute(location.base_dir);
  } else if (!location.bytes) {
    base_dir_ = fs::absolute(location.path).parent_path();
  }
}

ModelFiles::~ModelFiles() {
  for (const auto& [location, source] : files_) source->Close();
  for (const std::shared_ptr<Source>& source : memories_) source->Close();
}

const std::shared_ptr<Source>& ModelFiles::OpenExternal(const std::string& location) {
  if (location.empty() || location.find('\0') != std::string::npos) {
    sdk::Fail(TENON_INVALID_MODEL, "its data file has no valid name");
  }
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  sdk::Require(!base_dir_.empty(), "its data is in the file '", location,
               "', so a model given as bytes needs base_dir");

  // Symbolic links count where they lead. The Hugging Face cache links a model and its data into
  // one folder of blobs, so the folder that the model itself really lies in is allowed too.
  std::error_code error;
  const Path path = base_dir_ / location;
  const Path real = fs::weakly_canonical(path, error);
  const bool is_plain = Path(location).is_relative() &&
                        !Path(location).lexically_normal().string().starts_with("../");
  const bool is_allowed =
      is_plain && (IsWithin(real, fs::canonical(base_dir_, error)) ||
                   (!location_.bytes &&
                    real.parent_path() == fs::canonical(location_.path, error).parent_path()));
  if (!is_allowed) {
    sdk::Fail(TENON_INVALID_MODEL, "its data file '", location,
              "' lies outside the model's folder");
  }
  auto source = std::make_shared<Source>(real, sdk::StrCat("the data file '", path.string(), "'"));
  is_settled_ = is_settled_ && source->Settle();
  return files_[location] = std::move(source);
}

void ModelFiles::Settle() {
  is_settled_ = std::ranges::all_of(files_, [](const auto& file) { return file.second->Settle(); });
}

std::shared_ptr<Source> ModelFiles::AddMemory(std::string_view bytes, std::string description) {
  return memories_.emplace_back(std::make_shared<Source>(bytes, std::move(description)));
}

void ModelFiles::RequireUnchanged() const {
  for (const auto& [location, source] : files_) source->RequireUnchanged();
}

}  // namespace tenon::core
