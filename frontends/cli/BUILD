cc_binary(
    name = "tenon",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    # Nothing here is hot, and the argument parser and JSON are slow to optimise.
    copts = ["-Os"],
    visibility = ["//:__pkg__"],
    deps = [
        "//core/api",
        "@libraries//:cli11",
        "@libraries//:json",
    ],
)
