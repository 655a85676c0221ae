#ifndef TENON_FRONTENDS_ONNXRUNTIME_STATUS_H_
#define TENON_FRONTENDS_ONNXRUNTIME_STATUS_H_

#include <onnxruntime_cxx_api.h>

#include "tenon/api/tenon.hpp"

namespace tenon::bridge {

// Runs the body of a call from ONNX Runtime, and returns an exception as its status.
template <class Body>
OrtStatus* Guard(const Body& body) noexcept try {
  body();
  return nullptr;
} catch (const Error& error) {
  return Ort::GetApi().CreateStatus(
      error.code() == TENON_INVALID_ARGUMENT ? ORT_INVALID_ARGUMENT : ORT_EP_FAIL, error.what());
} catch (const std::exception& error) {
  return Ort::GetApi().CreateStatus(ORT_EP_FAIL, error.what());
}

}  // namespace tenon::bridge

#endif  // TENON_FRONTENDS_ONNXRUNTIME_STATUS_H_
