"""The rule that builds a provider plugin."""

def tenon_plugin(name, deps = [], linkopts = [], **attributes):
    """Builds libtenon_NAME.so, which exports one symbol and leaves none undefined.

    Args:
      name: The provider's name.
      deps: Its libraries. The ABI's headers are added.
      linkopts: Further flags for the linker.
      **attributes: Passed to cc_binary.
    """
    script = Label("//plugin_api/abi:plugin.lds")
    native.cc_binary(
        name = "libtenon_%s.so" % name,
        additional_linker_inputs = [script],
        linkopts = linkopts + [
            "-Wl,--version-script=$(location %s)" % script,
            "-Wl,-z,defs",
        ],
        linkshared = True,
        deps = deps + [Label("//plugin_api/abi")],
        **attributes
    )
