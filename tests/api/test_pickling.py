"""Sessions that travel to other processes."""

import multiprocessing
import pickle
import shutil

import pytest
import tenon

from tests.helpers import DIGITS, PARTIAL, assert_matches, model, ones, rnd

IMAGES = {"images": rnd(2, 1, 8, 8)}


@pytest.mark.parametrize("method", ["spawn", "fork"])
@pytest.mark.parametrize("name", ["cpu", "onednn"])
def test_a_pool_of_processes(method, name):
    session = tenon.Session(DIGITS, providers=name)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_matches(pool.apply(session.run, (None, IMAGES)), session.run(None, IMAGES), 0)
        assert pool.apply(session.stats)["packed_bytes"] == 0


def test_options_and_relative_paths_come_along(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DIGITS, "m.onnx")
    shutil.copy(PARTIAL, "libtenon_partial.so")
    providers = iter(["libtenon_partial.so", "cpu"])
    shapes = {"images": (2, 1, 8, 8)}
    session = tenon.Session("m.onnx", providers=providers, threads=3, cache_dir="c", shapes=shapes)
    monkeypatch.chdir("/")
    copy = pickle.loads(pickle.dumps(session))
    assert copy.explain() == session.explain()
    assert (copy.stats()["threads"], copy.stats()["packed_bytes"]) == (3, 0)
    with pytest.raises(tenon.InvalidArgumentError, match="shapes are only"):
        copy.run(None, {"images": ones(1, 1, 8, 8)})


def test_a_model_in_memory():
    source = model("y = Add(x, w)", {"x": ones(2)}, "y", {"w": ones(2)}).SerializeToString()
    session = tenon.Session(source, initializers={"w": 2 * ones(2)})
    assert_matches(pickle.loads(pickle.dumps(session)).run(None, {"x": ones(2)}), [3 * ones(2)])
    with pytest.raises(TypeError, match="as a path or as bytes"):
        pickle.dumps(tenon.Session(bytearray(source)))
    session.close()
    with pytest.raises(tenon.InvalidArgumentError, match="closed"):
        pickle.dumps(session)
