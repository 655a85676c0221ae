"""The package without Python, for C and C++ applications and plugins."""

import io
import platform
import tarfile
from pathlib import Path

from tools import stage
from tools.paths import PACKAGE, PYPROJECT

_VERSION = PYPROJECT["project"]["version"]
_PKG_CONFIG = f"""prefix=${{pcfiledir}}/../..

Name: Tenon
Description: {PYPROJECT["project"]["description"]}
Version: {_VERSION}
Cflags: -I${{prefix}}/include
Libs: -L${{prefix}}/lib -Wl,-rpath,${{prefix}}/lib -ltenon
"""


def write(folder: Path) -> Path:
    """Packs what is staged. Unpacked, it is also a Bazel repository."""
    name = f"tenon-sdk-{_VERSION}-linux-{platform.machine()}"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        for file in stage.package_files():
            if file.parent != PACKAGE:  # What lies at the top is Python's.
                archive.add(file, f"{name}/{file.relative_to(PACKAGE)}")
        for place, text in {
            "lib/pkgconfig/tenon.pc": _PKG_CONFIG,
            "WORKSPACE": "",
            "BUILD": (PACKAGE / "share/installed.BUILD").read_text(),
            "plugin.lds": (PACKAGE / "share/plugin.lds").read_text(),
        }.items():
            entry = tarfile.TarInfo(f"{name}/{place}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return path
