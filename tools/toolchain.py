"""The pinned native toolchain, installed from conda-forge."""

import asyncio
import sys
from pathlib import Path

from tools.paths import TOOLCHAIN

ENVIRONMENTS = {
    "cc": [
        "gxx_linux-64=15.3.0",
        "sysroot_linux-64=2.28",
        "libstdcxx=16.2.0",
        "cli11=2.7.2",
        "gtest=1.17.0",
        "libabseil=20260526.0",
        "libboost-headers=1.91.0",
        "libhwy=1.4.0",
        "libonnx=1.22.0",
        "libprotobuf=7.35.1",
        "libvulkan-headers=1.4.341.0",
        "nlohmann_json=3.12.0",
        "onednn ==3.13.4 threadpool*",
        "openssl=3.6.5",
        "patchelf=0.19.2",
        "re2=2025.11.05",
        "vulkan-memory-allocator=3.3.0",
        "xxhash=0.8.3",
    ],
    "shaders": ["shaderc=2026.3"],
    # Vulkan on the processor, for the tests.
    "lavapipe": [
        "libvulkan-loader=1.4.341.0",
        "mesa-lavapipe=26.2.3",
        "vulkan-validation-layers=1.4.341.0",
    ],
    # Apart, because Bazel needs another abseil than onnx does.
    "bazel": ["bazel=7.7.1"],
    # Headers for the calling Python's version, which distributions often leave out.
    "python": ["nanobind=2.12.0", "python={}.{}".format(*sys.version_info)],
    # For its headers only. The bridge links nothing of it.
    "onnxruntime": ["onnxruntime-cpp ==1.24.2 *cpu"],
    # What a vendor may have: the oldest compiler that the SDK supports.
    "vendor": [
        "gxx_linux-64=12.4.0",
        "sysroot_linux-64=2.28",
        "cmake=4.4.4",
        "make=4.4.1",
        "pkg-config=0.29.2",
    ],
    "browser": ["firefox=157.0", "geckodriver=0.37.1", "gtk3=3.24.52", "alsa-lib=1.2.16.1"],
    "lint": ["buildifier=8.5.1", "clang=22.1.0", "clang-tools=22.1.0"],
}


def environment(name: str) -> Path:
    """Returns the folder of an environment, installing it first if its pins have changed."""
    prefix = TOOLCHAIN / name
    wanted = "\n".join(ENVIRONMENTS[name])
    stamp = prefix / "pins.installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing the '{name}' toolchain into {prefix}", file=sys.stderr)
        asyncio.run(_install(prefix, ENVIRONMENTS[name]))
        stamp.write_text(wanted)
    return prefix


def cc_tool(name: str) -> Path:
    """Returns the pinned gcc, g++, strip or the like."""
    return environment("cc") / f"bin/x86_64-conda-linux-gnu-{name}"


async def _install(prefix: Path, pins: list[str]) -> None:
    import rattler  # Slow to import, and rarely needed.

    records = await rattler.solve(
        ["conda-forge"], pins, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, cache_dir=TOOLCHAIN / "packages", show_progress=False)
