load("//:version.bzl", "VERSION_DEFINE")

cc_library(
    name = "headers",
    hdrs = [
        "tenon.h",
        "tenon.hpp",
    ],
    include_prefix = "tenon/api",
    visibility = ["//tests:__subpackages__"],
    deps = ["//plugin_api/abi"],
)

cc_binary(
    name = "libtenon.so",
    srcs = [
        "boundary.h",
        "containers.cc",
        "device_tensors.cc",
        "reports.cc",
        "serializing.cc",
        "session.cc",
    ],
    additional_linker_inputs = ["tenon.lds"],
    linkopts = [
        "-Wl,--version-script=$(location tenon.lds)",
        "-Wl,-soname,libtenon.so",
        "-Wl,-z,defs",
        # Its threads and outputs may outlive an application's dlclose.
        "-Wl,-z,nodelete",
    ],
    linkshared = True,
    local_defines = [VERSION_DEFINE],
    visibility = ["//:__pkg__"],
    deps = [
        ":headers",
        "//core/runtime",
        "@libraries//:json",
    ],
)

# All that an application sees of the core.
cc_library(
    name = "api",
    srcs = [":libtenon.so"],
    visibility = ["//visibility:public"],
    deps = [":headers"],
)
