#include "plugins/onednn/primitive.h"

#include <oneapi/dnnl/dnnl_threadpool.hpp>

namespace tenon::onednn {
namespace {

// The host's pool as oneDNN's, for one execution.
class PoolAdapter final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  explicit PoolAdapter(const sdk::ThreadPool& pool) : pool_(pool) {}

  int get_num_threads() const override { return static_cast<int>(pool_.thread_count()); }
  bool get_in_parallel() const override { return is_in_loop_; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    const bool is_nested = is_in_loop_;
    if (!is_nested) is_in_loop_ = true;
    (is_nested ? sdk::ThreadPool() : pool_).For(count, [&](int64_t index, int64_t /*thread*/) {
      task(static_cast<int>(index), count);
    });
    if (!is_nested) is_in_loop_ = false;
  }

 private:
  const sdk::ThreadPool& pool_;
  bool is_in_loop_ = false;
};

dnnl::memory::data_type DataTypeOf(sdk::ElementType type) {
  using enum dnnl::memory::data_type;
  if (type == TENON_INT8 || type == TENON_UINT8) return type == TENON_INT8 ? s8 : u8;
  if (type == TENON_INT32) return s32;
  return type == TENON_BFLOAT16 ? bf16 : f32;
}

}  // namespace

Desc DescOf(sdk::ElementType type, const sdk::Layout& layout) {
  if (layout.rank() == 0) return {{1}, DataTypeOf(type), dnnl::memory::dims{1}};
  return {layout.shape, DataTypeOf(type), layout.strides};
}

Desc AnyDesc(sdk::ElementType type, const sdk::Shape& shape) {
  return {shape, DataTypeOf(type), dnnl::memory::format_tag::any};
}

dnnl::primitive_attr Attributes(const dnnl::post_ops& post_ops) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Its default comes from the environment, which must not lower a session's precision.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_deterministic(true);
  attributes.set_post_ops(post_ops);
  return attributes;
}

bool IsFast(const dnnl::primitive_desc_base& descriptor) {
  return descriptor &&
         std::string_view(descriptor.impl_info_str()).find("ref") == std::string_view::npos;
}

void DescribeForThreads(int64_t count) {
  dnnl_threadpool_interop_set_max_concurrency(static_cast<int>(count));
}

Primitive::Primitive(const dnnl::primitive_desc_base& descriptor, std::vector<int> arguments,
                     const std::map<int, Desc>& parameters)
    : engine_(descriptor.get_engine()),
      primitive_(descriptor.get()),
      arguments_(std::move(arguments)) {
  arguments_.push_back(DNNL_ARG_SCRATCHPAD);
  for (const int argument : arguments_) {
    descs_.push_back(parameters.contains(argument)
                         ? parameters.at(argument)
                         : descriptor.query_md(dnnl::query::exec_arg_md, argument));
  }
}

void Primitive::Run(std::span<void* const> pointers, const sdk::ThreadPool& pool) const {
  constexpr size_t kMaxArguments = 10;
  std::array<dnnl::memory, kMaxArguments> memories;
  std::array<dnnl_exec_arg_t, kMaxArguments> arguments;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    memories[i] = dnnl::memory(descs_[i], engine_, pointers[i]);
    arguments[i] = {arguments_[i], memories[i].get()};
  }
  DescribeForThreads(pool.thread_count());
  PoolAdapter adapter(pool);
  const dnnl::stream stream = dnnl::threadpool_interop::make_stream(engine_, &adapter);
  dnnl::error::wrap_c_api(
      dnnl_primitive_execute(primitive_.get(), stream.get(), static_cast<int>(arguments_.size()),
                             arguments.data()),
      "oneDNN could not run a primitive");
}

}  // namespace tenon::onednn
