import argparse
import os
import sys

import tenon

from bench import accuracy, breadth, bridge, calls, roofline, startup, steady
from bench.checks import RefusedError
from bench.models import MODELS, Sizes
from bench.runtimes import RUNTIMES, Settings
from bench.suites import SUITES

BREADTH = {
    "hub": breadth.hub,
    "operators": breadth.each_operator,
    "calls": calls.report,
    "bridge": bridge.report,
    "accuracy": accuracy.report,
}


def parser_of_flags() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Compare Tenon with its peers, interleaved."
    )
    parser.add_argument("models", nargs="*", metavar="MODEL", help="by default, all of a suite")
    parser.add_argument(
        "--only", choices=["startup", *SUITES, *BREADTH], help="by default, steady and startup"
    )
    parser.add_argument("--provider", default="cpu")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--isa", choices=["best", "avx2"], default="best")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=9, help="turns that each runtime gets")
    sizes = parser.add_argument_group("sizes in the steady state, for the models that allow them")
    sizes.add_argument("--batch", type=int, default=1)
    sizes.add_argument("--sequence", type=int, default=128)
    sizes.add_argument("--image", type=int, nargs=2, default=(224, 224), metavar=("H", "W"))
    sizes.add_argument("--changing", action="store_true", help="a new sequence length in each call")
    return parser


def main() -> int:
    parser = parser_of_flags()
    flags = parser.parse_args()
    settings = Settings(flags.threads, flags.provider, flags.precision, flags.isa)
    if flags.isa == "avx2":
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"  # OpenVINO reads it.
    if flags.only in BREADTH:
        BREADTH[flags.only](flags.models, settings, flags.rounds)
        return 0
    suite = MODELS if flags.only == "startup" else SUITES[flags.only or "steady"]
    if unknown := set(flags.models) - set(suite):
        parser.error(f"there is no model {', '.join(unknown)}; choose from {', '.join(suite)}")
    sizes = Sizes(flags.batch, flags.sequence, tuple(flags.image), flags.changing)
    models = {name: suite[name] for name in flags.models or suite if suite[name].allows(sizes)}
    for model in models.values():
        model.fetch()

    versions = ", ".join(f"{name} {RUNTIMES[name].version()}" for name in steady.NAMES)
    (provider,) = (each for each in tenon.providers() if each["name"] == flags.provider)
    if flags.precision == "bf16" and "bfloat16" not in provider["devices"][0]:
        parser.error(f"{flags.provider} has no bf16 on {provider['devices'][0]}")
    print(f"{versions}; {flags.provider}: {provider['devices'][0]}")
    operations, bandwidth = roofline.ceilings(flags.threads)
    print(f"{operations / 1e9:.0f} GFLOP/s and {bandwidth / 1e9:.0f} GB/s at most")
    print(f"{settings}\n{sizes}", flush=True)
    name = ""
    try:
        if flags.only != "startup":
            rows = {}
            for name, model in models.items():
                rows[name] = steady.measure(model, settings, sizes, flags.rounds)
            steady.report(rows)
        if flags.only in (None, "startup"):
            rows = {}
            for name in [each for each in models if each in MODELS]:
                rows[name] = startup.measure(MODELS[name], settings, flags.rounds)
            startup.report(rows)
    except RefusedError as error:
        print(f"{name} is refused: {error}", file=sys.stderr)
        return 1
    return 0


sys.exit(main())
