// Outputs that are written over inputs.

#ifndef TENON_CORE_RUNTIME_DONATION_H_
#define TENON_CORE_RUNTIME_DONATION_H_

#include "core/runtime/program.h"
#include "core/runtime/signature.h"

namespace tenon::core {

// Throws unless each donor can be overwritten without changing another input. `inputs` are as
// Signature::Match gives them.
void CheckDonors(const Signature& signature, std::span<const Feed* const> inputs,
                 std::span<const Request> requests);

// Copies each result that was not made in place, and leaves a view of its donor.
void MoveIntoDonors(const Signature& signature, std::span<const Tensor> inputs,
                    std::span<const Request> requests, std::span<Tensor> results);

}  // namespace tenon::core

#endif  // TENON_CORE_RUNTIME_DONATION_H_
