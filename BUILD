# Every binary of the package. tools/stage.py puts them in their places.
filegroup(
    name = "binaries",
    srcs = [
        "//core/api:libtenon.so",
        "//core/model:libtenon-onnx.so",
        "//frontends/cli:tenon",
        "//frontends/onnxruntime:libtenon-onnxruntime.so",
        "//frontends/python:_native.so",
        "//plugins/cpu:libtenon-regex.so",
        "//plugins/cpu:libtenon_cpu.so",
        "//plugins/onednn:libtenon_onednn.so",
        "//plugins/openvino:libtenon_openvino.so",
        "//plugins/vulkan:libtenon_vulkan.so",
        "//tests/conformance:tenon-conform",
    ],
)
