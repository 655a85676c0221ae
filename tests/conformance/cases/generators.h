// Each file in operators/ registers the generators of one family.
#ifndef TENON_TESTS_CONFORMANCE_CASES_GENERATORS_H_
#define TENON_TESTS_CONFORMANCE_CASES_GENERATORS_H_

#include "tests/conformance/cases/builder.h"

namespace tenon::conform {

struct Generator {
  const char* op_type;
  // Adds one node of that operator, with operands.
  void (*generate)(Builder& builder, const std::string& op_type);
  Specials specials = kBoth;
};

// Define one at namespace scope.
struct GeneratorFamily {
  GeneratorFamily(std::initializer_list<Generator> generators);
};

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_CASES_GENERATORS_H_
