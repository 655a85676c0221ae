import argparse
import sys

import tenon

from bench import breadth, startup, steady
from bench.checks import RefusedError
from bench.models import MODELS
from bench.runtimes import RUNTIMES, Settings


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description="Compare Tenon with its peers, interleaved."
    )
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of: {', '.join(MODELS)}")
    parser.add_argument(
        "--only",
        choices=["steady", "startup", "hub", "operators"],
        help="by default, the first two; the others take their own names as MODEL",
    )
    parser.add_argument("--provider", default="cpu")
    parser.add_argument("--precision", choices=["f32", "bf16"], default="f32")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--batch", type=int, default=1, help="for the steady state")
    parser.add_argument("--sequence", type=int, default=128, help="for the steady state")
    parser.add_argument("--rounds", type=int, default=9, help="turns that each runtime gets")
    flags = parser.parse_args()
    settings = Settings(flags.threads, flags.provider, flags.precision)
    if flags.only in ("hub", "operators"):
        (breadth.hub if flags.only == "hub" else breadth.each_operator)(
            flags.models, settings, flags.rounds
        )
        return 0
    if unknown := set(flags.models) - set(MODELS):
        parser.error(f"there is no model {', '.join(unknown)}; choose from {', '.join(MODELS)}")
    models = [MODELS[name] for name in flags.models or MODELS]
    for model in models:
        model.fetch()

    versions = ", ".join(f"{name} {RUNTIMES[name].version()}" for name in steady.NAMES)
    (provider,) = (each for each in tenon.providers() if each["name"] == flags.provider)
    if flags.precision == "bf16" and "bfloat16" not in provider["devices"][0]:
        parser.error(f"{flags.provider} has no bf16 on {provider['devices'][0]}")
    print(f"{versions}; {flags.provider}: {provider['devices'][0]}")
    print(f"{flags.precision}, {flags.threads} threads")
    print(f"batch {flags.batch}, sequence {flags.sequence}", flush=True)
    suites = {
        "steady": (
            lambda m: steady.measure(m, settings, flags.batch, flags.sequence, flags.rounds),
            steady.report,
        ),
        "startup": (lambda m: startup.measure(m, settings, flags.rounds), startup.report),
    }
    for name in [flags.only] if flags.only else suites:
        measure, report = suites[name]
        rows = {}
        for model in models:
            try:
                rows[model.name] = measure(model)  # type: ignore[no-untyped-call]
            except RefusedError as error:
                print(f"{model.name} is refused: {error}", file=sys.stderr)
                return 1
        report(rows)
    return 0


sys.exit(main())
