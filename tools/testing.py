"""./dev test: the C++ unit tests under Bazel, then the tests of the installed package."""

import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from tools import bazel, lavapipe, python_env, stage
from tools.paths import BUILD, ROOT


def main(arguments: list[str]) -> int:
    is_full = "--full" in arguments
    selection = [argument for argument in arguments if argument != "--full"]
    python_env.install("test")
    if is_full:
        python_env.install("models")
    stage.stage()
    bazel.run("build", "//...").check_returncode()

    reports = [BUILD / "pytest.xml"]
    status = 0
    if not selection:
        status = bazel.run("test", "//...").returncode
        for target in bazel.run("query", "tests(//...)", capture=True).stdout.split():
            reports.append(ROOT / "bazel-testlogs" / target[2:].replace(":", "/") / "test.xml")
    reports[0].unlink(missing_ok=True)
    marks = [] if is_full else ["-m", "not full"]
    pytest = [str(python_env.PYTHON), "-m", "pytest", "-q", f"--junitxml={reports[0]}"]
    status |= subprocess.call(
        [*pytest, *marks, *selection], cwd=ROOT, env=os.environ | lavapipe.environment()
    )

    passed, failed, skipped = map(sum, zip(*map(_count, reports), strict=True))
    failed = max(failed, int(status != 0))
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(failed != 0)


def _count(report: Path) -> tuple[int, int, int]:
    """The cases that passed, failed and were skipped. A missing report is one failure."""
    if not report.exists():
        return 0, 1, 0
    outcomes = [
        {child.tag for child in case} for case in ElementTree.parse(report).iter("testcase")
    ]
    failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
    skipped = sum("skipped" in tags for tags in outcomes)
    return len(outcomes) - failed - skipped, failed, skipped
