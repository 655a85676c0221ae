#include "core/graph/weight.h"

#include <algorithm>
#include <bit>

#include "core/graph/digest.h"
#include "core/graph/encoding.h"

namespace tenon::core {

sdk::Weight Weight::Make(sdk::ElementType type, sdk::Shape shape, Origin origin,
                         const std::optional<tenon_digest>& digest) {
  return sdk::Weight(new Weight(type, std::move(shape), std::move(origin), digest));
}

Weight::Weight(sdk::ElementType type, sdk::Shape shape, Origin origin,
               const std::optional<tenon_digest>& known_digest)
    : tenon_weight{TENON_WEIGHT_SIZE, type},
      shape_(std::move(shape)),
      origin_(std::move(origin)),
      digest_(known_digest) {
  rank = shape_.size();
  dims = shape_.data();
  byte_count =
      type == TENON_STRING ? std::get<Held>(origin_).bytes.size() : sdk::ByteCount(type, shape_);
  if (const auto* fold = std::get_if<Fold>(&origin_)) {
    for (const sdk::Weight& operand : fold->operands) {
      fold_depth_ = std::max(fold_depth_, From(operand).fold_depth_ + 1);
    }
  }

  retain = [](const tenon_weight* self) noexcept { ++From(self).references_; };
  release = [](const tenon_weight* self) noexcept {
    if (--From(self).references_ == 0) delete &From(self);
  };
  digest = [](const tenon_weight* self, tenon_context* context, tenon_digest* result) noexcept {
    return sdk::Guard(context, [&] { *result = From(self).Digest(Context::From(context)); });
  };
  borrow = [](const tenon_weight* self, tenon_context* context, size_t alignment,
              const void** result) noexcept {
    return sdk::Guard(context, [&] {
      sdk::Require(std::has_single_bit(alignment) && alignment <= 4096, "alignment ", alignment,
                   " is not a power of two up to 4096");
      Context& call = Context::From(context);
      const Bytes bytes = From(self).Read(call);
      *result = call.Hold(bytes.IsAligned(alignment) ? bytes : CopyBytes(bytes.view, alignment));
    });
  };
  pin = [](const tenon_weight* self, tenon_context* context, const void** result) noexcept {
    return sdk::Guard(context, [&] { *result = From(self).Pin(Context::From(context)); });
  };
  locate = [](const tenon_weight* self, int* descriptor, uint64_t* offset) noexcept {
    const auto* place = std::get_if<InSource>(&From(self).origin_);
    if (place == nullptr || place->source->descriptor() < 0) return false;
    *descriptor = place->source->descriptor();
    *offset = place->offset;
    return true;
  };
}

void Weight::ComputeDigests(Context& context, std::span<const sdk::Weight> weights) {
  // In batches, so that progress shows and source pages do not pile up.
  constexpr size_t kBatchSize = size_t{64} << 20;
  const sdk::Context call(&context);
  for (size_t next = 0; next < weights.size();) {
    call.ThrowIfCancelled();
    if (weights.size() > 1) call.Progress("hashing weights", next, weights.size());
    std::vector<const Weight*> batch;
    std::vector<Bytes> held;
    std::vector<std::string_view> contents;
    for (size_t size = 0; next < weights.size() && size < kBatchSize; ++next) {
      const Weight& weight = From(weights[next]);
      const std::scoped_lock lock(weight.mutex_);
      if (weight.digest_ || std::holds_alternative<Fold>(weight.origin_)) continue;
      batch.push_back(&weight);
      contents.push_back(held.emplace_back(weight.Read(context)).view);
      size += weight.byte_count;
    }
    const std::vector<tenon_digest> digests = ChunkedDigests(contents, context.services().pool);
    for (size_t i = 0; i < batch.size(); ++i) batch[i]->SetDigest("bytes", BytesOf(digests[i]));
  }
}

tenon_digest Weight::Digest(Context& context) const {
  const std::scoped_lock lock(mutex_);
  if (digest_) return *digest_;
  if (const auto* fold = std::get_if<Fold>(&origin_)) {
    Encoder recipe(
        [&](Encoder& out, const sdk::Weight& weight) { out.Put(From(weight).Digest(context)); });
    recipe.PutOperation(fold->node);
    recipe.Put(fold->operands);
    recipe.Put(fold->output);
    SetDigest("fold", recipe.bytes());
  } else {
    const sdk::Weight self(this);
    ComputeDigests(context, {&self, 1});
  }
  return digest_.value_or(tenon_digest{});
}

void Weight::SetDigest(std::string_view kind, std::string_view content) const {
  const std::scoped_lock lock(mutex_);
  digest_ = Sha256(sdk::StrCat(kind, " ", element_type, " ", shape_, " ", content));
}

Bytes Weight::Read(Context& context) const {
  {
    const std::scoped_lock lock(mutex_);
    if (pinned_) return *pinned_;
  }
  if (const auto* held = std::get_if<Held>(&origin_)) return held->bytes;
  if (const auto* place = std::get_if<InSource>(&origin_)) {
    return place->source->Read(place->offset, byte_count);
  }
  const Fold& fold = std::get<Fold>(origin_);
  return context.services().evaluate(context, fold.node, fold.operands).at(fold.output);
}

const void* Weight::Pin(Context& context) const {
  const std::scoped_lock lock(mutex_);
  if (pinned_) return pinned_->data();
  const WeightServices& services = context.services();
  const auto* held = std::get_if<Held>(&origin_);
  if (held != nullptr && held->is_mapped) return pinned_.emplace(held->bytes).data();

  Bytes bytes;
  const auto read = [&] {
    bytes = Read(context);
    // Without its owner, the store knows not to keep the user's own pages.
    return std::holds_alternative<InSource>(origin_) ? Bytes{nullptr, bytes.view} : bytes;
  };
  const Store::Build build{read, services.require_unchanged};
  if (!services.caches) return pinned_.emplace(services.store->BuildUnshared(build)).data();
  const EntryKey key{"core", sdk::StrCat("weight ", BytesOf(Digest(context)))};
  pinned_ = byte_count < kSmallWeightSize
                ? services.store->ShareInMemory(key, build)
                : services.store->GetOrBuild(key, sdk::Context(&context), build);
  return pinned_->data();
}

}  // namespace tenon::core
