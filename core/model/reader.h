// The interface of libtenon-onnx.so, which holds all use of onnx and protobuf. It is private to one
// build, and loaded only when a model has to be parsed, so a warm start never pays for it.

#ifndef TENON_CORE_MODEL_READER_H_
#define TENON_CORE_MODEL_READER_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/model.h"

namespace tenon::core {

struct TensorHeader {
  std::string name;
  sdk::ElementType type;
  sdk::Shape shape;
};

// What the reader asks of the core.
class ReaderHost {
 public:
  virtual ~ReaderHost() = default;

  // The application's replacement for an initializer, or none.
  virtual sdk::Weight Supplied(const TensorHeader& tensor) = 0;
  virtual sdk::Weight Inline(const TensorHeader& tensor, uint64_t offset) = 0;
  virtual sdk::Weight External(const TensorHeader& tensor, const std::string& location,
                               uint64_t offset) = 0;
  virtual sdk::Weight Copied(const TensorHeader& tensor, std::string_view bytes) = 0;

  virtual std::string BytesOf(const sdk::Weight& weight) = 0;
  virtual void Warn(const std::string& message) = 0;
};

struct ReadRequest {
  std::string_view bytes;
  std::string description;          // Such as "the model 'a.onnx'".
  std::vector<OperatorId> inlined;  // Operators to replace by their function bodies.
};

// The nodes that compute `outputs` from the model's inputs, or from the values in `inputs`.
struct PartRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // The model's file name, to which the part's weights are to refer. If empty, it holds them.
  std::string model_location;
};

// Where a written model has a weight: external data, or if there is no location, these bytes.
struct WeightPlace {
  std::string location;
  uint64_t offset = 0;
  std::string bytes;
};
// `value` is kNoValue for an attribute.
using PlaceWeight = std::function<WeightPlace(const sdk::Weight& weight, sdk::ValueId value)>;

// All of its functions throw sdk::Error.
struct Reader {
  // Parses and checks a model, and infers its types.
  Model (*read_model)(const ReadRequest& request, ReaderHost& host);

  // Parses a lone TensorProto.
  sdk::Weight (*read_tensor)(std::string_view bytes, ReaderHost& host);
  std::string (*write_tensor)(const TensorHeader& header, std::string_view bytes);
  // Serialises a part of a model as a model of its own.
  std::string (*write_part)(const ReadRequest& request, const PartRequest& part, ReaderHost& host);
  std::string (*write_graph)(const sdk::Graph& graph, std::string_view header,
                             const PlaceWeight& place);
};

inline constexpr const char* kReaderLibrary = "libtenon-onnx.so";
inline constexpr const char* kReaderSymbol = "tenon_get_reader";
using GetReader = const Reader*();

}  // namespace tenon::core

#endif  // TENON_CORE_MODEL_READER_H_
