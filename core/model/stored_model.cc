#include "core/model/stored_model.h"

#include <unordered_map>

#include "core/graph/encoding.h"
#include "core/graph/weight.h"

namespace tenon::core {
namespace {

enum class Place : uint8_t { kHere, kFile, kFold };

void PutModel(Encoder& out, const Model& model) {
  out.Put(model.graph);
  out.Put(model.defaults);
  out.Put(model.outputs);
  out.Put(model.header);
  out.Put(model.bodies);
  out.Put(model.functions.size());
  for (const auto& [domain, op_type] : model.functions) {
    out.Put(domain);
    out.Put(op_type);
  }
}

Model NextModel(Decoder& in) {
  Model model{in.Next<sdk::Graph>()};
  in.Get(model.defaults);
  in.Get(model.outputs);
  in.Get(model.header);
  in.Get(model.bodies);
  model.functions.resize(in.NextCount());
  for (auto& [domain, op_type] : model.functions) {
    in.Get(domain);
    in.Get(op_type);
  }
  return model;
}

// Numbers the weights that it is shown, each fold after its operands.
class WeightTable {
 public:
  size_t IndexOf(const sdk::Weight& weight) {
    if (const auto known = indices_.find(weight.abi()); known != indices_.end())
      return known->second;
    if (const auto* fold = std::get_if<Fold>(&Weight::From(weight).origin())) {
      Encoder walker = MakeEncoder();
      walker.Put(fold->node);
      walker.Put(fold->operands);
    }
    weights_.push_back(weight);
    return indices_[weight.abi()] = weights_.size() - 1;
  }

  Encoder MakeEncoder() {
    return Encoder([this](Encoder& out, const sdk::Weight& weight) { out.Put(IndexOf(weight)); });
  }

  const std::vector<sdk::Weight>& weights() const { return weights_; }

 private:
  std::vector<sdk::Weight> weights_;
  std::unordered_map<const tenon_weight*, size_t> indices_;
};

void PutWeight(Encoder& out, Context& context, const sdk::Weight& handle,
               const std::unordered_map<const Source*, size_t>& file_indices) {
  const Weight& weight = Weight::From(handle);
  out.Put(handle.type());
  out.Put(handle.shape());
  out.Put(weight.Digest(context));
  const auto* place = std::get_if<InSource>(&weight.origin());
  if (const auto* fold = std::get_if<Fold>(&weight.origin())) {
    out.Put(Place::kFold);
    out.Put(fold->node);
    out.Put(fold->operands);
    out.Put(fold->output);
  } else if (place != nullptr && handle.byte_count() >= kSmallWeightSize) {
    out.Put(Place::kFile);
    out.Put(file_indices.at(place->source.get()));
    out.Put(place->offset);
  } else {
    out.Put(Place::kHere);
    out.PutAligned(weight.Read(context).view, kAlignment);
  }
}

sdk::Weight NextWeight(Decoder& in, const Bytes& bytes,
                       const std::vector<std::shared_ptr<Source>>& sources) {
  const auto type = in.Next<sdk::ElementType>();
  auto shape = in.Next<sdk::Shape>();
  const auto digest = in.Next<tenon_digest>();
  const auto place = in.Next<Place>();
  Weight::Origin origin;
  if (place == Place::kFold) {
    origin = Fold{in.Next<sdk::Node>(), in.Next<std::vector<sdk::Weight>>(), in.Next<size_t>()};
  } else if (place == Place::kFile) {
    origin = InSource{sources.at(in.Next<size_t>()), in.Next<uint64_t>()};
  } else {
    origin = Held{{bytes.owner, in.NextAligned(kAlignment)}, /*is_mapped=*/true};
  }
  return Weight::Make(type, std::move(shape), std::move(origin), digest);
}

}  // namespace

std::string EncodeModel(Context& context, const Model& model, const ModelFiles& files) {
  WeightTable table;
  Encoder walker = table.MakeEncoder();
  PutModel(walker, model);
  Weight::ComputeDigests(context, table.weights());

  Encoder out = table.MakeEncoder();
  std::unordered_map<const Source*, size_t> file_indices;
  out.Put(files.files().size());
  for (const auto& [location, source] : files.files()) {
    file_indices.emplace(source.get(), file_indices.size());
    out.Put(location);
    out.Put(source->identity());
  }
  out.Put(table.weights().size());
  for (const sdk::Weight& weight : table.weights()) PutWeight(out, context, weight, file_indices);
  PutModel(out, model);
  return out.bytes();
}

std::optional<Model> DecodeModel(const Bytes& bytes, ModelFiles& files) try {
  std::vector<sdk::Weight> weights;
  Decoder in(bytes.view, [&](Decoder& self) { return weights.at(self.Next<size_t>()); });
  std::vector<std::shared_ptr<Source>> sources(in.NextCount());
  for (std::shared_ptr<Source>& source : sources) {
    const auto location = in.Next<std::string>();
    source = location.empty() ? files.main() : files.OpenExternal(location);
    if (source->identity() != in.Next<FileIdentity>()) return std::nullopt;
  }
  for (size_t count = in.NextCount(); count > 0; --count)
    weights.push_back(NextWeight(in, bytes, sources));
  return NextModel(in);
} catch (const sdk::Error&) {
  // A data file is gone. Parsing the model will say which.
  return std::nullopt;
}

}  // namespace tenon::core
