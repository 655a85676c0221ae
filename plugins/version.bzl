"""The version of a plugin of this workspace."""

load("//:version.bzl", "VERSION")

def plugin_version(name):
    """Writes NAME.h, which defines TENON_PLUGIN_VERSION.

    The version keys the weight cache. With a digest of the sources in it, a build between two
    releases never reads what another build packed differently.

    Args:
      name: The header's name, without its suffix.
    """
    native.genrule(
        name = name,
        srcs = native.glob([
            "**/*.cc",
            "**/*.h",
            "shaders/*",
        ]) + ["//plugin_api/sdk:sources"],
        outs = [name + ".h"],
        cmd = """echo '#define TENON_PLUGIN_VERSION "%s+'$$(cat $(SRCS) | sha256sum | cut -c1-12)'"' > $@""" % VERSION,
    )
