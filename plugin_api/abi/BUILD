package(default_visibility = ["//visibility:public"])

exports_files(["plugin.lds"])

cc_library(
    name = "abi",
    hdrs = glob([
        "*.h",
        "ext/*.h",
    ]),
    include_prefix = "tenon/abi",
)
