"""ONNX Runtime's own operators, against ONNX Runtime."""

import numpy as np
import pytest

from tests.helpers import assert_matches, check, feeds, model, reference, rnd, session

X = {"x": rnd(2, 5, 24)}
ROWS = {name: rnd(24, seed=seed) for seed, name in enumerate("gbc")}
MASK = np.int32([[1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, 1, 1, 0, 0]])
ANGLES = {"cos": np.cos(rnd(16, 8)), "sin": np.sin(rnd(16, 8))}


@pytest.mark.parametrize(
    "body",
    [
        "y = com.microsoft.Gelu(x)",
        "y = com.microsoft.BiasGelu(x, b)",
        "y = com.microsoft.FastGelu(x, b)",
        "y = com.microsoft.QuickGelu<alpha=1.5>(x)",
        "y = SimplifiedLayerNormalization<epsilon=0.1>(x, g)",
        "n = Neg(x) s = Abs(n) y = com.microsoft.SkipLayerNormalization(x, s, g, b, c)",
        """s = Abs(x) a, "", "", t = com.microsoft.SkipSimplifiedLayerNormalization(x, s, g, c)
           y = Add(a, t)""",
    ],
)
def test_rows(body):
    check(body, X, "y", ROWS)


def test_embed_layer_normalization():
    inputs = {
        "ids": np.int32([[1, 5, 2], [0, 9, 9]]),
        "kinds": np.int32([[0, 0, 1]] * 2),
        "mask": np.int32([[1, 1, 1], [1, 0, 0]]),
    }
    tables = {"words": rnd(10, 24), "places": rnd(6, 24), "segments": rnd(2, 24)}
    body = """y, n, s = com.microsoft.EmbedLayerNormalization(
                  ids, kinds, words, places, segments, g, b, mask)"""
    check(body, inputs, "y n s", tables | ROWS)


@pytest.mark.parametrize(
    "mask", [MASK[:, 3:], np.int32([5, 2]), np.int32([5, 4, 0, 1]), np.int32(rnd(2, 5, 5) > -1)]
)
def test_attention(mask):
    body = "y = com.microsoft.Attention<num_heads=3, qkv_hidden_sizes=[12, 12, 18]>(x, w, b, m)"
    check(body, X | {"m": mask}, "y", {"w": rnd(24, 42) / 5, "b": rnd(42)})


def test_attention_with_a_cache():
    body = "y, p = com.microsoft.Attention<num_heads=3, unidirectional=1>(x, w, b, m, past)"
    check(
        body,
        X | {"m": MASK, "past": rnd(2, 2, 3, 3, 8)},
        "y p",
        {"w": rnd(24, 72) / 5, "b": rnd(72)},
    )


def test_multi_head_attention():
    inputs = X | {"k": rnd(2, 8, 24), "v": rnd(2, 8, 12), "m": MASK, "a": rnd(1, 3, 5, 8)}
    check(
        "y = com.microsoft.MultiHeadAttention<num_heads=3>(x, k, v, b, m, a)",
        inputs,
        "y",
        {"b": rnd(60)},
    )
    inputs = X | {"pk": rnd(2, 3, 4, 8), "pv": rnd(2, 3, 4, 8, seed=1)}
    body = """y, k, v = com.microsoft.MultiHeadAttention<num_heads=3, unidirectional=1>(
                  x, x, x, "", "", "", pk, pv)"""
    check(body, inputs, "y k v")


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("shape", [(2, 5, 48), (2, 3, 5, 16)])
def test_rotary_embedding(shape, interleaved):
    for positions in [np.array([[0, 1, 2, 3, 4], [9, 3, 15, 0, 2]]), np.array([4])]:
        body = f"y = com.microsoft.RotaryEmbedding<interleaved={interleaved}>(x, p, cos, sin)"
        check(body, {"x": rnd(*shape), "p": positions}, "y", ANGLES)


@pytest.mark.parametrize(
    "attributes",
    [
        "do_rotary=0",
        "do_rotary=1",
        "do_rotary=1, rotary_interleaved=1, local_window_size=3",
        "softcap=1.5",
        "smooth_softmax=1",
        "causal=0",
    ],
)
@pytest.mark.parametrize("is_packed", [False, True])
def test_group_query_attention_decodes(attributes, is_packed):
    def step(count, keys, values):
        total = keys.shape[2] + count
        parts = (
            {"q": rnd(1, count, 128, seed=total)}
            if is_packed
            else {
                "q": rnd(1, count, 64, seed=total),
                "k": rnd(1, count, 32, seed=total),
                "v": rnd(1, count, 32),
            }
        )
        return parts | {
            "pk": keys,
            "pv": values,
            "last": np.int32([total - 1]),
            "total": np.int32(total),
        }

    operands = 'q, "", ""' if is_packed else "q, k, v"
    body = f"""y, nk, nv = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2,
                   {attributes}>({operands}, pk, pv, last, total, cos, sin)"""
    cache = [rnd(1, 2, 0, 16)] * 2
    proto = model(body, step(5, *cache), "y nk nv", ANGLES)
    runner = session(proto)
    for count in [5, 1, 3, 1]:
        inputs = feeds(step(count, *cache))
        expected = reference(proto, inputs)
        assert_matches(runner.run(None, inputs), expected)
        cache = expected[1:]


def test_each_head_has_its_own_sink():
    inputs = {"q": rnd(2, 5, 128), "last": np.int32([4, 4]), "total": np.int32(5)}
    body = """y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(
                  q, "", "", "", "", last, total, "", "", "", "", sinks)"""
    check(body, inputs, "y k v", {"sinks": 3 * rnd(4)})
