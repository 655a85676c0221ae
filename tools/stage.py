"""Builds Tenon and lays it out in build/site, exactly as the wheel carries it."""

import filecmp
import json
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from tools import bazel, bundling, toolchain
from tools.paths import BUILD, PACKAGE, ROOT, SITE

BINARIES = {
    "core/api/libtenon.so": "lib/libtenon.so",
    "core/model/libtenon-onnx.so": "lib/libtenon-onnx.so",
    "frontends/cli/tenon": "bin/tenon",
    "frontends/onnxruntime/libtenon-onnxruntime.so": "lib/libtenon-onnxruntime.so",
    "frontends/python/_native.so": f"_native{sysconfig.get_config_var('EXT_SUFFIX')}",
    "plugins/cpu/libtenon-regex.so": "lib/libtenon-regex.so",
    "plugins/cpu/libtenon_cpu.so": "lib/libtenon_cpu.so",
    "plugins/onednn/libtenon_onednn.so": "lib/libtenon_onednn.so",
    "plugins/openvino/libtenon_openvino.so": "lib/libtenon_openvino.so",
    "plugins/vulkan/libtenon_vulkan.so": "lib/libtenon_vulkan.so",
    "tests/conformance/tenon-conform": "lib/tenon-conform",
}
# The folder, the patterns within it, and where they go.
SOURCES = [
    ("frontends/python/tenon", ["*.py", "*.pyi", "py.typed"], "."),
    ("plugin_api/abi", ["**/*.h"], "include/tenon/abi"),
    ("core/api", ["tenon.h", "tenon.hpp"], "include/tenon/api"),
    ("plugin_api/abi", ["plugin.lds"], "share"),
    ("plugin_api/sdk", ["**/*.h"], "include/tenon/sdk"),
    ("plugin_api/sdk", ["**/*.cc"], "src/sdk"),
    ("plugin_api/kit", ["TenonConfig.cmake"], "lib/cmake/Tenon"),
    ("plugin_api/kit", ["installed.BUILD", "template/*"], "share"),
    ("samples/plugins", ["*.c", "*.cc", "*.py"], "share/samples"),
    ("samples/apps", ["*.c", "*.cc", "*.py"], "share/samples"),
    ("samples/accelerator", ["*.cc", "*.h"], "share/samples/accelerator"),
    ("build", ["sdk.cc", "planning.cc"], "src"),
]
# Compiled into the binaries, so no library of theirs is bundled.
HEADER_ONLY_PACKAGES = {
    "cli11",
    "libboost-headers",
    "libvulkan-headers",
    "nanobind",
    "nlohmann_json",
    "onnxruntime-cpp",
    "vulkan-memory-allocator",
    "xxhash",
}


def stage() -> None:
    """Brings the package up to date, touching only what has changed."""
    bazel.run("build", "//:binaries").check_returncode()
    binaries = {ROOT / "bazel-bin" / built: PACKAGE / place for built, place in BINARIES.items()}
    bundled = bundling.libraries_behind(binaries)
    bundling.install(binaries, bundled)
    _write_sdk_source()
    staged = {*binaries.values(), *map(bundling.bundled_path, bundled)}
    for source, target in [*_sources(), *_licences(bundled)]:
        staged.add(target)
        if not target.exists() or not filecmp.cmp(source, target, shallow=False):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    for stale in set(package_files()) - staged:
        stale.unlink()
    # The provider looks for OpenVINO beside the package, where pip puts both.
    if not (beside := SITE / "openvino").is_symlink():
        beside.symlink_to(Path(sysconfig.get_path("purelib"), "openvino"))


def package_files() -> list[Path]:
    return sorted(p for p in PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def _sources() -> Iterator[tuple[Path, Path]]:
    for folder, patterns, target in SOURCES:
        for pattern in patterns:
            for source in (ROOT / folder).glob(pattern):
                if not source.stem.endswith("_test"):
                    yield source, PACKAGE / target / source.relative_to(ROOT / folder)


def _write_sdk_source() -> None:
    """The SDK as two files, which a vendor's compiler builds in a fraction of the time."""
    folder = ROOT / "plugin_api"
    sources = {s for s in folder.glob("sdk/**/*.cc") if not s.stem.endswith("_test")}
    planning = set(folder.glob("sdk/planning/**/*.cc"))
    for name, parts in {"sdk.cc": sources - planning, "planning.cc": planning}.items():
        lines = [f'#include "{part.relative_to(folder)}"\n' for part in sorted(parts)]
        (BUILD / name).write_text("".join(lines))


def _licences(bundled: set[Path]) -> Iterator[tuple[Path, Path]]:
    yield from licences(toolchain.environment("cc"), {f"lib/{each.name}" for each in bundled})
    for name in ["onnxruntime", "python"]:
        yield from licences(toolchain.environment(name), set())


def licences(prefix: Path, libraries: set[str]) -> Iterator[tuple[Path, Path]]:
    """The notices of these files' packages and of the header-only ones, each with its place."""
    for record in (prefix / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if package["name"] in HEADER_ONLY_PACKAGES or libraries & set(package["files"]):
            notices = [*Path(package["extracted_package_dir"], "info/licenses").rglob("*")]
            notices += [prefix / f for f in package["files"] if f.startswith("share/licenses/")]
            for notice in filter(Path.is_file, notices):
                yield notice, PACKAGE / "licenses" / package["name"] / notice.name
