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

cc_test(
    name = "partition_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":partition",
        "@libraries//:googletest",
    ],
)
