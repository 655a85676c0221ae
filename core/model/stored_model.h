// A simplified model as the store keeps it: the graph, each weight's digest and place, and the
// identities of the files. While those hold, a start needs no parsing, folding or hashing.

#ifndef TENON_CORE_MODEL_STORED_MODEL_H_
#define TENON_CORE_MODEL_STORED_MODEL_H_

#include <optional>
#include <string>

#include "core/base/context.h"
#include "core/graph/model.h"
#include "core/model/model_files.h"

namespace tenon::core {

// Hashes all weights. Every file must have been settled before it was first read.
std::string EncodeModel(Context& context, const Model& model, const ModelFiles& files);

// Nothing if any file has changed since. Small weights point into `bytes`.
std::optional<Model> DecodeModel(const Bytes& bytes, ModelFiles& files);

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_STORED_MODEL_H_
