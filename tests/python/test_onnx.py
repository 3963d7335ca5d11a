"""Models from ONNX and scikit-learn, whole and broken."""

import contextlib
import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from sklearn.neural_network import MLPClassifier, MLPRegressor
from stochsim import nn

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
random = np.random.default_rng(2)


def model_of(nodes, shape, **constants):
    """Each node is (operation, inputs, attributes), and is called n0, n1 and so on."""
    made = [
        helper.make_node(op, inputs.split(), [f"n{i}"], f"n{i}", **attributes)
        for i, (op, inputs, attributes) in enumerate(nodes)
    ]
    ends = [helper.make_tensor_value_info(name, 1, sizes) for name, sizes in [("x", shape), (made[-1].name, None)]]
    stored = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    return helper.make_model(helper.make_graph(made, "g", ends[:1], ends[1:], stored))


def residual_model():
    numbers = {"k": random.normal(size=(2, 2, 1, 1)), "w": random.normal(size=(3, 2)), "b": random.normal(size=3)}
    numbers |= {name: random.uniform(0.5, 2, 2) for name in ("gain", "shift", "mean", "variance")}
    nodes = [
        ("Conv", "x k", {}),
        ("BatchNormalization", "n0 gain shift mean variance", {"epsilon": 0.1}),
        ("Add", "n1 x", {}),
        ("Clip", "n2 zero six", {}),
        ("MaxPool", "n3", {"kernel_shape": [2, 2], "strides": [2, 2], "ceil_mode": 1}),
        ("GlobalAveragePool", "n4", {}),
        ("Shape", "n5", {}),
        ("Gather", "n6 first", {}),
        ("Concat", "n7 rest", {"axis": 0}),
        ("Reshape", "n5 n8", {}),
        ("Gemm", "n9 w b", {"transB": 1, "alpha": 2.0}),
        ("Softmax", "n10", {}),
    ]
    return model_of(nodes, ["batch", 2, 3, 3], zero=0.0, six=6.0, first=[0], rest=[-1], **numbers), numbers


def test_a_residual_model_gives_numpys_values():
    model, n = residual_model()
    x = random.normal(size=(5, 2, 3, 3))
    mixed = np.einsum("oc,schw->shwo", n["k"][..., 0, 0], x)
    normal = (mixed - n["mean"]) / np.sqrt(n["variance"] + 0.1) * n["gain"] + n["shift"]
    clipped = np.pad(np.clip(normal + np.moveaxis(x, 1, -1), 0, 6), [(0, 0), (0, 1), (0, 1), (0, 0)])
    wanted = 2 * clipped.reshape(5, 2, 2, 2, 2, 2).max((2, 4)).mean((1, 2)) @ n["w"].T + n["b"]
    Path("sub").mkdir()
    onnx.save(model, "sub/m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    net = nn.from_onnx("sub/m.onnx", nn.Hybrid(bits=12), x)
    assert net.exact(x) == pytest.approx(wanted, abs=1e-6)
    assert net.run(x, length=4096, source="sobol").value == pytest.approx(wanted, abs=0.05)
    assert "Rescale" not in net.summary().kind.tolist()
    with pytest.raises(ValueError, match="layer 'n2': UGemm cannot add"):
        nn.from_onnx("sub/m.onnx", nn.UGemm(), x)
    Path("sub/m.data").unlink()
    with pytest.raises(ValueError, match="'m.data' is not beside the model"):
        nn.from_onnx("sub/m.onnx")


def test_a_picture_squeezed_into_a_signal_gives_onnxruntimes_values():
    weights = np.random.default_rng(0).normal(size=(3, 1, 4, 3)).astype(np.float32)
    pool = {"count_include_pad": 1, "kernel_shape": [3], "pads": [1, 1]}
    nodes = [("Conv", "x w", {}), ("Squeeze", "n0 height", {}), ("AveragePool", "n1", pool)]
    found = nn.from_onnx(model_of(nodes, ["n", 1, 4, 8], w=weights, height=[2])).exact(np.linspace(0, 1, 32)[None])
    assert found.size == 18 and found.ravel()[:2] == pytest.approx([-0.4229, -0.6301], abs=1e-4)


def test_windows_keep_their_axis_when_a_height_is_added_or_dropped():
    x, taps = np.arange(7.0), np.array([1.0, -2, 4])
    wanted = np.correlate(np.pad(x, (2, 1)), taps)[::2]
    dropped = [("Squeeze", "x height", {}), ("Conv", "n0 k", {"pads": [2, 1], "strides": [2]})]
    net = nn.from_onnx(model_of(dropped, [1, 1, 1, 7], height=[2], k=taps[None, None]))
    assert net.exact(x[None]).ravel() == pytest.approx(wanted)
    added = [
        ("Pad", "x two", {}),
        ("Unsqueeze", "n0 height", {}),
        ("Conv", "n1 k", {"pads": [0, 0, 0, 1], "strides": [3, 2]}),
    ]
    net = nn.from_onnx(model_of(added, [1, 1, 7], two=[0, 0, 2, 0, 0, 0], height=[2], k=taps[None, None, None]))
    assert net.exact(x[None]).ravel() == pytest.approx(wanted)
    tall = [("Unsqueeze", "x height", {}), ("MaxPool", "n0", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]})]
    with pytest.raises(ValueError, match="'n1'.*one row high"):
        nn.from_onnx(model_of(tall, [1, 1, 7], height=[2]))


def test_the_standards_own_convolutions_are_imported_and_pass_the_check():
    from onnx.backend.test.case import node
    from onnx.backend.test.case.node import conv  # noqa: F401 (Importing it makes the cases.)

    cases = [case for case in node._NodeTestCases if case.model.graph.node[0].op_type == "Conv"]
    assert len(cases) >= 6
    for case in cases:
        (x, weights), (wanted,) = case.data_sets[0]
        case.model.graph.initializer.append(numpy_helper.from_array(weights, "W"))
        assert nn.from_onnx(case.model, calibrate=x).exact(x) == pytest.approx(wanted), case.name


def test_an_import_that_differs_from_its_graph_is_refused(monkeypatch):
    with pytest.raises(ValueError, match=r"'n1' \(Squeeze\): it cannot be computed"):
        nn.from_onnx(model_of([("Relu", "x", {}), ("Squeeze", "n0 height", {})], [1, 1, 4, 4], height=[2]))
    # An importer that forgets a limit is caught by the one calibration sample that reaches it.
    monkeypatch.setattr("stochsim.nn._onnx_nodes.NodeReader.on_Clip", lambda self, x, *_: self.on_Relu(x))
    model, x = model_of([("Clip", "x low high", {})], ["n", 2], low=0.0, high=1e5), np.ones((2000, 2))
    nn.from_onnx(model, calibrate=x)
    x[1234, 1] = 2e5
    with pytest.raises(ValueError, match="for a calibration sample it gives 100000, and they give 200000"):
        nn.from_onnx(model, calibrate=x)


def test_a_model_that_gives_no_number_is_refused():
    nodes = [("MatMul", f"{name} w", {}) for name in ["x", *(f"n{i}" for i in range(15))]]
    with pytest.raises(ValueError, match="this model gives (nan|-?inf) for a random sample"):
        nn.from_onnx(model_of(nodes, [1, 2], w=[[1e20, 1e20], [1e20, -1e20]]))


def test_integers_are_refused_until_they_are_cast():
    halved = model_of([("Div", "x two", {})], [1, 3], two=np.int32(2))
    cast = model_of([("Relu", "x", {}), ("Cast", "n0", {"to": 1}), ("Div", "n1 two", {})], [1, 3], two=2.0)
    for model in (halved, cast):
        model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.INT32
    with pytest.raises(ValueError, match=r"'n0' \(Div\): it works on integers"):
        nn.from_onnx(halved)
    assert nn.from_onnx(cast).exact([[-1, 3, 4]]).tolist() == [[0, 1.5, 2]]


@pytest.mark.parametrize(
    ("opset", "attributes", "more_outputs"),
    [(6, {}, []), (6, {"is_test": 0}, []), (9, {}, ["a", "b", "c", "d"]), (14, {"training_mode": 1}, [])],
)
def test_normalisation_in_training_mode_is_refused(opset, attributes, more_outputs):
    model = model_of([("BatchNormalization", "x v v v v", attributes)], [4, 2], v=np.ones(2))
    model.opset_import[0].version = opset
    model.graph.node[0].output.extend(more_outputs)
    with pytest.raises(ValueError, match="'n0'.*training mode"):
        nn.from_onnx(model)


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([("Pad", "x", {"pads": [0, 0, -1, -1] * 2}), ("Conv", "n0 k", {"pads": [1] * 4})], "'n0'.*crops"),
        ([("Sin", "x", {})], r"node 'n0' \(Sin\): no design has"),
        ([("Flatten", "x", {}), ("Softmax", "n0", {}), ("Relu", "n1", {})], "'n2'.*only a last softmax"),
        ([("Div", "x x", {})], "'n0'.*constants"),
        ([("Add", "x square", {})], "'n0'.*one a channel"),
        ([("Relu", "n0", {})], "nothing before it gives its input 'n0'"),
        ([("Relu", "x", {"slope": 2})], "'n0'.*slope"),
        ([("Transpose", "x", {})], "samples apart"),
        ([("Conv", "x k", {"pads": [2**16] * 4})], "layer 'n0'.*limited"),
        ([("Conv", "x k", {"strides": [0, 0]})], "'n0'.*stride"),
        ([("Flatten", "x", {"axis": 2})], "samples apart"),
        ([("Identity", "x", {})], "no layer"),
    ],
)
def test_what_is_not_a_network_is_refused_by_name(nodes, words):
    with pytest.raises(ValueError, match=words):
        nn.from_onnx(model_of(nodes, [1, 1, 4, 4], square=np.ones((4, 4)), k=np.ones((1, 1, 1, 1))))


@pytest.mark.parametrize(
    ("weights", "attributes", "words"),
    [(1j, {}, "real numbers"), (1.0, {"strides": "two"}, "strides must be"), (1.0, {"group": [1, 1]}, "group must be")],
)
def test_values_of_the_wrong_type_are_refused(weights, attributes, words):
    with pytest.raises(ValueError, match=words):
        nn.from_onnx(model_of([("Conv", "x k", attributes)], [1, 1, 4, 4], k=np.full((1, 1, 1, 1), weights)))


def test_sizes_are_checked_before_they_are_believed():
    with pytest.raises(ValueError, match=r"1 to 2\^26 values"):
        nn.from_onnx(model_of([("Relu", "x", {})], [1, 3, 10**6, 10**6]))
    model = model_of([("MatMul", "x w", {})], [1, 4], w=np.ones((4, 4)))
    model.graph.initializer[0].dims[:] = [10**6, 10**6]
    with pytest.raises(ValueError, match=r"tensor 'w'.*2\^28"):
        nn.from_onnx(model)
    model.graph.initializer[0].dims[:] = [4, 4]
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "../elsewhere")
    Path("m.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(ValueError, match="must be in the model's folder"):
        nn.from_onnx("m.onnx")
    with open("m.onnx", "wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(ValueError, match="limited to 1 GB"):
        nn.from_onnx("m.onnx")


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_a_network_or_a_value_error():
    data = residual_model()[0].SerializeToString()
    for broken, words in [(b"", "nodes"), (data[:-40], "damaged"), (b"PK\3\4" + bytes(9), "from_torch")]:
        Path("m.onnx").write_bytes(broken)
        with pytest.raises(ValueError, match=words):
            nn.from_onnx("m.onnx")
    n_read = 0
    for _ in range(1500):
        damaged = bytearray(data)
        damaged[random.integers(len(data))] = random.integers(256)
        Path("m.onnx").write_bytes(damaged)
        with contextlib.suppress(ValueError):
            net = nn.from_onnx("m.onnx")
            n_read += net.run(np.zeros((1, *net.input_shape)), length=1).value.size > 0
    assert 100 < n_read < 1400


@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
def test_scikit_learns_models(activation):
    x = random.normal(size=(200, 5))
    names = np.array(["b", "a", "c"])[x[:, :3].argmax(1)]
    for labels in (names, names == "a"):
        mlp = MLPClassifier([6, 4], activation, max_iter=30, random_state=0).fit(x, labels)
        net = pickle.loads(pickle.dumps(nn.from_sklearn(mlp, nn.Hybrid(bits=12), x)))
        assert net.score(x, mlp.predict(x), length=4096, source="sobol") >= 0.97
    regressor = MLPRegressor(hidden_layer_sizes=[6], activation=activation, max_iter=30, random_state=0).fit(
        x, x[:, :2]
    )
    assert nn.from_sklearn(regressor).exact(x) == pytest.approx(regressor.predict(x))
    with pytest.raises(ValueError, match="regressor has no classes"):
        nn.from_sklearn(regressor).predict(x)
    with pytest.raises(TypeError, match="fitted"):
        nn.from_sklearn(MLPClassifier())
