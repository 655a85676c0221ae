// Open files, their identities and their mappings. Failures throw std::system_error.

#ifndef TENON_CORE_BASE_FILE_H_
#define TENON_CORE_BASE_FILE_H_

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/bytes.h"

namespace tenon::core {

using Path = std::filesystem::path;

// Changes whenever the file does, where File::HasReliableTimes holds.
struct FileIdentity {
  bool operator==(const FileIdentity&) const = default;

  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;
};

// How long until a new change is sure to get a later time than `timestamp_ns`; 0 or less once it
// is.
std::chrono::nanoseconds TimeUntilDistinct(int64_t timestamp_ns);

class File {
 public:
  // `flags` and `mode` are those of open(2).
  File(const Path& path, int flags, mode_t mode = 0);
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  // For reading. Nothing if it cannot be opened.
  static std::optional<File> TryOpen(const Path& path);

  int descriptor() const { return descriptor_; }
  FileIdentity Identity() const;
  bool IsRegular() const;
  bool IsDeleted() const;
  bool BelongsToThisUser() const;

  // Whether every write, one through a shared mapping included, moves the file's times once the
  // file has been synced. That holds on local disk filesystems, and not on tmpfs or NFS.
  bool HasReliableTimes() const;

  // Pages come in as they are first read, which the threads of a run then do in parallel.
  Bytes Map(size_t size) const;

  void Write(std::string_view bytes) const;

 private:
  explicit File(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

// Throws if a system call returned -1.
void CheckSystem(int64_t result, const char* action);

}  // namespace tenon::core

#endif  // TENON_CORE_BASE_FILE_H_
