workspace(name = "tenon")

local_repository(
    name = "rules_cc",
    path = "third_party/bazel_stubs/rules_cc",
)

# ./dev installs these folders; tools/toolchain.py pins their contents.
new_local_repository(
    name = "libraries",
    build_file = "//third_party:libraries.BUILD",
    path = ".toolchain/cc/include",
)

new_local_repository(
    name = "shaderc",
    build_file_content = 'exports_files(["glslc"])',
    path = ".toolchain/shaders/bin",
)

new_local_repository(
    name = "python",
    build_file = "//third_party:python.BUILD",
    path = ".toolchain/python",
)

new_local_repository(
    name = "onnxruntime",
    build_file = "//third_party:onnxruntime.BUILD",
    path = ".toolchain/onnxruntime/include/onnxruntime/core/session",
)
