package(default_visibility = [
    "//core:__subpackages__",
    "//tests/conformance:__pkg__",
])

cc_library(
    name = "providers",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/base:library",
        "//core/graph",
    ],
)
