load("//plugin_api:plugin.bzl", "tenon_plugin")
load("//plugins:version.bzl", "plugin_version")

plugin_version(name = "version")

tenon_plugin(
    name = "openvino",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + ["version.h"],
    linkopts = ["-ldl"],
    visibility = ["//:__pkg__"],
    deps = [
        "//plugin_api/sdk",
        "//plugin_api/sdk:operators",
    ],
)
