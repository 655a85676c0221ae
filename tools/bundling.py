"""Installs binaries together with private copies of the toolchain's libraries.

A process may already hold another libstdc++ or protobuf, or load one later. So the copies get other
names, and so does every symbol that they define. Renaming the files alone is not enough: the loader
shares "unique" symbols among all libraries, and two libstdc++ that share their locale tables crash.
"""

import functools
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tools import toolchain
from tools.paths import BUILD, PACKAGE

FOLDER = PACKAGE / "lib/bundled"
# A process must have a single unwinder, and every system has this one.
_SYSTEM_LIBRARIES = {"libgcc_s.so.1"}
_LINKER_SYMBOLS = {"__bss_start", "_edata", "_end", "_fini", "_init"}


def libraries_behind(binaries: Iterable[Path]) -> set[Path]:
    """The toolchain's libraries that these binaries need, directly or not."""
    found: set[Path] = set()
    for binary in binaries:
        found |= {*_needed(binary), *libraries_behind(set(_needed(binary)) - found)}
    return found


def bundled_path(library: Path) -> Path:
    return FOLDER / library.name.replace(".so", "-tenon.so", 1)


def install(binaries: dict[Path, Path], libraries: set[Path]) -> None:
    """Installs each binary at its target, and the libraries. What is up to date is left alone."""
    targets = binaries | {library: bundled_path(library) for library in libraries}
    outdated = {
        source: target
        for source, target in targets.items()
        if not target.exists() or target.stat().st_mtime_ns != source.stat().st_mtime_ns
    }
    renames = BUILD / "renamed_symbols.txt"
    if outdated.keys() & libraries or not renames.exists():
        outdated = targets
        BUILD.mkdir(exist_ok=True)
        renames.write_text("".join(f"{name} {name}.tenon\n" for name in _symbols(libraries)))
    for source, target in outdated.items():
        _install(source, target, renames)


def _patchelf(*arguments: str | Path) -> str:
    program = toolchain.environment("cc") / "bin/patchelf"
    return subprocess.check_output([program, *arguments], text=True)


@functools.cache
def _needed(binary: Path) -> list[Path]:
    folder = toolchain.environment("cc") / "lib"
    names = _patchelf("--print-needed", binary).split()
    return [folder / n for n in names if n not in _SYSTEM_LIBRARIES and (folder / n).exists()]


def _symbols(libraries: set[Path]) -> list[str]:
    listing = [str(toolchain.cc_tool("nm")), "--dynamic", "--defined-only", "--portability"]
    listing += map(str, libraries)
    lines = map(str.split, subprocess.check_output(listing, text=True).splitlines())
    # An absolute symbol is the name of a version.
    names = {line[0].partition("@")[0] for line in lines if len(line) > 2 and line[1] != "A"}
    return sorted(names - _LINKER_SYMBOLS)


def _install(source: Path, target: Path, renames: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(target.name + ".partial")
    subprocess.run([toolchain.cc_tool("strip"), "-o", partial, source], check=True)
    partial.chmod(0o755)
    _patchelf("--rename-dynamic-symbols", renames, partial)
    if needed := _needed(source):
        pairs = [("--replace-needed", each.name, bundled_path(each).name) for each in needed]
        _patchelf(*(word for pair in pairs for word in pair), partial)
    if target.parent == FOLDER:
        _patchelf("--set-soname", target.name, partial)
    folders = [FOLDER, *([] if target.parent == FOLDER else [FOLDER.parent])]
    search_path = ":".join(f"$ORIGIN/{os.path.relpath(f, target.parent)}" for f in folders)
    # As an RPATH, it wins over LD_LIBRARY_PATH.
    _patchelf("--force-rpath", "--set-rpath", search_path, partial)
    modified = source.stat().st_mtime_ns
    os.utime(partial, ns=(modified, modified))
    partial.replace(target)
