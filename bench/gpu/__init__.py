"""The `vulkan` provider against its peers. It needs no network, and no build for this Python."""
