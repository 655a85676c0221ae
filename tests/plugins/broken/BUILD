load("//plugin_api:plugin.bzl", "tenon_plugin")

# test_conform.py says which check must find each.
FAULTS = """
    sound sound_own_cache
    assumes_zeros bound_to_process bound_to_thread claims_nothing claims_unknown crash drops_nan
    flushes_subnormals global_state half_precision hang ignores_failure keeps_borrowed keeps_graph
    keyed_by_name leaks_blob leaks_descriptor leaks_memory leaks_weight lingering_thread needs_store
    no_size nondeterministic overread overrun own_cache_keyed_by_name own_cache_tells_secrets
    own_cache_unchecked race recipe_has_address recipe_lacks_attribute rejects_empty stale_shape
    steps_by_sizeof writes_input wrong_tail
"""

[
    tenon_plugin(
        name = fault,
        testonly = True,
        srcs = [
            "plugin.c",
            "weights.c",
            "weights.h",
        ],
        linkopts = ["-pthread"],
        local_defines = [
            "_POSIX_C_SOURCE=200809L",
            "FAULT=\\\"%s\\\"" % fault,
        ],
    )
    for fault in FAULTS.replace("\n", " ").split(" ")
    if fault
]
