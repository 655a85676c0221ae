load("//plugin_api:plugin.bzl", "tenon_plugin")
load("//plugins:version.bzl", "plugin_version")

SHADERS = [path[len("shaders/"):-len(".comp")] for path in glob(["shaders/*.comp"])]

# Each gives its SPIR-V as a list of numbers, for a C++ file to include.
[
    genrule(
        name = shader,
        srcs = glob(["shaders/*"]),
        outs = [shader + ".spv"],
        cmd = "$(location @shaderc//:glslc) --target-env=vulkan1.2 -Werror -mfmt=num $(location shaders/%s.comp) -o $@" % shader,
        tools = ["@shaderc//:glslc"],
    )
    for shader in SHADERS
]

cc_library(
    name = "shaders",
    textual_hdrs = glob(["shaders/*.inc"]) + [shader + ".spv" for shader in SHADERS],
)

plugin_version(name = "version")

tenon_plugin(
    name = "vulkan",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = ["*_test.cc"],
    ) + ["version.h"],
    linkopts = ["-ldl"],
    visibility = ["//:__pkg__"],
    deps = [
        ":shaders",
        "//plugin_api/sdk:planning",
        "@libraries//:vulkan",
    ],
)

cc_test(
    name = "schedule_test",
    size = "small",
    srcs = [
        "schedule.cc",
        "schedule.h",
        "schedule_test.cc",
        "shader.h",
    ],
    deps = [
        ":shaders",
        "//plugin_api/sdk",
        "@libraries//:googletest",
    ],
)
