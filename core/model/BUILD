package(default_visibility = [
    "//core:__subpackages__",
    "//tests/conformance:__pkg__",
])

cc_library(
    name = "reader_interface",
    hdrs = ["reader.h"],
    deps = ["//core/graph:model"],
)

cc_binary(
    name = "libtenon-onnx.so",
    srcs = glob([
        "onnx/*.cc",
        "onnx/*.h",
    ]),
    additional_linker_inputs = ["reader.lds"],
    linkopts = [
        "-Wl,--version-script=$(location reader.lds)",
        "-Wl,-z,defs",
    ],
    linkshared = True,
    visibility = ["//:__pkg__"],
    deps = [
        ":reader_interface",
        "@libraries//:onnx",
    ],
)

cc_library(
    name = "model",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["reader.h"],
    ),
    deps = [
        ":reader_interface",
        "//core/base:library",
        "//core/graph",
        "//plugin_api/sdk:operators",
    ],
)
