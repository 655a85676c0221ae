// The operators of ai.onnx.ml that make or take maps.

#include <format>
#include <map>

#include "core/runtime/flow/core_step.h"
#include "core/runtime/flow/pieces.h"
#include "tenon/sdk/ops/binary.h"
#include "tenon/sdk/strings.h"

namespace tenon::core {
namespace {

Tensor RowOf(const Allocators& allocators, const std::vector<std::string>& texts) {
  std::vector<tenon_string> strings(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) strings[i] = {texts[i].data(), texts[i].size()};
  return DetachedCopy(allocators, {TENON_STRING, {std::ssize(texts)}, strings.data()});
}

// From whichever of two attributes the node has.
Tensor KeysOf(const CoreCall& call, const char* strings_name, const char* ints_name) {
  if (const auto* texts = call.node.Find<std::string>(strings_name))
    return RowOf(call.allocators, *texts);
  const std::vector<int64_t> numbers = call.node.Ints(ints_name);
  return DetachedCopy(call.allocators, {TENON_INT64, {std::ssize(numbers)}, numbers.data()});
}

std::string_view ElementOf(const Tensor& row, int64_t index) {
  if (row.type == TENON_STRING)
    return sdk::ViewOf(static_cast<const tenon_string*>(row.data)[index]);
  return row.View().substr(index * sdk::ElementSize(row.type), sdk::ElementSize(row.type));
}

Tensor ZipMap(const CoreCall& call) {
  const auto keys = ItemOf(KeysOf(call, "classlabels_strings", "classlabels_int64s"));
  Tensor rows = call[0].Shared();
  if (rows.shape.size() == 1) rows.shape.insert(rows.shape.begin(), 1);
  sdk::Require(rows.shape.size() == 2 && rows.shape[1] == keys->shape[0], "the input ",
               call[0].shape, " does not fit ", keys->shape[0], " labels");
  Items maps(rows.shape[0]);
  for (int64_t row = 0; row < rows.shape[0]; ++row) {
    maps[row] = ItemOf(Tensor::Container(
        TENON_KIND_MAP, {keys, ItemOf(Cut(call.allocators, rows, 0, row, 1, /*is_kept=*/false))}));
  }
  return Tensor::Container(TENON_KIND_SEQUENCE, std::move(maps));
}

// One row with the value of each wanted key, or else zero or the empty string.
Tensor LookUp(const Allocators& allocators, const Tensor& keys, const Tensor& values,
              const Tensor& wanted) {
  std::map<std::string_view, int64_t> places;
  for (int64_t i = 0; i < keys.shape[0]; ++i) places[ElementOf(keys, i)] = i;
  const size_t size = sdk::ElementSize(values.type);
  std::string row(wanted.shape[0] * size, '\0');
  for (int64_t i = 0; i < wanted.shape[0]; ++i) {
    const auto found = places.find(ElementOf(wanted, i));
    if (found != places.end()) values.View().copy(&row[i * size], size, found->second * size);
  }
  return DetachedCopy(allocators, {values.type, {1, wanted.shape[0]}, row.data()});
}

// Its values are floats or strings, and come in the order of the keys.
Tensor CastMap(const CoreCall& call, const Tensor& keys, const Tensor& values) {
  sdk::Require(values.type == TENON_FLOAT32 || values.type == TENON_STRING, "the values are ",
               sdk::TypeName(values.type));
  std::map<int64_t, std::string> texts;
  const std::vector<int64_t> numbers = IntsOf(keys);
  const bool is_sparse = call.node.String("map_form", "DENSE") == "SPARSE";
  const int64_t width = is_sparse ? call.node.Int("max_map", 1) : std::ssize(numbers);
  sdk::Require(width >= 0 && width <= (1 << 24), "max_map is ", width);
  for (int64_t i = 0; i < keys.shape[0]; ++i) {
    if (is_sparse && (numbers[i] < 0 || numbers[i] >= width)) continue;
    texts[numbers[i]] = values.type == TENON_STRING
                            ? std::string(ElementOf(values, i))
                            : std::format("{}", static_cast<const float*>(values.data)[i]);
  }
  std::vector<std::string> row(width, "0");
  for (int64_t next = 0; const auto& [key, text] : texts) row[is_sparse ? key : next++] = text;
  const std::string target = call.node.String("cast_to", "TO_FLOAT");
  Tensor result = target == "TO_STRING"
                      ? RowOf(call.allocators, row)
                      : Tensor{target == "TO_INT64" ? TENON_INT64 : TENON_FLOAT32};
  result.shape = {1, width};
  if (result.type == TENON_STRING) return result;
  void* const elements = result.AllocateDetached(call.allocators.host());
  for (int64_t i = 0; i < width; ++i) {
    const long double number = std::strtold(row[i].c_str(), nullptr);
    sdk::VisitNumber(result.type,
                     [&]<class T>(T) { static_cast<T*>(elements)[i] = sdk::Convert<T>(number); });
  }
  return result;
}

}  // namespace

Tensor RunMapOperator(const CoreCall& call) {
  if (call.node.op_type == "ZipMap") return ZipMap(call);
  sdk::Require(call[0].kind == TENON_KIND_MAP, "input 0 is not a map");
  const Tensor& keys = *call[0].items->front();
  const Tensor& values = *call[0].items->back();
  if (call.node.op_type == "CastMap") return CastMap(call, keys, values);
  return LookUp(call.allocators, keys, values,
                KeysOf(call, "string_vocabulary", "int64_vocabulary"));
}

}  // namespace tenon::core
