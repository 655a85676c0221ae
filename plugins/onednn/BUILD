load("//:version.bzl", "VERSION_DEFINE")
load("//plugin_api:plugin.bzl", "tenon_plugin")

tenon_plugin(
    name = "onednn",
    srcs = glob([
        "**/*.cc",
        "**/*.h",
    ]),
    copts = ["-fvect-cost-model=dynamic"],
    local_defines = [VERSION_DEFINE],
    visibility = ["//:__pkg__"],
    deps = [
        "//plugin_api/sdk:planning",
        "@libraries//:onednn",
    ],
)
