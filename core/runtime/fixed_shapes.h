// The input shapes that an application lists ahead, which are then the only ones allowed.
#ifndef TENON_CORE_RUNTIME_FIXED_SHAPES_H_
#define TENON_CORE_RUNTIME_FIXED_SHAPES_H_

#include <map>

#include "core/runtime/signature.h"

namespace tenon::core {

using ShapesByName = std::map<std::string, sdk::Shape>;

class FixedShapes {
 public:
  // An input may be left out if the model fixes its shape, or has a default.
  FixedShapes(const Signature& signature, const ShapesByName& shapes);

  // Without data. They point into this object.
  std::vector<tenon_tensor> Inputs() const;
  // `feeds` are as Signature::Match gives them.
  bool Admits(std::span<const Feed* const> feeds) const;
  std::string Text() const;

 private:
  const Signature* signature_;
  std::vector<sdk::Shape> shapes_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_FIXED_SHAPES_H_
