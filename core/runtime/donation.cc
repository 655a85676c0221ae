#include "core/runtime/donation.h"

#include <algorithm>
#include <cstring>

namespace tenon::core {
namespace {

bool Overlap(const tenon_tensor& a, const tenon_tensor& b) {
  const auto start = [](const tenon_tensor& x) { return reinterpret_cast<uintptr_t>(x.data); };
  const auto end = [&](const tenon_tensor& x) {
    return start(x) + sdk::ByteCount(x.element_type, sdk::DimsOf(x));
  };
  return std::max(start(a), start(b)) < std::min(end(a), end(b));
}

}  // namespace

void CheckDonors(const Signature& signature, std::span<const Feed* const> inputs,
                 std::span<const Request> requests) {
  for (const Request& request : requests) {
    if (!request.donor) continue;
    const Feed* const donor = inputs[*request.donor];
    const std::string& name = signature.inputs()[*request.donor].name;
    if (donor == nullptr || donor->resident != nullptr ||
        donor->tensor.element_type == TENON_STRING) {
      sdk::Fail(TENON_INVALID_ARGUMENT, "the donated '", name,
                "' must be fed as numbers on the host");
    }
    sdk::Require(std::ranges::count(requests, request.donor, &Request::donor) == 1, "'", name,
                 "' is donated twice");
    for (const Feed* other : inputs) {
      if (other == nullptr || other == donor || other->resident != nullptr) continue;
      sdk::Require(!Overlap(donor->tensor, other->tensor), "the donated '", name,
                   "' shares memory with the input '", other->name, "'");
    }
  }
}

void MoveIntoDonors(const Signature& signature, std::span<const Tensor> inputs,
                    std::span<const Request> requests, std::span<Tensor> results) {
  for (size_t i = 0; i < requests.size(); ++i) {
    const std::optional<size_t> index = requests[i].donor;
    if (!index) continue;
    const Tensor& donor = inputs[*index];
    Tensor& result = results[i];
    sdk::Require(result.type == donor.type && result.shape == donor.shape, "the output '",
                 signature.outputs()[requests[i].index].name, "' is ", sdk::TypeName(result.type),
                 result.shape, ", which does not fit the donated '",
                 signature.inputs()[*index].name, "', ", sdk::TypeName(donor.type), donor.shape);
    if (result.data != donor.data && donor.ByteCount() != 0)
      std::memcpy(const_cast<void*>(donor.data), result.data, donor.ByteCount());
    result = donor.Shared();
  }
}

}  // namespace tenon::core
