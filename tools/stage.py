"""Builds Tenon and lays it out in build/site, exactly as the wheel carries it."""

import filecmp
import json
import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from tools import bazel, toolchain
from tools.paths import PACKAGE, ROOT

BINARIES = {
    "core/api/libtenon.so": "lib/libtenon.so",
    "core/model/libtenon-onnx.so": "lib/libtenon-onnx.so",
    "frontends/cli/tenon": "bin/tenon",
    "frontends/python/_native.so": f"_native{sysconfig.get_config_var('EXT_SUFFIX')}",
    "plugins/cpu/libtenon_cpu.so": "lib/libtenon_cpu.so",
}
# The folder, the patterns within it, and where they go.
SOURCES = [
    ("frontends/python/tenon", ["*.py", "*.pyi", "py.typed"], "."),
    ("plugin_api/abi", ["**/*.h"], "include/tenon/abi"),
    ("core/api", ["tenon.h", "tenon.hpp"], "include/tenon/api"),
]
# Compiled into the binaries, so no library of theirs is bundled.
HEADER_ONLY_PACKAGES = {"cli11", "libboost-headers", "nanobind", "nlohmann_json", "xxhash"}
# A process must have a single unwinder, and every system has this one.
SYSTEM_LIBRARIES = {"libgcc_s.so.1"}
BUNDLED = PACKAGE / "lib/bundled"


def stage() -> None:
    """Brings the package up to date, touching only what has changed."""
    bazel.run("build", "//:binaries").check_returncode()
    bundled: set[Path] = set()
    staged = {
        _install_binary(ROOT / "bazel-bin" / source, PACKAGE / target, bundled)
        for source, target in BINARIES.items()
    }
    staged |= {BUNDLED / _private_name(library.name) for library in bundled}
    for source, target in [*_sources(), *_licences(bundled)]:
        staged.add(target)
        if not target.exists() or not filecmp.cmp(source, target, shallow=False):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    for stale in set(package_files()) - staged:
        stale.unlink()


def package_files() -> list[Path]:
    return sorted(p for p in PACKAGE.rglob("*") if p.is_file() and "__pycache__" not in p.parts)


def _private_name(soname: str) -> str:
    """Under its own name, a library would lose to the older copy that Python has loaded."""
    return soname.replace(".so", "-tenon.so", 1)


def _patchelf(*arguments: str | Path) -> str:
    program = toolchain.environment("cc") / "bin/patchelf"
    return subprocess.check_output([program, *arguments], text=True)


def _install_binary(source: Path, target: Path, bundled: set[Path]) -> Path:
    """Installs a binary, and adds the toolchain's libraries that it needs to `bundled`."""
    libraries = toolchain.environment("cc") / "lib"
    needed = [
        name
        for name in _patchelf("--print-needed", source).split()
        if name not in SYSTEM_LIBRARIES and (libraries / name).exists()
    ]
    for name in needed:
        if libraries / name not in bundled:
            bundled.add(libraries / name)
            _install_binary(libraries / name, BUNDLED / _private_name(name), bundled)

    modified = source.stat().st_mtime_ns
    if target.exists() and target.stat().st_mtime_ns == modified:
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(target.name + ".partial")
    subprocess.run([toolchain.cc_tool("strip"), "-o", partial, source], check=True)
    partial.chmod(0o755)
    for name in needed:
        _patchelf("--replace-needed", name, _private_name(name), partial)
    if target.parent == BUNDLED:
        _patchelf("--set-soname", target.name, partial)
    folders = [BUNDLED, *([] if target.is_relative_to(BUNDLED.parent) else [BUNDLED.parent])]
    search_path = ":".join(f"$ORIGIN/{os.path.relpath(f, target.parent)}" for f in folders)
    # As an RPATH, it wins over LD_LIBRARY_PATH.
    _patchelf("--force-rpath", "--set-rpath", search_path, partial)
    os.utime(partial, ns=(modified, modified))
    return partial.replace(target)


def _sources() -> Iterator[tuple[Path, Path]]:
    for folder, patterns, target in SOURCES:
        for pattern in patterns:
            for source in (ROOT / folder).glob(pattern):
                yield source, PACKAGE / target / source.relative_to(ROOT / folder)


def _licences(bundled: set[Path]) -> Iterator[tuple[Path, Path]]:
    names = {f"lib/{library.name}" for library in bundled}
    for prefix, libraries in [
        (toolchain.environment("cc"), names),
        (toolchain.environment("python"), set()),
    ]:
        for record in (prefix / "conda-meta").glob("*.json"):
            package = json.loads(record.read_text())
            if package["name"] in HEADER_ONLY_PACKAGES or libraries & set(package["files"]):
                notices = [*Path(package["extracted_package_dir"], "info/licenses").rglob("*")]
                notices += [prefix / f for f in package["files"] if f.startswith("share/licenses/")]
                for notice in filter(Path.is_file, notices):
                    yield notice, PACKAGE / "licenses" / package["name"] / notice.name
