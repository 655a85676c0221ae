// NumPy's .npy format.

#ifndef TENON_FRONTENDS_CLI_NPY_H_
#define TENON_FRONTENDS_CLI_NPY_H_

#include <filesystem>
#include <string_view>

#include "frontends/cli/array.h"

namespace tenon::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Takes either byte order, and either C or Fortran order.
Array ParseNpy(std::string_view file);

void WriteNpy(const std::filesystem::path& path, const Output& tensor);

}  // namespace tenon::cli

#endif  // TENON_FRONTENDS_CLI_NPY_H_
