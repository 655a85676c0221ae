# test_native.py builds it again, against the installed package, and runs it.
cc_binary(
    name = "native_api",
    testonly = True,
    srcs = ["native_api.cc"],
    deps = ["//core/api"],
)
