cc_binary(
    name = "libtenon-onnxruntime.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    additional_linker_inputs = ["bridge.lds"],
    linkopts = [
        "-Wl,--version-script=$(location bridge.lds)",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    visibility = ["//:__pkg__"],
    deps = [
        "//core/api",
        "@onnxruntime//:headers",
    ],
)
