package(default_visibility = [
    "//core:__subpackages__",
    "//tests/conformance:__pkg__",
])

cc_library(
    name = "passes",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//core/graph",
        "//plugin_api/sdk:operators",
    ],
)
