load("//plugin_api:plugin.bzl", "tenon_plugin")

tenon_plugin(
    name = "sample_c",
    srcs = ["sample_c.c"],
    copts = ["-pedantic"],
)

[
    tenon_plugin(
        name = name,
        srcs = [name + ".cc"],
        deps = ["//plugin_api/sdk"],
    )
    for name in [
        "sample_cpp",
        "sample_op",
    ]
]
