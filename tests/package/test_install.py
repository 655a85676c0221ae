"""The package, installed into a fresh virtual environment outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.helpers import DIGITS, ROOT, in_new_process

PEERS = ["numpy", "onnx", "onnxruntime"]
CLEAN_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

SCRIPT = """
    import importlib, os, sys
    model, scope, *names = sys.argv[1:]
    if scope == "global":
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
    modules = {name: importlib.import_module(name) for name in names}
    numpy, onnx, onnxruntime, tenon = map(modules.get, ["numpy", "onnx", "onnxruntime", "tenon"])
    assert tenon.__file__.startswith(sys.prefix)

    images = numpy.random.default_rng(0).random((4, 1, 8, 8), dtype=numpy.float32)
    session = tenon.Session(model, cache=False)
    onnx.checker.check_model(model, full_check=True)
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"images": images})
    assert abs(session.run(None, {"images": images})[0] - expected).max() < 1e-5
    try:
        tenon.Session(b"junk")
    except tenon.InvalidModelError:
        print("fine")
    if torch := modules.get("torch"):
        tensor = torch.from_numpy(images).mT.contiguous().mT.requires_grad_()
        result = torch.from_dlpack(session.run(None, {"images": tensor})[0])
        assert torch.allclose(result, torch.from_numpy(expected), atol=1e-5)
    assert ".toolchain" not in open("/proc/self/maps").read()
"""


def install_and_check(folder, source, peers):
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    programs = folder / "venv/bin"
    keywords = {
        "cwd": folder,
        "env": CLEAN_ENVIRONMENT | {"TENON_CACHE_DIR": str(folder / "cache")},
    }
    subprocess.run([programs / "pip", "install", "--quiet", source, *peers], check=True, **keywords)
    # Which library is loaded first decides whose symbols the others bind to.
    for order in (["tenon", *peers], [*peers, "tenon"]):
        for scope in ("local", "global")[: 1 if "torch" in peers else 2]:
            result = in_new_process(
                SCRIPT, DIGITS, scope, *order, python=programs / "python", **keywords
            )
            assert result.stdout == "fine\n"
    printed = subprocess.check_output([programs / "tenon", "run", DIGITS], text=True, **keywords)
    assert printed.startswith("probabilities: float32[1, 10]")


def test_the_wheel(tmp_path, wheel):
    names = zipfile.ZipFile(wheel).namelist()
    for part in [
        "py.typed",
        "_native.pyi",
        "include/tenon/abi/plugin.h",
        "licenses/libonnx/LICENSE",
    ]:
        assert f"tenon/{part}" in names
    install_and_check(tmp_path, wheel, PEERS)


@pytest.mark.full
def test_the_wheel_beside_torch(tmp_path, wheel):
    install_and_check(tmp_path, wheel, [*PEERS, "torch"])


@pytest.mark.full
def test_pip_install_from_git(tmp_path):
    install_and_check(tmp_path, f"git+file://{ROOT}", [*PEERS, "torch"])
