package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "store",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    implementation_deps = ["@libraries//:xxhash"],
    deps = ["//core/base"],
)
