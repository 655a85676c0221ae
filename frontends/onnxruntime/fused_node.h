#ifndef TENON_FRONTENDS_ONNXRUNTIME_FUSED_NODE_H_
#define TENON_FRONTENDS_ONNXRUNTIME_FUSED_NODE_H_

#include "frontends/onnxruntime/status.h"

namespace tenon::bridge {

// A group of ONNX Runtime's nodes, which runs as one session of Tenon's.
class FusedNode : public OrtNodeComputeInfo {
 public:
  FusedNode(Ort::ConstGraph graph, Ort::ConstNode node, const SessionOptions& options);

  const Session& session() const { return session_; }

 private:
  void Run(Ort::KernelContext context) const;

  Session session_;
  std::vector<std::pair<size_t, std::string>> inputs_;  // With their places among the node's.
  std::vector<std::string> outputs_;
};

}  // namespace tenon::bridge

#endif  // TENON_FRONTENDS_ONNXRUNTIME_FUSED_NODE_H_
