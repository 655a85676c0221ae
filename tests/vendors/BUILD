# test_accelerator.py builds it again, against the installed package, and runs it.
cc_binary(
    name = "cancelling",
    testonly = True,
    srcs = ["cancelling.cc"],
    deps = ["//core/api"],
)
