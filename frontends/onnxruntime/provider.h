#ifndef TENON_FRONTENDS_ONNXRUNTIME_PROVIDER_H_
#define TENON_FRONTENDS_ONNXRUNTIME_PROVIDER_H_

#include "frontends/onnxruntime/status.h"

namespace tenon::bridge {

inline constexpr const char* kName = "TenonExecutionProvider";

// Tenon within one session of ONNX Runtime.
class Provider : public OrtEp {
 public:
  Provider(const OrtSessionOptions* settings, const OrtLogger* logger);

 private:
  void Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* support) const;
  OrtNodeComputeInfo* CompileGroup(Ort::ConstGraph graph, Ort::ConstNode node) const;

  SessionOptions options_;
  Ort::Logger logger_;
};

}  // namespace tenon::bridge

#endif  // TENON_FRONTENDS_ONNXRUNTIME_PROVIDER_H_
