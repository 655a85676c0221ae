load("//plugin_api:plugin.bzl", "tenon_plugin")

# The same provider, with its compiler and without.
[
    tenon_plugin(
        name = name,
        srcs = glob(["*.h"]) + [
            "device.cc",
            "plugin.cc",
            "program_cache.cc",
            "silicon.cc",
            "units.cc",
            compiler,
        ],
        copts = ["-fvect-cost-model=dynamic"],
        linkopts = [
            "-pthread",
            "-static-libgcc",
            "-static-libstdc++",
        ],
        deps = [
            "//plugin_api/sdk",
            "//plugin_api/sdk:operators",
        ],
    )
    for name, compiler in {
        "simulated": "compiler.cc",
        "simulated_run_only": "no_compiler.cc",
    }.items()
]
