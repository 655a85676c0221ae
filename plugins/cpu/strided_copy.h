#ifndef TENON_PLUGINS_CPU_STRIDED_COPY_H_
#define TENON_PLUGINS_CPU_STRIDED_COPY_H_

#include "plugins/cpu/tile_walk.h"

namespace tenon::cpu {

// Copies between two layouts of one shape: a transposition, a slice, a broadcast or a fill.
class StridedCopy {
 public:
  StridedCopy(const sdk::Layout& from, const sdk::Layout& to, size_t element_size)
      : walk_({to, from}), element_size_(element_size) {}

  // Both pointers are at the first element.
  void Run(const void* from, void* to, const sdk::ThreadPool& pool) const;

 private:
  TileWalk<2> walk_;
  size_t element_size_;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_STRIDED_COPY_H_
