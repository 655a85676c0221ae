# Nothing here is hot, and the argument parser and JSON are slow to optimise.
COPTS = ["-Os"]

cc_library(
    name = "printing",
    srcs = ["printing.cc"],
    hdrs = [
        "files.h",
        "printing.h",
    ],
    copts = COPTS,
    visibility = ["//tests/conformance:__pkg__"],
    deps = [
        "//core/api",
        "@libraries//:json",
    ],
)

cc_binary(
    name = "tenon",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "files.h",
            "printing.*",
        ],
    ),
    copts = COPTS,
    visibility = ["//:__pkg__"],
    deps = [
        ":printing",
        "@libraries//:cli11",
    ],
)
