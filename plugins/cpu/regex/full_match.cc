#include "plugins/cpu/regex/full_match.h"

#include "re2/re2.h"

bool tenon_full_match(tenon_string pattern, const tenon_string* texts, size_t count,
                      uint8_t* flags) {
  const RE2 expression({pattern.data, pattern.length}, RE2::Quiet);
  for (size_t i = 0; i < count && expression.ok(); ++i)
    flags[i] = RE2::FullMatch({texts[i].data, texts[i].length}, expression) ? 1 : 0;
  return expression.ok();
}
