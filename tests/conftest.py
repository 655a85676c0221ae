import os

import pytest

from tests import helpers
from tools import build_backend, lavapipe

# ./dev test starts this process with lavapipe's libraries. Others get them only where they need
# them, since the newer libstdc++ among them would hide a fault of the package.
os.environ.pop("LD_LIBRARY_PATH", None)
# A report of the validation layers ends the process. To read it, run that test with -s.
os.environ |= {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG,VK_DBG_LAYER_ACTION_BREAK",
    "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "error,warn",
    "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
}


@pytest.fixture(autouse=True)
def cache_dir(tmp_path, monkeypatch):
    """Each test gets an empty default cache, and none of the caller's settings."""
    for name in ["TENON_CACHE_LIMIT", "TENON_CACHE_SEALED", "TENON_LOG", "TENON_PLUGIN_PATH"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TENON_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(params=[True, False], ids=["optimized", "plain"])
def optimize(request):
    return request.param


@pytest.fixture(scope="session")
def open_vulkan_device():
    """While any session lives, the device keeps its pipelines."""
    with helpers.session(helpers.model("y = Neg(x)", {"x": 1.0}), providers=["vulkan"]):
        yield


@pytest.fixture
def vulkan(open_vulkan_device, monkeypatch):
    """Lets the test's processes use lavapipe too."""
    monkeypatch.setenv("LD_LIBRARY_PATH", lavapipe.environment()["LD_LIBRARY_PATH"])


@pytest.fixture(params=["cpu", "onednn", "vulkan"])
def provider(request, monkeypatch):
    """Runs the test once with each provider as the default of tests.helpers."""
    if request.param == "vulkan":
        request.getfixturevalue("vulkan")
    monkeypatch.setattr(helpers, "PROVIDERS", [*dict.fromkeys([request.param, "cpu"])])
    return request.param


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_backend.write_wheel(tmp_path_factory.mktemp("dist"))
