"""ONNX models as exporters write them: channels last, quantised, or with several outputs."""

from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, needs_shared
from onnx import TensorProto, helper
from scipy.signal import correlate
from scipy.special import erf, expit
from stochsim import nn
from test_onnx import model_of

random = np.random.default_rng(5)


@needs_shared
@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("channels-last", [-0.0822, -0.1318, -0.5250]),
        ("dequantize", [0.75, 0.5]),
        ("qonnx-quant", [0.75, 0.5]),
        ("two-outputs", [0.75, 0.5]),
    ],
)
def test_public_models_give_onnxruntimes_values(name, wanted):
    net = nn.from_onnx(SHARED / f"cases/models/{name}.onnx")
    assert net.exact(np.ones((1, *net.input_shape)))[0] == pytest.approx(wanted, abs=1e-4)


def test_a_model_with_its_channels_last():
    """It has Keras's normalisation, padding, gate and concatenation, which all work on the last axis."""
    numbers = {"k": random.normal(size=(4, 3, 2, 2)), "mean": random.normal(size=3), "b": random.normal(size=4)}
    nodes = [
        ("Sub", "x mean", {}),
        ("Pad", "n0 pads", {}),
        ("Transpose", "n1", {"perm": [0, 3, 1, 2]}),
        ("Conv", "n2 k", {}),
        ("Transpose", "n3", {"perm": [0, 2, 3, 1]}),
        ("Add", "n4 b", {}),
        ("ReduceMean", "n5", {"axes": [1, 2], "keepdims": 0}),
        ("Reshape", "n6 gate", {}),
        ("Mul", "n7 n5", {}),
        ("Concat", "n8 x n5", {"axis": -1}),
    ]
    model = model_of(nodes, ["n", 5, 6, 3], **numbers, pads=[0, 1, 0, 0, 0, 0, 1, 0], gate=[-1, 1, 1, 4])
    x = random.normal(size=(9, 5, 6, 3))
    padded = np.pad(x - numbers["mean"], [(0, 0), (1, 0), (0, 1), (0, 0)])
    y = (
        np.concatenate([correlate(padded, k.transpose(1, 2, 0)[None], "valid") for k in numbers["k"]], -1)
        + numbers["b"]
    )
    wanted, net = np.concatenate([y * y.mean((1, 2), keepdims=True), x, y], -1), nn.from_onnx(model, calibrate=x)
    assert net.exact(x) == pytest.approx(wanted)
    assert net.run(x, length=4096).table.rmse[0] < 0.01 * wanted.std()
    assert net.cost(length=64).gates.sum() > 0
    with pytest.raises(ValueError, match="Hybrid"):
        nn.from_onnx(model, nn.Apc())


@pytest.mark.parametrize(
    ("operation", "attributes", "curve"),
    [
        ("LeakyRelu", {"alpha": 0.25}, lambda x: np.maximum(x, x / 4)),
        ("Elu", {"alpha": 2.0}, lambda x: np.where(x < 0, 2 * np.expm1(x), x)),
        ("Erf", {}, erf),
        ("Gelu", {}, lambda x: x * (1 + erf(x / 2**0.5)) / 2),
        ("Gelu", {"approximate": "tanh"}, lambda x: x * expit(1.5957691216057308 * (x + 0.044715 * x**3))),
        ("HardSwish", {}, lambda x: x * np.clip(x + 3, 0, 6) / 6),
        ("HardSigmoid", {"alpha": 0.25}, lambda x: np.clip(x / 4 + 0.5, 0, 1)),
    ],
)
def test_activations(operation, attributes, curve):
    x = np.linspace(-8, 8, 161)[None]
    assert nn.from_onnx(model_of([(operation, "x", attributes)], [1, 161])).exact(x) == pytest.approx(
        curve(x), abs=1e-12
    )


def test_quantised_activations_and_weights_keep_their_rounding():
    nodes = [
        ("QuantizeLinear", "x step zero", {}),
        ("DequantizeLinear", "n0 step zero", {}),
        ("QuantizeLinear", "w steps zeros", {"axis": 0}),
        ("DequantizeLinear", "n2 steps zeros", {"axis": 0}),
        ("Gemm", "n1 n3", {"transB": 1}),
    ]
    numbers = {"step": 0.5, "zero": np.uint8(3), "w": [[1.2], [-500]], "steps": [1.0, 2.0], "zeros": np.zeros(2, "i1")}
    net, x = nn.from_onnx(model_of(nodes, ["n", 1], **numbers)), [[-9], [0.25], [0.75], [0.8], [200]]
    assert net.exact(x).tolist() == np.outer([-1.5, 0, 1, 1, 126], [1, -256]).tolist()
    assert [type(layer) for layer in net.layers] == [nn.Quantise, nn.Dense]


@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        ("ROUND", [-3, -2, -1, 0, 2, 2, 3]),
        ("CEIL", [-3, -2, -1, 1, 2, 2, 3]),
        ("FLOOR", [-3, -3, -2, 0, 1, 1, 3]),
        ("UP", [-3, -3, -2, 1, 2, 2, 3]),
        ("DOWN", [-3, -2, -1, 0, 1, 1, 3]),
        ("HALF_UP", [-3, -3, -1, 1, 2, 2, 3]),
        ("HALF_DOWN", [-3, -2, -1, 0, 1, 2, 3]),
    ],
)
def test_qonnx_rounding_modes(mode, wanted):
    attributes = {"domain": "qonnx.custom_op.general", "signed": 1, "narrow": 1, "rounding_mode": mode}
    model = model_of([("Quant", "x step zero bits", attributes)], [1, 7], step=0.1, zero=0.0, bits=3.0)
    x = 0.1 * np.array([[-9, -2.5, -1.1, 0.5, 1.5, 1.6, 9]])
    assert nn.from_onnx(model).exact(x)[0] == pytest.approx(0.1 * np.array(wanted))


def test_qonnx_signs():
    model = model_of([("BipolarQuant", "x step", {"domain": "qonnx.custom_op.general"})], [1, 3], step=0.5)
    assert nn.from_onnx(model).exact([[-7, 0, 0.1]]).tolist() == [[-0.5, 0.5, 0.5]]


def test_an_output_is_chosen():
    nodes = [("Relu", "x", {}), ("ArgMax", "n0", {}), ("Neg", "x", {}), ("Softmax", "n2", {})]
    nodes.append(("ZipMap", "n3", {"domain": "ai.onnx.ml", "classlabels_strings": ["low", "high"]}))
    model = model_of(nodes, ["n", 2])
    model.graph.output.append(helper.make_tensor_value_info("n1", TensorProto.INT64, None))
    assert nn.from_onnx(model).predict([[1, 0]]).tolist() == ["high"]
    model.graph.output.append(helper.make_tensor_value_info("n0", TensorProto.FLOAT, None))
    assert nn.from_onnx(model, output="n0").exact([[-1, 2]]).tolist() == [[0, 2]]
    for output, words in [(None, "choose one with output="), ("n", "did you mean"), (1, "ArgMax")]:
        with pytest.raises(ValueError, match=words):
            nn.from_onnx(model, output=output)


def test_a_refusal_names_every_node_in_the_way():
    nodes = [("Sin", "x", {}), ("Relu", "n0", {}), ("Sin", "n1", {}), ("LSTM", "n2", {})]
    with pytest.raises(ValueError, match=r"^nodes 'n0', 'n2' \(Sin\): no design.*\nnode 'n3' \(LSTM\)"):
        nn.from_onnx(model_of(nodes, [1, 2]))


def test_a_tflite_file_is_called_what_it_is():
    Path("m.tflite").write_bytes(b"\x1c\0\0\0TFL3" + bytes(20))
    with pytest.raises(ValueError, match="TensorFlow Lite"):
        nn.from_onnx("m.tflite")
