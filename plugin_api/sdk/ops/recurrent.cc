#include "tenon/sdk/ops/recurrent.h"

namespace tenon::sdk {
namespace {

Shape StateShape(const Recurrence& r) {
  return r.is_batch_first ? Shape{r.batch, r.directions, r.hidden}
                          : Shape{r.directions, r.batch, r.hidden};
}

Outputs InferRecurrent(const Call& call) {
  const Recurrence r = RecurrenceOf(call);
  Shape all = StateShape(r);
  all.insert(all.begin() + (r.is_batch_first ? 1 : 0), r.steps);
  return {{call[0].type, all}, {call[0].type, StateShape(r)}, {call[0].type, StateShape(r)}};
}

const OperatorFamily kRecurrentFamily{
    {"GRU", 7, InferRecurrent}, {"LSTM", 7, InferRecurrent}, {"RNN", 7, InferRecurrent}};

}  // namespace

Recurrence RecurrenceOf(const Call& call) {
  const Node& node = call.node;
  const Shape& x = call[0].shape;
  Require(x.size() == 3 && call[2].rank() == 3, "X is ", x, " and R is ", call[2].shape,
          ", expected three axes each");
  const std::string direction = node.String("direction", "forward");
  Require(direction == "forward" || direction == "reverse" || direction == "bidirectional",
          "direction '", direction, "' is unknown");
  const bool is_batch_first = node.Int("layout", 0) != 0;
  const Recurrence r{x[is_batch_first ? 1 : 0],
                     x[is_batch_first ? 0 : 1],
                     direction == "bidirectional" ? 2 : 1,
                     node.Is("LSTM")  ? 4
                     : node.Is("GRU") ? 3
                                      : 1,
                     call[2].shape[2],
                     is_batch_first};
  const int64_t width = r.gates * r.hidden;
  const Shape expected[] = {x,
                            {r.directions, width, x[2]},
                            {r.directions, width, r.hidden},
                            {r.directions, 2 * width},
                            {r.batch},
                            StateShape(r),
                            StateShape(r),
                            {r.directions, 3 * r.hidden}};
  for (size_t i = 1; i < std::size(expected); ++i) {
    if (!call.Has(i)) continue;
    const ElementType type = i == 4 ? TENON_INT32 : call[0].type;
    Require(call[i].shape == expected[i] && call[i].type == type, "input ", i, " is ",
            TypeName(call[i].type), call[i].shape, ", expected ", TypeName(type), expected[i]);
  }
  return r;
}

}  // namespace tenon::sdk
