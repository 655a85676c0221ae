cc_binary(
    name = "libvulkan.so.1",
    testonly = True,
    srcs = ["watched_loader.c"],
    linkopts = ["-ldl"],
    linkshared = True,
    deps = ["@libraries//:vulkan"],
)
