#ifndef TENON_PLUGINS_ONEDNN_OPS_WINDOW_H_
#define TENON_PLUGINS_ONEDNN_OPS_WINDOW_H_

#include "tenon/sdk/ops/window.h"

namespace tenon::onednn {

// A window as oneDNN takes it.
struct Window {
  explicit Window(const std::vector<sdk::WindowAxis>& axes) {
    for (const sdk::WindowAxis& axis : axes) {
      kernel.push_back(axis.kernel);
      strides.push_back(axis.stride);
      gaps.push_back(axis.dilation - 1);
      before.push_back(axis.pad_begin);
      // Rounding the output's size up may take more padding than the node has.
      const int64_t reach = axis.Start(axis.output - 1) + (axis.kernel - 1) * axis.dilation + 1;
      after.push_back(std::max(reach - axis.input, axis.pad_end));
    }
  }

  sdk::Shape kernel;
  sdk::Shape strides;
  sdk::Shape gaps;
  sdk::Shape before;
  sdk::Shape after;
};

}  // namespace tenon::onednn

#endif  // TENON_PLUGINS_ONEDNN_OPS_WINDOW_H_
