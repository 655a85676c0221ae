#ifndef TENON_FRONTENDS_ONNXRUNTIME_TRANSLATION_H_
#define TENON_FRONTENDS_ONNXRUNTIME_TRANSLATION_H_

#include <onnxruntime_cxx_api.h>

#include <memory_resource>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "tenon/abi/graph.h"

namespace tenon::bridge {

// ONNX Runtime's graph as the ABI has one, with the same nodes in the same order. It borrows the
// constants. A node that holds graphs, or touches anything but tensors of numbers, becomes an
// operator that no provider knows.
class Translation {
 public:
  explicit Translation(Ort::ConstGraph graph);

  const tenon_graph* get() const { return &abi_; }

 private:
  void AddNode(Ort::ConstNode node);
  std::vector<tenon_value_id> ValuesOf(const std::vector<Ort::ConstValueInfo>& infos,
                                       bool are_produced);
  const tenon_type* TypeOf(Ort::ConstValueInfo info);
  const tenon_weight* WeightOf(const OrtValue* value);
  // Its kind is 0 if the ABI has none for it.
  tenon_attribute AttributeOf(Ort::ConstOpAttr attribute);

  template <class T>
  const T* Keep(const std::vector<T>& items);
  const char* Keep(const std::string& text);

  std::pmr::monotonic_buffer_resource memory_;
  std::vector<Ort::Value> attribute_tensors_;
  std::unordered_map<std::string, tenon_value_id> ids_;
  std::vector<tenon_value> values_;
  std::vector<tenon_node> nodes_;
  std::vector<tenon_value_id> inputs_;
  tenon_graph abi_{};
};

}  // namespace tenon::bridge

#endif  // TENON_FRONTENDS_ONNXRUNTIME_TRANSLATION_H_
