#include "plugins/onednn/machine.h"

#include <oneapi/dnnl/dnnl_debug.h>

#include "plugins/onednn/primitive.h"

namespace tenon::onednn {
namespace {

// An instruction set's number has the bits of those that it includes.
bool Has(dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }

bool MultipliesBfloat16(const dnnl::engine& engine) {
  // There oneDNN emulates it, which is slower than float32.
  if (Has(dnnl_cpu_isa_avx512_core) && !Has(dnnl_cpu_isa_avx512_core_bf16)) return false;
  const Desc matrix = DescOf(TENON_BFLOAT16, sdk::Layout::Dense({32, 32}));
  return static_cast<bool>(
      dnnl::matmul::primitive_desc(engine, matrix, matrix, matrix, {}, /*allow_empty=*/true));
}

std::string Description() {
  const dnnl_version_t& version = *dnnl_version();
  const std::string_view isa = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  return sdk::StrCat("oneDNN ", version.major, ".", version.minor, ".", version.patch, " on ",
                     isa.substr(isa.find("isa_") + 4));
}

}  // namespace

Machine::Machine(const sdk::Host& host)
    : pool(host.thread_pool()),
      cache(host),
      optimizes(host.optimize()),
      has_bfloat16(MultipliesBfloat16(engine)),
      type(host.precision() == TENON_PRECISION_BFLOAT16 && has_bfloat16 ? TENON_BFLOAT16
                                                                        : TENON_FLOAT32),
      has_wide_vectors(Has(dnnl_cpu_isa_avx512_core)),
      has_byte_products(Has(dnnl_cpu_isa_avx512_core_vnni) || Has(dnnl_cpu_isa_avx2_vnni)),
      description(Description()) {
  // Plans hold their own primitives, so this cache need only span the repeats within one model.
  dnnl::set_primitive_cache_capacity(256);
}

}  // namespace tenon::onednn
