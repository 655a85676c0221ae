package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "passes",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = ["passes.h"],
    deps = [
        "//core/graph",
        "//plugin_api/sdk:operators",
    ],
)
