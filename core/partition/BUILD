package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "partition",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = ["//core/providers"],
)
