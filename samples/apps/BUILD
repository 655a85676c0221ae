cc_binary(
    name = "run_model_c",
    srcs = ["run_model.c"],
    copts = ["-pedantic"],
    deps = ["//core/api"],
)

cc_binary(
    name = "run_model_cc",
    srcs = ["run_model.cc"],
    copts = ["-pedantic"],
    deps = ["//core/api"],
)
