"""The size limit, sealed folders, and `tenon cache`."""

import os
import pty
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tenon

from tests.cache.common import (
    IDS,
    assert_answers,
    entries,
    snapshot,
    start,
    truth,
    warm,
    weights,
    write,
)
from tests.helpers import PACKAGE, PARTIAL, TENON, cli, cli_json, model, ones, save


def size(folder):
    return sum(path.stat().st_size for path in entries(folder))


def test_the_least_recently_used_model_is_evicted(tmp_path, cache_dir, monkeypatch):
    a, b, c = (write(tmp_path / f"{seed}.onnx", weights(seed=seed)) for seed in range(3))
    start(a)
    limit = 2 * size(cache_dir) + 100
    monkeypatch.setenv("TENON_CACHE_LIMIT", str(limit))
    for path in (b, a, c):
        start(path)
        assert size(cache_dir) <= limit
    assert [start(path)[1]["cache_misses"] for path in (a, c, b)] == [0, 0, 4]


def test_a_model_larger_than_the_limit_still_runs(tmp_path, cache_dir, monkeypatch, capfd):
    monkeypatch.setenv("TENON_CACHE_LIMIT", "100kB")
    path = write(tmp_path / "m.onnx")
    cold, again = (assert_answers(path, weights()) for _ in range(2))
    assert 0 < size(cache_dir) <= 100_000
    assert 0 < again["packed_bytes"] < cold["packed_bytes"]
    assert capfd.readouterr().err.count("does not fit its limit of 100000 bytes") == 1
    assert "not all that was packed" in cli("cache", "warm", path, status=1).stderr


def test_the_default_limit(tmp_path, cache_dir, monkeypatch):
    start(write(tmp_path / "m.onnx"))
    half = shutil.disk_usage(cache_dir).free / 2
    assert cli_json("cache", "list")["limit"] == pytest.approx(min(10e9, half), rel=0.05)
    monkeypatch.setenv("TENON_CACHE_LIMIT", "1.5 GiB")
    assert cli_json("cache", "list")["limit"] == 1.5 * 2**30
    monkeypatch.setenv("TENON_CACHE_LIMIT", "lots")
    with pytest.raises(
        tenon.InvalidArgumentError, match="TENON_CACHE_LIMIT is 'lots', expected a size"
    ):
        start(write(tmp_path / "other.onnx"))


def test_list_prune_and_clear_touch_only_tenons_files(tmp_path, cache_dir):
    other_release = cache_dir / "store-v2/cpu/00.blob"
    bystanders = [cache_dir / "notes.blob", cache_dir / "photos/2026/a.blob"]
    for path in [other_release, *bystanders]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(1000))
    os.utime(other_release, (0, 0))
    old, new = (write(tmp_path / f"{seed}.onnx", weights(seed=seed)) for seed in range(2))
    start(old)
    start(new)

    listed = cli_json("cache", "verify")
    assert len(listed["entries"]) == 9 and other_release.exists()
    assert "9 entries" in cli("cache", "list").stdout
    pruned = cli_json("cache", "prune", "--limit", listed["bytes"] // 2)
    assert pruned["removed_entries"] == 5 and not other_release.exists()
    assert start(new)[1]["cache_misses"] == 0
    assert cli_json("cache", "clear")["bytes"] == 0
    assert entries(cache_dir) == bystanders


def test_a_sealed_folder_moves_to_another_user_without_a_home(tmp_path, cache_dir):
    built = tmp_path / "built"
    path = write(built / "m.onnx", external=True)
    np.save(built / "ids.npy", IDS)
    warm(path)  # Sealing must not rely on what the ordinary cache has.
    assert warm(path, "--seal", built / "sealed", umask=0o077)["packed_bytes"] > 150_000
    shutil.rmtree(cache_dir)

    with tempfile.TemporaryDirectory() as name:
        image = Path(name)
        shutil.copytree(built, image, dirs_exist_ok=True)
        shutil.copytree(PACKAGE, image / "tenon")
        (image / "m.onnx.data").chmod(0o644)
        for each in [image, *image.rglob("*")]:
            each.chmod(each.stat().st_mode & 0o555)
        before = snapshot(image)
        # Only root can become another user. For anyone else, the modes alone make it read-only.
        user = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
        keywords = user | {"executable": image / "tenon/bin/tenon", "cwd": image}
        environment = {"TENON_CACHE_SEALED": "sealed"}
        stats = warm("m.onnx", env=environment, **keywords)
        assert (stats["cache_hits"], stats["packed_bytes"]) == (3, 0)
        (y,) = cli_json("run", "m.onnx", "-i", "ids=ids.npy", env=environment, **keywords)
        assert np.float32(y["values"]).tolist() == truth(weights()).ravel().tolist()

        read_only = cli("run", "m.onnx", env={"TENON_CACHE_DIR": "cache"}, **keywords)
        assert read_only.stderr.count("cannot write to the cache") == 1
        assert snapshot(image) == before


def test_a_sealed_folder_lies_under_the_writable_one(tmp_path, cache_dir, capfd):
    sealed, values = tmp_path / "sealed", weights()
    warm(write(tmp_path / "m.onnx"), "--seal", sealed)
    victim = entries(sealed / "store-v1/core")[0]
    victim.chmod(0o644)
    victim.write_bytes(bytes(victim.stat().st_size))
    before = snapshot(sealed)

    values["second"] = -values["second"]
    path = write(tmp_path / "m.onnx", values)
    assert assert_answers(path, values, sealed=[sealed])["miss_reasons"] == {
        "absent": 2,
        "damaged": 1,
    }
    assert assert_answers(path, values, sealed=[sealed])["cache_misses"] == 0
    assert assert_answers(path.read_bytes(), values, sealed=sealed)["cache_hits"] == 1
    assert (len(entries(cache_dir)), snapshot(sealed)) == (3, before)

    start(path, sealed=[tmp_path / "typo"])
    assert "typo' is not a sealed cache" in capfd.readouterr().err


def test_slow_work_shows_a_progress_bar_on_a_terminal_only(tmp_path):
    path = save(model("y = Add(x, w)", {"x": ones(1)}, "y", {"w": ones(9)}), tmp_path / "m.onnx")

    def on_a_terminal(*flags):
        reader, terminal = pty.openpty()
        subprocess.run(
            [TENON, "cache", "warm", path, *flags], stdout=terminal, stderr=terminal, check=True
        )
        shown = os.read(reader, 1 << 16).decode()
        os.close(reader)
        os.close(terminal)
        return shown

    slowly = ["-p", PARTIAL, "--option", "partial.quirk=slow_pack"]
    assert "packing slowly [###" in on_a_terminal(*slowly)
    assert "%" not in on_a_terminal(*slowly)  # Now that it is cached, it is quick.
    assert cli("run", path, "--no-cache", *slowly).stderr.count("%") == 0
