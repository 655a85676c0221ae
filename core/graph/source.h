#ifndef TENON_CORE_GRAPH_SOURCE_H_
#define TENON_CORE_GRAPH_SOURCE_H_

#include <mutex>
#include <optional>
#include <string>

#include "core/base/file.h"

namespace tenon::core {

// Bytes that belong to the user: a model's file, a data file, or the application's memory. They are
// read while a session is being created, and never after.
class Source {
 public:
  // `description` is how errors name it, such as "the model 'a.onnx'".
  Source(const Path& path, std::string description);
  Source(std::string_view memory, std::string description);

  const std::string& description() const { return description_; }
  uint64_t size() const { return identity_.size; }

  // As it was when it was opened.
  const FileIdentity& identity() const { return identity_; }

  // -1 for memory.
  int descriptor() const { return file_ ? file_->descriptor() : -1; }

  // A file is mapped on first use, and the pages leave the process with the last copy of the
  // result.
  Bytes Read(uint64_t offset, uint64_t size);

  // Call this before hashing. If it returns true, every later change alters the identity.
  bool Settle() const;

  // Throws if the file has changed since it was opened, so that bytes read from it may be mixed.
  void RequireUnchanged() const;

  void Close();

 private:
  std::string description_;
  std::optional<File> file_;
  FileIdentity identity_;
  std::mutex mutex_;
  Bytes bytes_;
  bool is_closed_ = false;
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_SOURCE_H_
