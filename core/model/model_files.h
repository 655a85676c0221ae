#ifndef TENON_CORE_MODEL_MODEL_FILES_H_
#define TENON_CORE_MODEL_MODEL_FILES_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/source.h"
#include "tenon/abi/tensor.h"

namespace tenon::core {

// Where a model comes from. Memory that it points to is borrowed until the session exists.
struct ModelLocation {
  Path path;
  std::optional<std::string_view> bytes;  // Instead of the path.
  Path base_dir;                          // For external data; by default the path's folder.
  std::map<std::string, tenon_tensor> initializers;

  // Whether any weight comes from the application's memory.
  bool IsInMemory() const { return bytes || !initializers.empty(); }
};

// The sources of one model. They close with this object, whoever still holds a handle on them.
class ModelFiles {
 public:
  explicit ModelFiles(const ModelLocation& location);
  ModelFiles(const ModelFiles&) = delete;
  ModelFiles& operator=(const ModelFiles&) = delete;
  ~ModelFiles();

  const ModelLocation& location() const { return location_; }
  const Path& base_dir() const { return base_dir_; }
  const std::shared_ptr<Source>& main() const { return files_.at(""); }

  // By location; the model's own is "".
  const std::map<std::string, std::shared_ptr<Source>>& files() const { return files_; }

  // Throws if `location` leads out of the model's folder.
  const std::shared_ptr<Source>& OpenExternal(const std::string& location);

  std::shared_ptr<Source> AddMemory(std::string_view bytes, std::string description);

  // Settles the open files, and from now on each file as it is opened.
  void Settle();

  // Whether the files' identities stand for the bytes that have been read since Settle.
  bool IsSettled() const { return is_settled_; }

  void RequireUnchanged() const;

 private:
  const ModelLocation& location_;
  Path base_dir_;
  bool is_settled_ = false;
  std::map<std::string, std::shared_ptr<Source>> files_;
  std::vector<std::shared_ptr<Source>> memories_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_MODEL_FILES_H_
