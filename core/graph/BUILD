package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "model",
    hdrs = ["model.h"],
    deps = ["//plugin_api/sdk"],
)

cc_library(
    name = "graph",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["model.h"],
    ),
    implementation_deps = ["@libraries//:openssl"],
    deps = [
        ":model",
        "//core/store",
    ],
)
