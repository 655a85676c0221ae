cc_binary(
    name = "ceilings",
    srcs = ["ceilings.cc"],
    copts = [
        "-march=native",
        "-ffp-contract=fast",
    ],
    linkopts = [
        "-pthread",
        "-static-libstdc++",
    ],
)
