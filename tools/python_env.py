"""The virtual environment that ./dev runs in. Uses the standard library alone."""

import subprocess
import sys
import venv

from tools.paths import PYPROJECT, TOOLCHAIN

PREFIX = TOOLCHAIN / "venv"
PYTHON = PREFIX / "bin/python"
GROUPS: dict[str, list[str]] = PYPROJECT["dependency-groups"] | {
    "build": PYPROJECT["build-system"]["requires"],
    "runtime": PYPROJECT["project"]["dependencies"],
}


def install(group: str, *, upgrade: bool = False) -> None:
    """Installs a dependency group of pyproject.toml, unless it is there already."""
    wanted = "\n".join(GROUPS[group])
    stamp = PREFIX / f"{group}.installed"
    if not upgrade and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing the Python packages for '{group}'", file=sys.stderr)
    if not (PREFIX / "bin/pip").exists():
        venv.create(PREFIX, with_pip=True)
    flags = ["--quiet", "--disable-pip-version-check", *(["--upgrade"] if upgrade else [])]
    subprocess.run([PYTHON, "-m", "pip", "install", *flags, *GROUPS[group]], check=True)
    stamp.write_text(wanted)
