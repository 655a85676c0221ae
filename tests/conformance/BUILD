# It is installed beside libtenon.so, whose way of finding the parser and plugins it shares.
cc_binary(
    name = "tenon-conform",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]),
    copts = ["-O1"],
    visibility = ["//:__pkg__"],
    deps = [
        "//core/api",
        "//core/model",
        "//core/passes",
        "//core/providers",
        "//frontends/cli:printing",
        "@libraries//:boost_dll",
        "@libraries//:cli11",
        "@libraries//:googletest_without_main",
        "@libraries//:json",
        "@libraries//:onnx",
    ],
)
