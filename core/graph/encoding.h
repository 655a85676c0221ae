// Graphs and their parts as bytes: for keys and digests, and for the graph that the store keeps.

#ifndef TENON_CORE_GRAPH_ENCODING_H_
#define TENON_CORE_GRAPH_ENCODING_H_

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "tenon/sdk/graph.h"

namespace tenon::core {

class Encoder {
 public:
  // What stands for a weight depends on the purpose: a digest, an index or an address.
  using PutWeight = std::function<void(Encoder&, const sdk::Weight&)>;

  explicit Encoder(PutWeight put_weight = {}) : put_weight_(std::move(put_weight)) {}

  const std::string& bytes() const { return bytes_; }

  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_convertible_v<T, std::string_view>)
  void Put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  template <class T>
  void Put(const std::vector<T>& values) {
    Put(values.size());
    for (const T& value : values) Put(value);
  }

  void Put(std::string_view text);
  void Put(const sdk::Weight& weight);
  void Put(const sdk::Type& type);
  void Put(const sdk::Attribute& attribute);
  void Put(const sdk::Value& value);
  void Put(const sdk::Node& node);
  void Put(const sdk::Graph& graph);

  // Bytes that start at a multiple of `alignment`.
  void PutAligned(std::string_view content, size_t alignment);

  // What a node computes and from which values: all of it but its name and its outputs' ids.
  void PutOperation(const sdk::Node& node);

 private:
  PutWeight put_weight_;
  std::string bytes_;
};

// Reads what an Encoder wrote. It throws rather than read past the end.
class Decoder {
 public:
  using GetWeight = std::function<sdk::Weight(Decoder&)>;

  Decoder(std::string_view bytes, GetWeight get_weight)
      : bytes_(bytes), get_weight_(std::move(get_weight)) {}

  template <class T>
  T Next() {
    T value{};
    Get(value);
    return value;
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void Get(T& value) {
    std::memcpy(&value, Take(sizeof(value)).data(), sizeof(value));
  }

  template <class T>
  void Get(std::vector<T>& values) {
    values.resize(NextCount());
    for (T& value : values) Get(value);
  }

  void Get(std::string& text);
  void Get(sdk::Weight& weight);
  void Get(sdk::Type& type);
  void Get(sdk::Attribute& attribute);
  void Get(sdk::Value& value);
  void Get(sdk::Node& node);
  void Get(sdk::Graph& graph);

  std::string_view NextAligned(size_t alignment);

  // The length of a list, whose items take at least a byte each.
  size_t NextCount();

 private:
  std::string_view Take(size_t size);

  std::string_view bytes_;
  size_t position_ = 0;
  GetWeight get_weight_;
};

}  // namespace tenon::core

#endif  // TENON_CORE_GRAPH_ENCODING_H_
