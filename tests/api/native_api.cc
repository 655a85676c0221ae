// Checks of the C API and its C++ wrapper that no other front end reaches. It is given the digits
// model, and exits with 0 if all hold.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <source_location>

#include "tenon/api/tenon.hpp"

namespace {

void Expect(bool condition, std::source_location where = std::source_location::current()) {
  if (condition) return;
  std::cerr << "failed at line " << where.line() << '\n';
  std::exit(1);
}

template <class Body>
bool Throws(tenon_code code, std::string_view words, const Body& body) {
  try {
    body();
  } catch (const tenon::Error& error) {
    return error.code() == code &&
           std::string_view(error.what()).find(words) != std::string_view::npos;
  }
  return false;
}

void CheckStructSizes(const char* model) {
  // An older caller's config ends early, and what lies past its end must not be read.
  tenon_session_config config{};
  config.model_path = model;
  config.threads = 1'000'000;
  tenon_session* session = nullptr;
  Expect(Throws(TENON_INVALID_ARGUMENT, "size is not set",
                [&] { tenon::detail::Check(tenon_session_create(&config, &session)); }));
  config.size = TENON_FIELD_END(tenon_session_config, model_path);
  Expect(tenon_session_create(&config, &session) == nullptr);
  tenon_session_release(session);
}

void CheckRuns(const char* model) {
  const std::vector<float> pixels(64 + 1);
  const tenon::Input images("images", std::span(pixels).first(64), {1, 1, 8, 8});
  std::optional<tenon::Session> session(model);
  Expect(Throws(TENON_INVALID_ARGUMENT, "has 65 values",
                [&] { tenon::Input("images", pixels, {1, 1, 8, 8}); }));
  Expect(Throws(TENON_INVALID_ARGUMENT, "given twice", [&] { session->Run({images, images}); }));
  const auto run_on = [&](const void* data) {
    session->Run({{"images", TENON_FLOAT32, {1, 1, 8, 8}, data}});
  };
  Expect(Throws(TENON_INVALID_ARGUMENT, "has no data", [&] { run_on(nullptr); }));
  Expect(Throws(TENON_INVALID_ARGUMENT, "not aligned",
                [&] { run_on(std::as_bytes(std::span(pixels)).data() + 1); }));

  const tenon_monitor cancelled{TENON_MONITOR_SIZE, nullptr, nullptr,
                                [](void* /*user*/) { return true; }, nullptr};
  Expect(Throws(TENON_CANCELLED, "cancelled", [&] { session->Run({images}, {}, {}, &cancelled); }));
  Expect(Throws(TENON_CANCELLED, "cancelled",
                [&] { tenon::Session(model, {.monitor = &cancelled}); }));
  Expect(Throws(TENON_INVALID_ARGUMENT, "only partitioned",
                [&] { tenon::Session(model, {.partition_only = true}).Run({images}); }));

  const std::vector<tenon::Output> outputs = session->Run({images});
  session.reset();
  const std::span<float> probabilities = outputs[0].As<float>();
  Expect(std::abs(std::accumulate(probabilities.begin(), probabilities.end(), 0.0) - 1) < 1e-5);
  Expect(Throws(TENON_INVALID_ARGUMENT, "float32, not int64", [&] { outputs[0].As<int64_t>(); }));
}

// The model writes `row` into row 1 of `x`, as `y`.
void CheckDonation(const char* model) {
  const tenon::Session session(model);
  std::vector<float> x{1, 2, 3, 4};
  const std::vector<float> row{8, 9};
  const tenon::Input cache("x", x, {2, 2});
  const auto outputs = session.Run({cache.DonatedTo("y"), {"row", row, {1, 2}}});
  Expect(outputs[0].data() == x.data() && x == std::vector<float>{1, 2, 8, 9});
  Expect(Throws(TENON_INVALID_ARGUMENT, "shares memory", [&] {
    session.Run({cache.DonatedTo("y"), {"row", std::span(x).first(2), {1, 2}}});
  }));
}

void CheckGraphs() {
  const tenon_type floats{TENON_TYPE_SIZE, TENON_KIND_TENSOR, TENON_FLOAT32, TENON_DYNAMIC,
                          nullptr,         nullptr,           nullptr};
  std::vector<tenon_value> values;
  for (const char* name : {"x", "a", "y"})
    values.push_back({TENON_VALUE_SIZE, name, &floats, nullptr});
  std::vector<tenon_value_id> ids{0, 1, 2};
  std::vector<tenon_node> nodes{
      {TENON_NODE_SIZE, "n", "", "Neg", 13, 1, ids.data(), 1, &ids[1], {}},
      {TENON_NODE_SIZE, "n", "", "Relu", 14, 1, &ids[1], 1, &ids[2], {}}};
  const tenon_graph graph{TENON_GRAPH_SIZE,
                          tenon::detail::ArrayOf(values),
                          tenon::detail::ArrayOf(nodes),
                          1,
                          ids.data(),
                          1,
                          &ids[2],
                          nullptr};
  const std::vector<float> x{-3, 4};
  Expect(std::ranges::equal(tenon::Session(graph).Run({{"x", x, {2}}})[0].As<float>(),
                            std::vector<float>{3, 0}));
  nodes[0].domain = "acme";
  Expect(tenon::Session::GroupNodes(graph) == std::vector<int32_t>{-1, 0});
  ids[1] = 3;
  Expect(Throws(TENON_INVALID_ARGUMENT, "no value 3", [&] { tenon::Session{graph}; }));
  values[1].name = "x";
  Expect(Throws(TENON_INVALID_ARGUMENT, "no name of its own", [&] { tenon::Session{graph}; }));
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  CheckStructSizes(argv[1]);
  CheckRuns(argv[1]);
  CheckDonation(argv[2]);
  CheckGraphs();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
