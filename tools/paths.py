"""Where things are in the checkout."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = ROOT / ".toolchain"
BUILD = ROOT / "build"
# The installed package, exactly as the wheel carries it. Tests and benchmarks import it from here.
SITE = BUILD / "site"
PACKAGE = SITE / "tenon"
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
