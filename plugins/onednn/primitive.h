// Describing memory to oneDNN, and running its primitives on the host's threads.
#ifndef TENON_PLUGINS_ONEDNN_PRIMITIVE_H_
#define TENON_PLUGINS_ONEDNN_PRIMITIVE_H_

#include <map>
#include <oneapi/dnnl/dnnl.hpp>
#include <span>
#include <vector>

#include "tenon/sdk/layout.h"
#include "tenon/sdk/thread_pool.h"

namespace tenon::onednn {

using Desc = dnnl::memory::desc;

// For float32, bfloat16, bytes or int32. The layout's offset is left to the pointer.
Desc DescOf(sdk::ElementType type, const sdk::Layout& layout);
// In whatever layout a primitive prefers.
Desc AnyDesc(sdk::ElementType type, const sdk::Shape& shape);

// Attributes for a primitive that is given its scratchpad with each run, so that runs may overlap.
dnnl::primitive_attr Attributes(const dnnl::post_ops& post_ops = {});

// Whether it exists, and is not one of oneDNN's reference loops, which are hundreds of times
// slower.
bool IsFast(const dnnl::primitive_desc_base& descriptor);

// Primitives that this thread describes from now on are laid out for this many threads.
void DescribeForThreads(int64_t count);

// Immutable, so any number of threads may run it.
class Primitive {
 public:
  // `arguments` are oneDNN's ids, such as DNNL_ARG_SRC. `parameters` describes the scales and zero
  // points among them, which the descriptor does not.
  Primitive(const dnnl::primitive_desc_base& descriptor, std::vector<int> arguments,
            const std::map<int, Desc>& parameters = {});

  size_t scratchpad_size() const { return descs_.back().get_size(); }
  // One pointer per argument, and then the scratchpad.
  void Run(std::span<void* const> pointers, const sdk::ThreadPool& pool) const;

 private:
  dnnl::engine engine_;
  dnnl::primitive primitive_;
  std::vector<int> arguments_;
  std::vector<Desc> descs_;
};

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_PRIMITIVE_H_
