"""The samples that do a job with a hub model."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets

from tests.helpers import ROOT

pytestmark = pytest.mark.full

LINES = ["Knead the dough for ten minutes.", "The train leaves at noon.", "Cats sleep all day."]


def sample(name, *arguments, folder):
    command = [sys.executable, ROOT / f"samples/apps/{name}.py", *arguments]
    private = {"RAY_USAGE_STATS_ENABLED": "0"}
    return subprocess.check_output(
        command, text=True, cwd=folder, env=os.environ | private, timeout=300
    )


def test_classifying_an_image(tmp_path):
    photo = Path(sklearn.datasets.__file__).parent / "images/china.jpg"
    first = sample("classify_image", photo, folder=tmp_path)
    assert "monastery" in first
    assert sample("classify_image", photo, folder=tmp_path) == first


def test_searching_by_meaning(tmp_path):
    (tmp_path / "lines.txt").write_text("\r\n\r\n".join(LINES), "utf-8-sig")
    printed = sample("semantic_search", "lines.txt", "How is bread made?", folder=tmp_path)
    assert printed.splitlines()[0].endswith(f"  {LINES[0]}")


def test_ray_actors_share_one_copy_of_the_weights(tmp_path, monkeypatch):
    lines = [f"{LINES[i % 3]} {i}" for i in range(3000)]
    (tmp_path / "lines.txt").write_text("\n".join(lines))
    printed = sample("embed_on_ray", "lines.txt", "vectors.npy", folder=tmp_path)
    reports = re.findall(r"shares (\d+) MB of weights, and has (\d+) MB", printed)
    assert len(reports) == 2
    assert all(int(shared) > 80 and int(own) == 0 for shared, own in reports)

    monkeypatch.syspath_prepend(ROOT / "samples/apps")
    from semantic_search import Embedder

    vectors = np.load(tmp_path / "vectors.npy")
    np.testing.assert_allclose(vectors[::100], Embedder()(lines[::100]), atol=1e-5)
