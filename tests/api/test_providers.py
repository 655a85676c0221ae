"""Finding and loading plugins, and splitting a model between them."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tenon

from tests.helpers import (
    DIGITS,
    PACKAGE,
    PARTIAL,
    PLUGINS,
    assert_matches,
    cli,
    cli_json,
    f32,
    in_new_process,
    model,
    ones,
    reference,
    rnd,
    save,
    session,
)

DIAMOND = model("a = Relu(x) n = Neg(a) y = Add(a, n)", {"x": ones(2)})


def split(proto, quirk="", **keywords):
    return session(proto, providers=[PARTIAL], options={"partial.quirk": quirk}, **keywords)


def placement(runner):
    return [(node["op"], node["provider"], node["partition"]) for node in runner.explain()]


def test_a_real_model_is_split_correctly(capfd):
    images = {"images": rnd(3, 1, 8, 8)}
    runner = tenon.Session(DIGITS, providers=[PARTIAL])
    assert_matches(runner.run(None, images), reference(DIGITS, images))
    assert "6 of 8 nodes fall back to cpu" in capfd.readouterr().err
    for node in runner.explain():
        assert node["provider"] == ("partial" if node["op"] == "Relu" else "cpu")
        assert bool(node["declined"]) == (node["op"] != "Relu")

    assert cli_json("explain", DIGITS, "-p", PARTIAL) == runner.explain()
    result = cli("explain", DIGITS, "-p", f"{PARTIAL},cpu")
    assert "partial: not one of its operators" in result.stdout
    assert "partial: 2 of 8 nodes in 2 partitions" in result.stdout
    assert result.stderr == ""


def test_partitions_form_no_cycle(optimize):
    runner = split(DIAMOND, optimize=optimize)
    assert runner.run(None, {"x": [-1, 2]})[0].tolist() == [0, 0]
    assert placement(runner) == [("Relu", "partial", 0), ("Neg", "cpu", 1), ("Add", "partial", 2)]

    body = "a = Relu(p) b = Relu(q) c = Neg(b) d = Neg(a) y = Add(a, c) z = Add(b, d)"
    crossed = split(model(body, {"p": ones(1), "q": ones(1)}, "y z"), optimize=optimize)
    assert crossed.run(None, {"p": [3], "q": [1]}) == [2, -2]
    assert [partition for *_, partition in placement(crossed)] == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_are_split_correctly(seed):
    random = np.random.default_rng(seed)
    names, body = ["x", "c"], ""
    for index in range(18):
        op, count = [("Relu", 1), ("Add", 2), ("Neg", 1), ("Sub", 2)][random.integers(4)]
        body += f" v{index} = {op}({', '.join(random.choice(names[-6:] + names[:2], count))})"
        names.append(f"v{index}")
    inputs = {"x": rnd(3, 5)}
    proto = model(body, inputs, "v17 v16 v9", {"c": rnd(3, 5, seed=1)})
    assert_matches(split(proto).run(None, inputs), reference(proto, inputs))


def test_without_fallback_a_declined_node_is_an_error(tmp_path):
    with pytest.raises(tenon.UnsupportedError, match=r"\(Neg\); partial: not one of its operators"):
        split(DIAMOND, fallback=False)
    result = cli(
        "explain", save(DIAMOND, tmp_path / "m.onnx"), "-p", PARTIAL, "--no-fallback", status=1
    )
    assert "(none): 1 of 3 nodes" in result.stdout


def test_a_refused_subgraph_goes_to_the_next_provider(capfd):
    runner = split(DIAMOND, "refuses")
    assert runner.run(None, {"x": [-1, 2]})[0].tolist() == [0, 0]
    assert placement(runner) == [("Relu", "cpu", 0), ("Neg", "cpu", 0), ("Add", "cpu", 0)]
    assert "does not fit the device" in runner.explain()[0]["declined"]["partial"]
    assert "does not fit the device" in capfd.readouterr().err


def test_a_newer_opset_is_not_offered():
    proto = model("y = Gelu(x)", {"x": ones(1)}, opset=20)
    runner = session(proto, providers=[PARTIAL], options={"partial.ops": "Gelu"})
    assert runner.explain()[0]["declined"] == {
        "partial": "this Gelu is of opset 20, and it knows up to 14"
    }


def test_less_precision_than_the_models_needs_the_users_consent():
    for precision in (None, "f16"):
        declined = split(DIAMOND, "bf16_only", precision=precision).explain()[0]["declined"]
        assert declined == {
            "partial": "it computes in bf16; to allow that, set the precision to bf16"
        }
    assert split(DIAMOND, "bf16_only", precision="bf16").explain()[0]["provider"] == "partial"


def test_a_custom_operator_is_just_a_plugin():
    runner = split(model("t = test.Twice(x) y = Neg(t)", {"x": ones(2)}))
    assert runner.run(None, {"x": f32([1, 2])})[0].tolist() == [-2, -4]


@pytest.mark.parametrize(
    ("quirk", "message"),
    [
        ("no_device", "the provider 'partial' cannot start: no device is attached"),
        ("one_group", "a group that a path leaves and comes back to"),
        ("run_fails", "the device is lost"),
        ("no_output", "the provider 'partial' did not produce output 0"),
        ("wrong_type", "the provider 'partial' produced int32 for output 0, expected float32"),
    ],
)
def test_a_faulty_provider_gives_an_error(quirk, message):
    with pytest.raises(tenon.Error, match=message):
        split(DIAMOND, quirk).run(None, {"x": ones(2)})


def test_a_provider_that_cannot_load_names_the_cause(tmp_path):
    (tmp_path / "text.so").write_text(
        "This is not a library, although it is long enough to be one. " * 2
    )
    # Without its bundled libraries beside it.
    shutil.copy(PACKAGE / "lib/libtenon_cpu.so", tmp_path / "alone.so")
    (tmp_path / "alone.so").write_bytes(
        (tmp_path / "alone.so").read_bytes().replace(b"libhwy-", b"libxyz-")
    )
    for path, cause in {
        tmp_path / "absent.so": "No such file",
        tmp_path / "text.so": "invalid ELF header",
        tmp_path / "alone.so": "libxyz-tenon.so.1: cannot open",
        PACKAGE / "lib/libtenon.so": "does not export tenon_get_plugin",
        PLUGINS / "libtenon_partial_other_abi.so": "built for ABI 99, and this host has ABI 0",
    }.items():
        with pytest.raises(tenon.Error, match=f"cannot load '{path}': .*{cause}"):
            tenon.Session(DIGITS, providers=[path])
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        assert "other_abi" not in maps.read()


def test_names_are_searched_in_the_plugin_path_and_not_the_working_directory(monkeypatch, vulkan):
    monkeypatch.chdir(PLUGINS)
    monkeypatch.setenv("TENON_PLUGIN_PATH", "::")
    with pytest.raises(
        tenon.NotFoundError, match=r"no provider 'partial'.*providers found are: cpu"
    ):
        tenon.Session(DIGITS, providers=["partial"])
    monkeypatch.setenv("TENON_PLUGIN_PATH", str(PLUGINS))
    assert tenon.Session(DIGITS, providers=["partial"]).explain()[1]["provider"] == "partial"

    listed = {provider["name"]: provider for provider in tenon.providers()}
    assert list(listed.values()) == cli_json("providers")
    assert listed["partial"]["devices"] == ["a test device"]
    assert listed["cpu"]["options"][0]["name"] == "cpu.isa"
    assert "ABI 99" in listed["partial_other_abi"]["error"]
    assert "ABI 99" in cli("providers").stdout


def test_a_plugin_from_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme").mkdir()
    shutil.copy(PARTIAL, tmp_path / "acme")
    (tmp_path / "acme-1.dist-info").mkdir()
    (tmp_path / "acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    (tmp_path / "acme-1.dist-info/entry_points.txt").write_text(
        "[tenon.providers]\npartial = acme\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert tenon.Session(DIGITS, providers=["partial"]).explain()[1]["provider"] == "partial"

    script = "from tenon._command import main; main()"
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    assert "partial: 2 of 8" in in_new_process(script, "explain", DIGITS, "-p", "partial").stdout


def test_a_plugin_is_unloaded_with_its_last_session():
    script = """
        import sys, numpy as np, tenon
        def is_loaded():
            return "libtenon_partial" in open("/proc/self/maps").read()
        for _ in range(3):
            with tenon.Session(sys.argv[1], providers=[sys.argv[2]]) as session:
                (y,) = session.run(None, {"images": np.ones((1, 1, 8, 8), np.float32)})
                assert is_loaded()
            assert not is_loaded() and abs(y.sum() - 1) < 1e-5
    """
    in_new_process(script, DIGITS, PARTIAL)


def test_cpu_exports_one_symbol_and_links_no_tenon_library():
    binutils = PLUGINS.parents[2] / ".toolchain/cc/x86_64-conda-linux-gnu/bin"
    plugin = PACKAGE / "lib/libtenon_cpu.so"
    exported = subprocess.check_output(
        [binutils / "nm", "-Dj", "--defined-only", plugin], text=True
    )
    assert exported.split() == ["tenon_get_plugin"]
    assert "[libtenon" not in subprocess.check_output(
        [binutils / "readelf", "-d", plugin], text=True
    )
