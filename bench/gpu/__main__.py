import argparse
import sys
from pathlib import Path

from bench.checks import RefusedError
from bench.gpu.compare import compare
from bench.gpu.networks import NETWORKS


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="bench --gpu", description="Compare the vulkan provider with its peers, interleaved."
    )
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"of: {', '.join(NETWORKS)}")
    parser.add_argument("--tenon", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--precision", choices=["f32", "f16"], default="f32")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each runtime gets")
    flags = parser.parse_args()
    if unknown := set(flags.models) - set(NETWORKS):
        parser.error(f"there is no model {', '.join(unknown)}; choose from {', '.join(NETWORKS)}")
    try:
        compare(flags.tenon.resolve(), flags.models or [*NETWORKS], flags.precision, flags.rounds)
    except RefusedError as error:
        print(f"refused: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
