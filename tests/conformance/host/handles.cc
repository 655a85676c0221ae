#include "tests/conformance/host/handles.h"

#include <algorithm>
#include <bit>

#include "core/base/bytes.h"
#include "tenon/sdk/context.h"
#include "tests/conformance/isolation.h"

namespace tenon::conform {
namespace {

constexpr const char* kReleased = "its last reference was released";

std::string Build(Call& parent, tenon_blob_builder build, void* closure) {
  struct Building {
    Call call;
    std::optional<Guarded> bytes;
  } building{{parent.rules(), parent.trouble(), "compile"}};
  const auto allocate = [](tenon_blob_writer* writer, size_t byte_count, void** data) {
    auto& [call, bytes] = Arena::OwnerOf<Building>(writer);
    call.ExpectOwnThread("a blob writer's allocate");
    Expect(!bytes, "a blob's builder allocates twice");
    if (const tenon_code code = call.MaybeFail()) return code;
    *data = bytes.emplace(call.rules(), byte_count, 64, "a blob's memory", "its builder returned")
                .data();
    return tenon_code{TENON_OK};
  };
  Call& call = building.call;
  call.Check(
      build(closure, call.context(),
            call.arena().Place(tenon_blob_writer{TENON_BLOB_WRITER_SIZE, allocate}, &building)));
  if (!building.bytes)
    Conclude(Status::kFailed, "a blob's builder succeeds, but does not allocate");
  return std::string(building.bytes->view());
}

}  // namespace

StrictWeight::StrictWeight(const Rules& rules, Tensor tensor, const tenon_digest& digest)
    : rules_(rules), tensor_(std::move(tensor)), digest_(digest) {
  Arena& arena = arena_.emplace(rules, "a weight's handle", kReleased);
  const tenon_weight abi{
      .size = TENON_WEIGHT_SIZE,
      .element_type = tensor_.type,
      .rank = tensor_.shape.size(),
      .dims = arena.Copy(tensor_.shape),
      .byte_count = tensor_.bytes.size(),
      .retain = [](const tenon_weight* self) { From(self).Count(1); },
      .release = [](const tenon_weight* self) { From(self).Count(-1); },
      .digest =
          [](const tenon_weight* self, tenon_context* context, tenon_digest* result) {
            Call::From(context).ExpectDuring("claim or compile", "a weight's digest");
            *result = From(self).digest_;
            return Call::From(context).MaybeFail();
          },
      .borrow = [](const tenon_weight* self, tenon_context* context, size_t alignment,
                   const void** bytes) -> tenon_code {
        Call& call = Call::From(context);
        call.ExpectDuring("claim or compile", "borrow");
        Expect(std::has_single_bit(alignment) && alignment <= 4096,
               "the plugin borrows with alignment ", alignment);
        if (const tenon_code code = call.MaybeFail()) return code;
        *bytes = call.Lend(From(self).tensor_.bytes, alignment, "a weight's borrowed bytes");
        return TENON_OK;
      },
      .pin = [](const tenon_weight* handle, tenon_context* context,
                const void** bytes) -> tenon_code {
        Call::From(context).ExpectDuring("compile", "pin");
        if (const tenon_code code = Call::From(context).MaybeFail()) return code;
        StrictWeight& self = From(handle);
        const std::scoped_lock lock(self.mutex_);
        if (!self.pinned_) {
          self.pinned_.emplace(self.rules_, self.tensor_.bytes, 64, "a weight's pinned bytes",
                               kReleased);
        }
        *bytes = self.pinned_->data();
        return TENON_OK;
      },
      .locate = [](const tenon_weight* /*self*/, int* /*descriptor*/,
                   uint64_t* /*offset*/) { return false; }};
  abi_ = arena.Place(abi, this);
}

void StrictWeight::LeaveGraph() {
  is_in_graph_ = false;
  Count(0);
}

void StrictWeight::Count(int change) {
  const std::scoped_lock lock(mutex_);
  plugin_references_ += change;
  Expect(!rules_.handles || plugin_references_ >= 0,
         "the plugin releases a weight that it has not retained");
  if (is_in_graph_ || plugin_references_ > 0) return;
  pinned_.reset();
  arena_.reset();
}

StrictStore::StrictStore(const Rules& rules, Arena& arena) : rules_(rules) {
  const tenon_blob_store abi{
      .size = TENON_BLOB_STORE_SIZE,
      .get_or_build =
          [](const tenon_blob_store* self, tenon_context* context, const tenon_blob_key* key,
             tenon_blob_builder build, void* closure, const tenon_blob** blob) {
            Call& call = Call::From(context);
            call.ExpectDuring("compile", "get_or_build");
            Expect(key->size >= TENON_BLOB_KEY_SIZE, "the size of a tenon_blob_key is not set");
            if (const tenon_code code = call.MaybeFail()) return code;
            return sdk::Guard(context, [&] {
              *blob = Arena::OwnerOf<StrictStore>(self).GetOrBuild(call, *key, build, closure);
            });
          },
      .own_folder = [](const tenon_blob_store* /*self*/) -> const char* { return nullptr; },
      .sealed_folder = [](const tenon_blob_store* /*self*/, size_t /*index*/) -> const char* {
        return nullptr;
      }};
  abi_ = arena.Place(abi, this);
}

const tenon_blob* StrictStore::GetOrBuild(Call& call, const tenon_blob_key& key,
                                          tenon_blob_builder build, void* closure) {
  std::string text =
      sdk::StrCat(key.weight_count, " ", std::string_view(key.recipe.data, key.recipe.length));
  for (const tenon_weight* weight : std::span(key.weights, key.weight_count)) {
    text += core::BytesOf(weight != nullptr ? StrictWeight::From(weight).digest() : tenon_digest{});
  }
  const std::scoped_lock lock(mutex_);
  if (!entries_.contains(text)) entries_.emplace(text, Build(call, build, closure));

  Loan& loan = loans_.emplace_back(rules_);
  const Guarded& bytes =
      loan.bytes.emplace(rules_, entries_.at(text), 64, "a blob's bytes", "it was released");
  const auto release = [](const tenon_blob* blob) {
    Loan& self = Arena::OwnerOf<Loan>(blob);
    Expect(!self.rules.handles || self.bytes, "the plugin releases a blob twice");
    self.bytes.reset();
    self.arena.reset();
  };
  return loan.arena.emplace(rules_, "a blob", "it was released")
      .Place(tenon_blob{TENON_BLOB_SIZE, bytes.data(), bytes.view().size(), release}, &loan);
}

size_t StrictStore::CountHeld() const {
  return std::ranges::count_if(loans_, [](const Loan& loan) { return loan.bytes.has_value(); });
}

}  // namespace tenon::conform
