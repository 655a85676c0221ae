package(default_visibility = ["//core:__subpackages__"])

cc_library(
    name = "base",
    srcs = [
        "bytes.cc",
        "context.cc",
        "file.cc",
        "fork.cc",
        "log.cc",
    ],
    hdrs = [
        "bytes.h",
        "context.h",
        "file.h",
        "fork.h",
        "log.h",
    ],
    linkopts = ["-pthread"],
    deps = ["//plugin_api/sdk"],
)

cc_library(
    name = "library",
    srcs = ["library.cc"],
    hdrs = ["library.h"],
    implementation_deps = ["@libraries//:boost_dll"],
    deps = [":base"],
)
