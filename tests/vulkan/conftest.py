import pytest


@pytest.fixture(autouse=True)
def _on_lavapipe(vulkan):
    pass
