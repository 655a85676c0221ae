"""Models in QDQ form, made by ONNX Runtime's quantiser."""

import numpy as np
from onnxruntime import quantization

from tests.helpers import ROOT, model, reference, rnd, save

SIMULATED = ROOT / "bazel-bin/samples/accelerator/libtenon_simulated.so"
RUN_ONLY = SIMULATED.with_name("libtenon_simulated_run_only.so")


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, input_sets):
        self.input_sets = iter(input_sets)

    def get_next(self):
        return next(self.input_sets, None)


def quantize(source, destination, input_sets, **keywords):
    quantization.quantize_static(source, destination, Calibration(input_sets), **keywords)
    return destination


def small_resnet(folder, **keywords):
    """The paths of the float model and the quantised one. They take [batch, 3, 16, 16]."""
    body = """a = Conv<pads = [1, 1, 1, 1]>(x, w1, b1) b = Relu(a)
              c = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(b)
              d = Conv<pads = [1, 1, 1, 1]>(c, w2, b2) e = Add(d, c) f = Relu(e)
              g = GlobalAveragePool(f) h = Flatten(g) y = Gemm<transB = 1>(h, w3, b3)"""
    shapes = {
        "w1": (8, 3, 3, 3),
        "b1": (8,),
        "w2": (8, 8, 3, 3),
        "b2": (8,),
        "w3": (10, 8),
        "b3": (10,),
    }
    constants = {
        name: rnd(*shape, seed=seed) / 4 for seed, (name, shape) in enumerate(shapes.items())
    }
    proto = model(body, images(1), "y", constants, dynamic=False)
    proto.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    source = save(proto, folder / "float.onnx")
    return source, quantize(source, folder / "quantized.onnx", [images(8)], **keywords)


def images(batch):
    return {"x": rnd(batch, 3, 16, 16)}


def assert_as_close_as_onnxruntime(actual, float_model, quantized_model, feeds):
    """No more than a fifth further from the float model than ONNX Runtime is."""
    (exact,), (peer,) = reference(float_model, feeds), reference(quantized_model, feeds)
    assert actual.shape == exact.shape
    assert np.linalg.norm(actual - exact) <= 1.2 * np.linalg.norm(peer - exact)
