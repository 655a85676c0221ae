"""The fused patterns, and some that look like them: each a body, its inputs and its constants."""

import numpy as np

from tests.helpers import f32, rnd

X = {"x": rnd(2, 5, 24)}
GELU = {"root": 1.4142135, "one": 1.0, "half": 0.5}
HEADS = {name: rnd(2, 19, 3, 8, seed=seed) for seed, name in enumerate(["q", "k", "v"])}
SPLIT_HEADS = """qt = Transpose<perm=[0, 2, 1, 3]>(q) kt = Transpose<perm=[0, 2, 3, 1]>(k)
                 vt = Transpose<perm=[0, 2, 1, 3]>(v)"""
PADDING = np.where(rnd(2, 1, 1, 19) > 0.5, f32(-1e30), f32(0))
LAYER_NORM = """m = ReduceMean<axes=[-1]>(x) d = Sub(x, m) p = Pow(d, two)
                v = ReduceMean<axes=[-1]>(p) e = Add(v, epsilon) r = Sqrt(e) n = Div(d, r)
                s = Mul(n, g) y = Add(s, b)"""
NORM = {"two": 2.0, "epsilon": 1e-5, "g": rnd(24), "b": rnd(24, seed=1)}

PATTERNS = {
    "gelu": ("d = Div(x, root) e = Erf(d) a = Add(e, one) m = Mul(x, a) y = Mul(m, half)", X, GELU),
    "gelu regrouped": (
        "d = Div(x, root) e = Erf(d) a = Add(one, e) m = Mul(half, a) y = Mul(x, m)",
        X,
        GELU,
    ),
    "gelu by tanh": (
        """h = Mul(x, half) p = Pow(x, three) c = Mul(p, k) s = Add(x, c) u = Mul(s, root)
           t = Tanh(u) a = Add(t, one) y = Mul(h, a)""",
        X,
        {"half": 0.5, "three": 3.0, "k": 0.044715, "root": 0.7978846, "one": 1.0},
    ),
    "attention that casts its weights": (
        f"{SPLIT_HEADS} s = MatMul(qt, kt) p = Softmax(s) c = Cast<to=1>(p) y = MatMul(c, vt)",
        HEADS,
        {},
    ),
    "silu": ("s = Sigmoid(x) y = Mul(s, x)", X, {}),
    "layer norm": (LAYER_NORM, X, NORM),
    "layer norm over two axes": (LAYER_NORM.replace("[-1]", "[1, 2]"), X, NORM),
    "layer norm with unequal axes": (LAYER_NORM.replace("[-1]", "[1]", 1), X, NORM),
    "layer norm with a scale per row": (LAYER_NORM, X, NORM | {"g": rnd(5, 1)}),
    "layer norm that broadcasts up": (LAYER_NORM, X, NORM | {"b": rnd(3, 1, 1, 24)}),
    "linear": (
        "p = MatMul(x, w) a = Add(b, p) r = Add(a, x) s = Sigmoid(r) y = Mul(r, s)",
        X,
        {"w": rnd(24, 24), "b": rnd(24)},
    ),
    "linear added to itself": ("p = MatMul(x, w) y = Add(p, p)", X, {"w": rnd(24, 7)}),
    "linear as its own residual": (
        "p = MatMul(x, w) a = Add(p, b) y = Add(a, p)",
        X,
        {"w": rnd(24, 7), "b": rnd(7)},
    ),
    "linear with a bias per row": (
        "p = MatMul(x, w) y = Add(p, b)",
        X,
        {"w": rnd(24, 5), "b": rnd(5, 1)},
    ),
    "conv": (
        "c = Conv(x, w) n = BatchNormalization(c, g, b, b, g) a = Add(x, n) y = Clip(a, low, high)",
        {"x": rnd(2, 9, 5, 6)},
        {"w": rnd(9, 9, 1, 1), "g": 1 + rnd(9) ** 2, "b": rnd(9), "low": -1.0, "high": 2.0},
    ),
    "conv plus a row": (
        "c = Conv(x, w) y = Add(c, b)",
        {"x": rnd(1, 4, 4, 4)},
        {"w": rnd(4, 4, 1, 1), "b": rnd(4)},
    ),
    "attention": (
        f"""{SPLIT_HEADS} s = MatMul(qt, kt) d = Div(s, scale) m = Add(d, mask)
            p = Softmax<axis=3>(m) o = MatMul(p, vt) y = Transpose<perm=[0, 2, 1, 3]>(o)""",
        HEADS | {"mask": PADDING},
        {"scale": 2.8},
    ),
    "attention as PyTorch exports it": (
        f"""{SPLIT_HEADS} qs = Mul(qt, scale) ks = Mul(kt, scale) s = MatMul(qs, ks)
            m = Add(mask, s) p = Softmax(m) n = IsNaN(p) w = Where(n, zero, p) y = MatMul(w, vt)""",
        HEADS | {"mask": rnd(19, 1) + PADDING},
        {"scale": 0.6, "zero": 0.0},
    ),
    "attention over the wrong axis": (
        f"{SPLIT_HEADS} s = MatMul(qt, kt) p = Softmax<axis=2>(s) y = MatMul(p, vt)",
        HEADS,
        {},
    ),
}
