package(default_visibility = ["//visibility:public"])

exports_files(["plugin.lds"])

cc_library(
    name = "abi",
    hdrs = glob(["include/tenon/abi/**"]),
    includes = ["include"],
)

cc_library(
    name = "sdk",
    srcs = ["src/sdk.cc"],
    hdrs = glob(["include/tenon/sdk/**"]),
    textual_hdrs = glob(["src/sdk/**"]),
    deps = [":abi"],
    alwayslink = True,
)

cc_library(
    name = "planning",
    srcs = ["src/planning.cc"],
    deps = [":sdk"],
    alwayslink = True,
)
