package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "runtime",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//core/model",
        "//core/model:reader_interface",
        "//core/partition",
        "//core/passes",
        "//core/providers",
        "@libraries//:inlined_vector",
    ],
)

cc_test(
    name = "runtime_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":runtime",
        "@libraries//:googletest",
    ],
)
