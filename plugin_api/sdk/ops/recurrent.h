// RNN, GRU and LSTM.

#ifndef TENON_PLUGIN_API_SDK_OPS_RECURRENT_H_
#define TENON_PLUGIN_API_SDK_OPS_RECURRENT_H_

#include "tenon/sdk/operator.h"

namespace tenon::sdk {

struct Recurrence {
  int64_t steps;
  int64_t batch;
  int64_t directions;
  int64_t gates;
  int64_t hidden;
  bool is_batch_first;
};

// Checks the shapes of all operands.
Recurrence RecurrenceOf(const Call& call);

}  // namespace tenon::sdk

#endif  // TENON_PLUGIN_API_SDK_OPS_RECURRENT_H_
