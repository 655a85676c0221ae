"""The PEP 517 backend: `pip install` of the repository builds with the pinned toolchain."""

import io
import platform
import subprocess
import sys
import tarfile
from pathlib import Path

from pyproject_metadata import StandardMetadata
from wheel.wheelfile import WheelFile

from tools import bazel, stage
from tools.paths import PYPROJECT, ROOT, SITE

_METADATA = StandardMetadata.from_pyproject(PYPROJECT, ROOT)
_NAME = f"{_METADATA.canonical_name.replace('-', '_')}-{_METADATA.version}"


def write_wheel(folder: Path) -> Path:
    """Packs what is staged."""
    python = "cp{}{}".format(*sys.version_info)
    tag = f"{python}-{python}-manylinux_2_28_{platform.machine()}"  # The pinned sysroot's glibc.
    scripts = "".join(f"{name} = {target}\n" for name, target in _METADATA.scripts.items())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{_NAME}-{tag}.whl"
    with WheelFile(path, "w") as wheel:
        for file in stage.package_files():
            wheel.write(file, str(file.relative_to(SITE)))
        for name, text in {
            "METADATA": str(_METADATA.as_rfc822()),
            "WHEEL": f"Wheel-Version: 1.0\nGenerator: tenon\nRoot-Is-Purelib: false\nTag: {tag}\n",
            "entry_points.txt": f"[console_scripts]\n{scripts}",
        }.items():
            wheel.writestr(f"{_NAME}.dist-info/{name}", text)
    return path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    try:
        stage.stage()
    finally:
        bazel.run("shutdown")  # pip is about to delete the folder that the server runs in.
    return write_wheel(Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    path = Path(sdist_directory, f"{_NAME}.tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for file in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
            archive.add(ROOT / file, f"{_NAME}/{file}")
        metadata = bytes(_METADATA.as_rfc822())
        entry = tarfile.TarInfo(f"{_NAME}/PKG-INFO")
        entry.size = len(metadata)
        archive.addfile(entry, io.BytesIO(metadata))
    return path.name
