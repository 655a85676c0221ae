load("//plugin_api:plugin.bzl", "tenon_plugin")

[
    tenon_plugin(
        name = name,
        testonly = True,
        srcs = ["partial.c"],
        copts = ["-pedantic"],
        local_defines = ["_POSIX_C_SOURCE=200809L"] + defines,
    )
    for name, defines in {
        "partial": [],
        "partial_other_abi": ["PLUGIN_ABI=99"],
        "partial_version_2": ["PLUGIN_VERSION=\\\"2\\\""],
    }.items()
]

cc_binary(
    name = "libfull_disk.so",
    testonly = True,
    srcs = ["full_disk.c"],
    linkshared = True,
    local_defines = ["_GNU_SOURCE"],
)

tenon_plugin(
    name = "planted",
    testonly = True,
    srcs = ["planted.c"],
    copts = ["-pedantic"],
    linkopts = ["-ldl"],
)

tenon_plugin(
    name = "exporting",
    testonly = True,
    srcs = ["exporting.cc"],
    linkopts = ["-ldl"],
    deps = ["//plugin_api/sdk"],
)

cc_binary(
    name = "libcounting.so",
    testonly = True,
    srcs = ["counting.c"],
    linkopts = ["-ldl"],
    linkshared = True,
    local_defines = ["_GNU_SOURCE"],
)
