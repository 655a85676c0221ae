#ifndef TENON_PLUGINS_CPU_MACHINE_H_
#define TENON_PLUGINS_CPU_MACHINE_H_

#include "plugins/cpu/simd/simd.h"
#include "tenon/sdk/weight_cache.h"

namespace tenon::cpu {

// What a session's kernels run on.
struct Machine {
  Simd simd;
  sdk::ThreadPool pool;
  sdk::WeightCache cache;
  bool optimizes;
};

}  // namespace tenon::cpu

#endif  // TENON_PLUGINS_CPU_MACHINE_H_
