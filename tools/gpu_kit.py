"""./dev package --gpu-kit: a bundle that tests and times `vulkan` on an offline machine."""

import subprocess
import tarfile
from pathlib import Path

from tools import python_env, stage, toolchain
from tools.paths import PACKAGE, ROOT

NAME = "tenon-gpu-kit"


def write(folder: Path) -> Path:
    """Packs the staged programs, which need no Python, with ONNX's cases and the benchmark."""
    python_env.install("test")
    locate = [str(python_env.PYTHON), "-c", "import onnx; print(onnx.__path__[0])"]
    cases = Path(subprocess.check_output(locate, text=True).strip(), "backend/test/data")
    files = {
        "run": ROOT / "tools/gpu_kit.sh",
        "loader/libvulkan.so.1": (
            toolchain.environment("lavapipe") / "lib/libvulkan.so.1"
        ).resolve(),
        "onnx-cases": cases,
    }
    for file in stage.package_files():
        place = file.relative_to(PACKAGE)
        if place.parts[0] in ("bin", "lib", "licenses") and not any(
            word in str(place) for word in ("dnn", "openvino", "cmake")
        ):
            files[f"tenon/{place}"] = file
    for notice, place in stage.licences(toolchain.environment("lavapipe"), {"lib/libvulkan.so.1"}):
        files[f"tenon/{place.relative_to(PACKAGE)}"] = notice
    files |= {str(file.relative_to(ROOT)): file for file in ROOT.glob("bench/**/*.py")}

    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{NAME}.tar.xz"
    with tarfile.open(path, "w:xz", preset=1, dereference=True) as archive:
        for name, source in files.items():
            archive.add(source, f"{NAME}/{name}")
    return path
