// The interface of libtenon-regex.so.

#ifndef TENON_PLUGINS_CPU_REGEX_FULL_MATCH_H_
#define TENON_PLUGINS_CPU_REGEX_FULL_MATCH_H_

#include "tenon/abi/base.h"

// Sets one flag per text. False if the pattern is not valid.
extern "C" TENON_EXPORT bool tenon_full_match(tenon_string pattern, const tenon_string* texts,
                                              size_t count, uint8_t* flags);

#endif  // TENON_PLUGINS_CPU_REGEX_FULL_MATCH_H_
