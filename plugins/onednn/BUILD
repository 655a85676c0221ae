load("//plugin_api:plugin.bzl", "tenon_plugin")
load("//plugins:version.bzl", "plugin_version")

plugin_version(name = "version")

tenon_plugin(
    name = "onednn",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]) + ["version.h"],
    copts = ["-fvect-cost-model=dynamic"],
    visibility = ["//:__pkg__"],
    deps = [
        "//plugin_api/sdk:planning",
        "@libraries//:onednn",
    ],
)
