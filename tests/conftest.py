import pytest

from tests import helpers
from tools import build_backend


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


@pytest.fixture(params=["cpu", "onednn"])
def provider(request, monkeypatch):
    """Runs the test once with each provider as the default of tests.helpers."""
    monkeypatch.setattr(helpers, "PROVIDERS", [*dict.fromkeys([request.param, "cpu"])])
    return request.param


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    return build_backend.write_wheel(tmp_path_factory.mktemp("dist"))
