#ifndef TENON_SDK_PLANNING_STRIDED_COPY_H_
#define TENON_SDK_PLANNING_STRIDED_COPY_H_

#include "tenon/sdk/planning/tile_walk.h"

namespace tenon::sdk {

// Copies between two layouts of one shape: a transposition, a slice, a broadcast or a fill.
class StridedCopy {
 public:
  StridedCopy(const Layout& from, const Layout& to, size_t element_size)
      : walk_({to, from}), element_size_(element_size) {}

  // Both pointers are at the first element.
  void Run(const void* from, void* to, const ThreadPool& pool) const;

 private:
  TileWalk<2> walk_;
  size_t element_size_;
};

}  // namespace tenon::sdk

#endif  // TENON_SDK_PLANNING_STRIDED_COPY_H_
