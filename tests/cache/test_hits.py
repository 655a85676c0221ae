"""What is packed once is never packed again, and is shared."""

import os
import stat

import numpy as np
import pytest
import tenon

from tests.cache.common import (
    IDS,
    assert_answers,
    entries,
    network,
    snapshot,
    start,
    warm,
    weights,
    write,
)
from tests.helpers import (
    ISAS,
    PARTIAL,
    PLUGINS,
    cli,
    in_new_process,
    model,
    ones,
    rnd,
    save,
    session,
)


@pytest.mark.parametrize("external", [False, True])
def test_cold_warm_and_off_agree_bit_for_bit(tmp_path, external, optimize):
    path = write(tmp_path / "m.onnx", external=external)
    off, cold, warmed = (
        start(path, cache=cache, optimize=optimize) for cache in (False, True, True)
    )
    assert off[0].tobytes() == cold[0].tobytes() == warmed[0].tobytes()
    assert off[1]["mapped_bytes"] == 0 and set(off[1]["miss_reasons"]) == {"cache off"}
    assert cold[1]["miss_reasons"] == {"absent": 4} and cold[1]["packed_bytes"] > 150_000
    assert (warmed[1]["cache_hits"], warmed[1]["cache_misses"]) == (4, 0)
    assert warmed[1]["packed_bytes"] == warmed[1]["private_weight_bytes"] == 0
    assert warmed[1]["mapped_bytes"] == cold[1]["mapped_bytes"]


def test_a_second_process_writes_nothing_and_loads_no_parser(tmp_path, cache_dir):
    path = write(tmp_path / "m.onnx")
    warm(path)
    before = snapshot(cache_dir)
    script = """
        import sys, tenon
        session = tenon.Session(sys.argv[1])
        assert session.stats()["cache_misses"] == 0
        maps = open("/proc/self/maps").read()
        assert ".blob" in maps and not any(name in maps for name in ["protobuf", "m.onnx"])
    """
    in_new_process(script, path)
    assert snapshot(cache_dir) == before


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_second_session_adds_no_weights(tmp_path, in_memory):
    path = write(tmp_path / "m.onnx")
    source = path.read_bytes() if in_memory else path

    def mappings():
        with open("/proc/self/maps") as maps:  # noqa: PTH123
            return maps.read().count(str(tmp_path))

    with tenon.Session(source) as first:
        assert (first.stats()["private_weight_bytes"] > 150_000) == in_memory
        before = mappings()
        with tenon.Session(source) as second:
            assert second.stats()["private_weight_bytes"] == second.stats()["packed_bytes"] == 0
            assert mappings() == before
    assert mappings() == 0


def test_models_share_equal_tensors_under_other_names(tmp_path):
    values = weights()
    assert_answers(write(tmp_path / "a.onnx"), values)
    values["second"] = -values["second"]
    stats = assert_answers(
        save(network(values, "other_"), tmp_path / "b.onnx", external=True), values
    )
    assert (stats["cache_hits"], stats["packed_bytes"]) == (2, values["second"].nbytes)


def test_a_lazy_fold_is_never_stored_by_itself(tmp_path, cache_dir):
    half = rnd(256, 256).astype(np.float16)
    proto = model(
        "f = Cast<to=1>(w) t = Transpose(f) y = MatMul(x, t)", {"x": ones(1, 256)}, "y", {"w": half}
    )
    runner = tenon.Session(save(proto, tmp_path / "m.onnx"))
    assert [node["op"] for node in runner.explain()] == ["MatMul"]
    assert sum(path.stat().st_size for path in entries(cache_dir)) < 2 * half.nbytes + 5000
    for path in entries(cache_dir / "store-v1/cpu"):  # The stored graph must be able to redo it.
        path.unlink()
    again = tenon.Session(tmp_path / "m.onnx")
    assert (again.stats()["cache_hits"], again.stats()["cache_misses"]) == (1, 1)
    np.testing.assert_allclose(
        again.run(None, {"x": ones(1, 256)})[0][0], half.astype("f8").sum(1), atol=1e-4
    )


def test_each_instruction_set_gets_its_own_layout(tmp_path):
    path = write(tmp_path / "m.onnx")
    for isa in ISAS * 2:
        expected, _ = start(path, cache=False, options={"cpu.isa": isa})
        np.testing.assert_array_equal(start(path, options={"cpu.isa": isa})[0], expected)


def adder(tmp_path, value=1):
    return save(
        model("y = Add(x, w)", {"x": ones(1)}, "y", {"w": value * ones(20_000)}),
        tmp_path / "m.onnx",
    )


def test_a_new_plugin_version_rebuilds_exactly_once(tmp_path, monkeypatch):
    path = adder(tmp_path)
    second = PLUGINS / "libtenon_partial_version_2.so"
    packed = [
        warm(path, "-p", plugin)["packed_bytes"] for plugin in (PARTIAL, second, second, PARTIAL)
    ]
    assert packed == [80_000, 80_000, 0, 0]

    monkeypatch.setenv("TENON_LOG", "info")
    assert "read from its file" in cli("run", adder(tmp_path, 2), "-p", PARTIAL).stderr


def told(source, capfd, **keywords):
    tenon.Session(source, providers=[PARTIAL], options={"partial.quirk": "tells"}, **keywords)
    return dict(word.split("=") for word in capfd.readouterr().err.split() if "=" in word)


def test_a_graphs_digest_covers_its_meaning_and_not_its_names(capfd):
    def digest(body, x, **constants):
        proto = model(body, {"x": x}, "y", constants, dynamic=False)
        return told(proto.SerializeToString(), capfd)["digest"]

    first = digest("a = Add(x, w) y = Relu(a)", ones(2), w=ones(2))
    assert digest("b = Add(x, v) y = Relu(b)", ones(2), v=ones(2)) == first
    others = [
        digest("a = Add(x, w) y = Relu(a)", ones(2), w=2 * ones(2)),
        digest("a = Add(x, w) y = Relu(a)", ones(3, 2), w=ones(2)),
        digest("a = Relu(x) y = Add(a, w)", ones(2), w=ones(2)),
    ]
    assert len({first, *others}) == 4


def test_weights_from_memory_reach_a_disk_only_on_request(tmp_path, cache_dir, capfd):
    values = weights()
    content, path = network(values).SerializeToString(), write(tmp_path / "m.onnx")
    assert_answers(content, values)
    assert_answers(path, values, initializers={"second": values["second"]})
    assert told(content, capfd)["folder"] == told(path, capfd, cache=False)["folder"] == "none"
    assert not cache_dir.exists()

    chosen = tmp_path / "chosen"
    assert [assert_answers(content, values, cache_dir=chosen)["cache_hits"] for _ in range(2)] == [
        0,
        3,
    ]
    assert told(content, capfd, cache_dir=chosen)["folder"] == str(chosen / "plugin-data/partial")


def test_the_default_folder_is_private(tmp_path, monkeypatch):
    path = write(tmp_path / "m.onnx")
    monkeypatch.delenv("TENON_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    start(path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    start(path)
    for folder in (tmp_path / "home/.cache/tenon", tmp_path / "xdg/tenon"):
        assert len(entries(folder)) == 4
        assert not any(stat.S_IMODE(p.stat().st_mode) & 0o077 for p in [folder, *folder.rglob("*")])


def test_sessions_leak_no_descriptors(tmp_path):
    path = write(tmp_path / "m.onnx", external=True)
    before = len(os.listdir("/proc/self/fd"))  # noqa: PTH208
    sessions = [tenon.Session(path), tenon.Session(path), session(network(weights()))]
    assert len(os.listdir("/proc/self/fd")) == before  # noqa: PTH208
    assert all(each.run(None, {"ids": IDS})[0].shape == (1, 5, 80) for each in sessions)


@pytest.mark.parametrize("external", [False, True])
def test_weights_take_no_private_memory(tmp_path, external):
    body = " ".join(f"h{i + 1} = MatMul(h{i}, w{i})" for i in range(24))
    constants = {f"w{i}": rnd(1024, 1024, seed=i) for i in range(24)}  # 100 MB
    proto = model(body, {"h0": ones(1, 1024)}, "h24", constants)
    script = """
        import sys, numpy as np, tenon
        from bench.start_once import private_megabytes
        before = private_megabytes()
        session = tenon.Session(sys.argv[1], threads=2)
        session.run(None, {"h0": np.zeros((1, 1024), np.float32)})
        print(private_megabytes() - before)
    """
    path = save(proto, tmp_path / "m.onnx", external=external)
    cold, warmed = (float(in_new_process(script, path).stdout) for _ in range(2))
    assert cold < 20 and warmed < 5
