package(default_visibility = [
    "//core:__subpackages__",
    "//plugins:__subpackages__",
    "//samples:__subpackages__",
    "//tests:__subpackages__",
])

OPERATOR_DEFINITIONS = glob(["ops/*.cc"])

PLANNING = glob(["planning/**/*.cc"])

# The linker takes from it only what a plugin uses.
cc_library(
    name = "sdk",
    srcs = glob(
        ["**/*.cc"],
        exclude = OPERATOR_DEFINITIONS + PLANNING + ["**/*_test.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    include_prefix = "tenon/sdk",
    deps = ["//plugin_api/abi"],
)

filegroup(
    name = "sources",
    srcs = glob(
        [
            "**/*.cc",
            "**/*.h",
        ],
        exclude = ["**/*_test.cc"],
    ),
)

# The definitions register themselves, so nothing refers to them.
cc_library(
    name = "operators",
    srcs = OPERATOR_DEFINITIONS,
    deps = [":sdk"],
    alwayslink = True,
)

cc_library(
    name = "planning",
    srcs = PLANNING,
    copts = ["-fvect-cost-model=dynamic"],
    deps = [
        ":operators",
        ":sdk",
    ],
    alwayslink = True,
)

cc_test(
    name = "sdk_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":operators",
        ":sdk",
        "@libraries//:googletest",
    ],
)
