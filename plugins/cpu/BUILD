load("//plugin_api:plugin.bzl", "tenon_plugin")
load("//plugins:version.bzl", "plugin_version")

# One target per generation of vector unit. Tiles are arrays of vectors, which rules out the
# scalable targets; on Arm, that leaves NEON.
SKIPPED_TARGETS = [
    "HWY_ALL_SVE",
    "HWY_AVX10_2",
    "HWY_AVX3_SPR",
    "HWY_NEON_BF16",
    "HWY_RVV",
    "HWY_SSE4",
    "HWY_SSSE3",
]

[
    cc_library(
        name = name,
        srcs = sources,
        hdrs = ["simd/simd.h"],
        copts = [
            "-fno-stack-protector",
            "-fno-tree-slp-vectorize",  # It would spend vector registers on addresses.
            "-fomit-frame-pointer",
        ],
        local_defines = ["HWY_DISABLED_TARGETS=(%s)" % "|".join(SKIPPED_TARGETS + also_skipped)],
        textual_hdrs = glob(["simd/**/*-inl.h"]),
        deps = [
            "//plugin_api/sdk",
            "@libraries//:highway",
        ],
        alwayslink = True,
    )
    for name, sources, also_skipped in [
        (
            "simd",
            glob(
                ["simd/*.cc"],
                exclude = ["simd/integer.cc"],
            ),
            [
                "HWY_AVX3_DL",
                "HWY_AVX3_ZEN4",
            ],
        ),
        (
            "integer_simd",
            ["simd/integer.cc"],
            ["HWY_AVX3_ZEN4"],
        ),
        (
            "staged_simd",
            glob(["simd/staged/*.cc"]),
            [
                "HWY_AVX2",
                "HWY_AVX3",
                "HWY_AVX3_DL",
            ],
        ),
    ]
]

# RE2 takes longer to load than a whole warm start, so only RegexFullMatch loads this.
cc_binary(
    name = "libtenon-regex.so",
    srcs = [
        "regex/full_match.cc",
        "regex/full_match.h",
    ],
    linkopts = ["-Wl,-z,defs"],
    linkshared = True,
    visibility = ["//:__pkg__"],
    deps = [
        "//plugin_api/abi",
        "@libraries//:re2",
    ],
)

cc_library(
    name = "kernels",
    srcs = glob(
        [
            "*.cc",
            "ops/**/*.cc",
            "ops/**/*.h",
            "regex/*.h",
        ],
        exclude = [
            "plugin.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    copts = ["-fvect-cost-model=dynamic"],
    linkopts = ["-ldl"],
    deps = [
        ":integer_simd",
        ":simd",
        ":staged_simd",
        "//plugin_api/sdk:planning",
    ],
    alwayslink = True,
)

plugin_version(name = "version")

tenon_plugin(
    name = "cpu",
    srcs = [
        "plugin.cc",
        "version.h",
    ],
    visibility = ["//:__pkg__"],
    deps = [":kernels"],
)
