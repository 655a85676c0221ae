# test_native.py builds it again, against the installed package, and runs it.
cc_binary(
    name = "native_api",
    testonly = True,
    srcs = ["native_api.cc"],
    deps = ["//core/api"],
)

cc_binary(
    name = "reloading",
    testonly = True,
    srcs = ["reloading.c"],
    linkopts = ["-ldl"],
    deps = ["//core/api:headers"],
)
