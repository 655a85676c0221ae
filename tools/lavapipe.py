"""Vulkan on the processor, for machines without a GPU."""

from tools import toolchain


def environment() -> dict[str, str]:
    """Variables that give a process the pinned loader, and lavapipe as its only device."""
    prefix = toolchain.environment("lavapipe")
    # The driver needs a newer libstdc++ than most systems have. All else stays the system's.
    libraries = prefix / "exposed"
    libraries.mkdir(exist_ok=True)
    for name in ["libvulkan.so.1", "libstdc++.so.6", "libVkLayer_khronos_validation.so"]:
        if not (libraries / name).exists():
            (libraries / name).symlink_to(prefix / "lib" / name)
    return {
        "LD_LIBRARY_PATH": str(libraries),
        "VK_DRIVER_FILES": str(prefix / "share/vulkan/icd.d/lvp_icd.x86_64.json"),
        "VK_LAYER_PATH": str(prefix / "share/vulkan/explicit_layer.d"),
    }
