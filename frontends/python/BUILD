cc_binary(
    name = "_native.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    additional_linker_inputs = ["module.lds"],
    linkopts = ["-Wl,--version-script=$(location module.lds)"],
    linkshared = True,
    visibility = ["//:__pkg__"],
    deps = [
        "//core/api",
        "@python//:nanobind",
    ],
)
