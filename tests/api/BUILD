# test_native.py builds these again, against the installed package, and runs them.
[
    cc_binary(
        name = name,
        testonly = True,
        srcs = [name + ".cc"],
        deps = ["//core/api"],
    )
    for name in [
        "native_api",
        "steady_runs",
    ]
]

cc_binary(
    name = "reloading",
    testonly = True,
    srcs = ["reloading.c"],
    linkopts = ["-ldl"],
    deps = ["//core/api:headers"],
)
