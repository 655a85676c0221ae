"""Damaged entries, failing disks, and processes that race or die."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon

from tests.cache.common import IDS, assert_answers, entries, start, truth, warm, weights, write
from tests.helpers import PARTIAL, PLUGINS, TENON, cli, cli_json, model, ones, save

DAMAGES = {
    "flipped": lambda data: data[:100] + bytes([data[100] ^ 1]) + data[101:],
    "flipped in the key": lambda data: data[:-41] + bytes([data[-41] ^ 1]) + data[-40:],
    "flipped in the footer": lambda data: data[:-36] + bytes([data[-36] ^ 1]) + data[-35:],
    "half zeroed": lambda data: bytes(len(data) // 2) + data[len(data) // 2 :],
    "zeroed": lambda data: bytes(len(data)),
    "truncated": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "extended": lambda data: data + b"\0",
}


def overwrite(path, content):
    """In place, and with its modification time put back."""
    before = path.stat()
    time.sleep(0.02)
    path.chmod(0o600)
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_a_miss_and_is_rebuilt(tmp_path, cache_dir, damage):
    path = write(tmp_path / "m.onnx")
    start(path)
    assert len(entries(cache_dir)) == 4
    for entry in entries(cache_dir):
        overwrite(entry, DAMAGES[damage](entry.read_bytes()))
        assert assert_answers(path, weights())["miss_reasons"] == {"damaged": 1}
        assert assert_answers(path, weights())["cache_misses"] == 0


def test_an_entry_under_another_name_is_foreign(tmp_path, cache_dir):
    path = write(tmp_path / "m.onnx")
    start(path)
    first, second = entries(cache_dir / "store-v1/cpu")
    overwrite(first, second.read_bytes())
    assert assert_answers(path, weights())["miss_reasons"] == {"foreign": 1}
    assert assert_answers(path, weights())["cache_misses"] == 0


@pytest.mark.parametrize("damage", ["flipped", "half zeroed", "extended", "emptied"])
def test_a_damaged_journal_costs_nothing(tmp_path, cache_dir, damage):
    path = write(tmp_path / "m.onnx")
    start(path)
    journal = cache_dir / "store-v1/journal"
    journal.write_bytes(DAMAGES[damage](journal.read_bytes()))
    assert assert_answers(path, weights())["cache_misses"] == 0
    assert journal.stat().st_size % 32 == 0


def test_verify_removes_what_is_damaged(tmp_path, cache_dir):
    start(write(tmp_path / "m.onnx"))
    assert cli_json("cache", "verify")["damaged"] == []
    victim = entries(cache_dir)[0]
    overwrite(victim, DAMAGES["flipped"](victim.read_bytes()))
    assert cli_json("cache", "verify", status=1)["damaged"] == [str(victim)]
    assert len(entries(cache_dir)) == 3


class Job:
    """`tenon run` on one model, with the answer that it must give."""

    def __init__(self, folder, width=128):
        values = weights(width)
        np.save(folder / "ids.npy", IDS)
        self.path = write(folder / "m.onnx", values)
        self.arguments = ["run", self.path, "-i", f"ids={folder / 'ids.npy'}"]
        self.expected = truth(values).ravel().tolist()

    def check(self, **keywords):
        result = cli(*self.arguments, "--json", **keywords)
        values = json.loads(result.stdout)[0]["values"]
        assert np.float32(values).tolist() == self.expected
        return result.stderr


@pytest.mark.parametrize("failure", ["full disk", "file size limit", "not a folder"])
def test_a_disk_that_fails_is_reported_once_and_changes_no_answer(tmp_path, cache_dir, failure):
    job = Job(tmp_path)
    if failure == "not a folder":
        cache_dir.touch()
    keywords = {
        "full disk": {"env": os.environ | {"LD_PRELOAD": str(PLUGINS / "libfull_disk.so")}},
        "file size limit": {
            "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        },
    }.get(failure, {})
    (warning,) = job.check(**keywords).splitlines()
    assert "cannot write to the cache" in warning
    assert not list(tmp_path.rglob("*.partial"))
    assert "not all" in cli("cache", "warm", job.path, status=1, **keywords).stderr

    if failure == "not a folder":
        cache_dir.unlink()
    assert job.check() == ""
    assert warm(job.path)["cache_misses"] == 0


def test_eight_cold_processes_pack_each_weight_once(tmp_path, cache_dir):
    job = Job(tmp_path, width=1024)
    alone = warm(job.path)["packed_bytes"]
    for _ in range(3):
        shutil.rmtree(cache_dir)
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(lambda _: warm(job.path)["packed_bytes"], range(8))) == alone
            shutil.rmtree(cache_dir)
            assert set(pool.map(lambda _: job.check(), range(8))) == {""}


@pytest.mark.parametrize("in_memory", [False, True])
def test_eight_cold_threads_pack_each_weight_once(tmp_path, in_memory):
    path = write(tmp_path / "m.onnx", weights(1024))
    alone = tenon.Session(path, cache_dir=tmp_path / "other").stats()["packed_bytes"]
    assert alone >= sum(value.nbytes for name, value in weights(1024).items() if name != "bias")
    source = path.read_bytes() if in_memory else path
    with ThreadPoolExecutor(8) as pool:
        sessions = list(pool.map(lambda _: tenon.Session(source), range(8)))
    assert sum(session.stats()["packed_bytes"] for session in sessions) == alone


def test_loads_survive_a_cache_that_is_cleared_again_and_again(tmp_path):
    job = Job(tmp_path, width=512)
    with ThreadPoolExecutor(2) as pool:
        runs = pool.map(lambda _: job.check(), range(30))
        for _ in range(60):
            cli("cache", "clear")
        assert set(runs) == {""}


def test_a_killed_builder_blocks_no_one(tmp_path):
    proto = model("y = Add(x, w)", {"x": ones(1)}, "y", {"w": ones(20_000)})
    arguments = ["cache", "warm", save(proto, tmp_path / "m.onnx"), "-p", PARTIAL]
    slow = [TENON, *arguments, "--option", "partial.quirk=slow_pack"]
    with subprocess.Popen(
        slow, stderr=subprocess.PIPE, env=os.environ | {"TENON_LOG": "info"}
    ) as builder:
        assert b"packing" in builder.stderr.readline()
        builder.send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(1) as pool:
            waiting = pool.submit(cli_json, *arguments)
            time.sleep(0.5)
            was_waiting = not waiting.done()
            builder.kill()
            assert was_waiting and waiting.result()["packed_bytes"] == 80_000


def test_a_kill_at_any_moment_of_a_cold_load(tmp_path, cache_dir):
    job = Job(tmp_path, width=1024)
    job.check()
    shutil.rmtree(cache_dir)
    began = time.perf_counter()
    job.check()
    duration = time.perf_counter() - began

    left_behind = set()
    for moment in np.random.default_rng(0).uniform(0.2 * duration, 1.1 * duration, 200):
        shutil.rmtree(cache_dir)
        with subprocess.Popen([TENON, *job.arguments], stdout=subprocess.DEVNULL) as process:
            time.sleep(moment)
            process.kill()
        left_behind.add(len(entries(cache_dir)))
        assert job.check() == ""
        assert len(entries(cache_dir)) == 4 and not list(cache_dir.rglob("*.partial"))
    assert len(left_behind) > 1  # The kills did land at different stages.
