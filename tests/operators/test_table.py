import subprocess
import sys

from tests.helpers import ROOT


def test_the_operator_table_is_current(tmp_path, vulkan):
    subprocess.run([sys.executable, "-m", "tools.operator_table", tmp_path / "page.md"], check=True)
    assert (tmp_path / "page.md").read_text() == (ROOT / "docs/operators.md").read_text(), (
        "run ./dev operators"
    )
