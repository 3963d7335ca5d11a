"""Networks against other people's bits and figures."""

import csv
import gzip
import json
import sys

import numpy as np
import pytest
import stochsim as sc
from conftest import SHARED, needs_shared, read_rows, shell
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

NETWORKS = SHARED / "networks"
quiet = pytest.mark.filterwarnings("error::stochsim.StochsimWarning")
may_clip = pytest.mark.filterwarnings("ignore:.*its adder clips")


def idx(path, header):
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def mnist(images):
    labels = idx(NETWORKS / "mnist/t10k-labels-idx1-ubyte.gz", 8)
    return idx(NETWORKS / images, 16).reshape(len(labels), -1) / 255, labels


def bits_of(texts):
    return np.array([[[bit == "1" for bit in text] for text in row] for row in texts])


@needs_shared
@pytest.mark.parametrize("engine", ["reference", "single"])
@may_clip
def test_every_bit_of_unarysims_layers(engine):
    traces = json.loads((SHARED / "reference/layer-traces/fsulinear.json").read_text())
    assert len(traces["cases"]) == 16
    for case in traces["cases"]:
        values = traces["values"][case["mode"]]
        design = sc.nn.UGemm(
            coding=case["mode"],
            scaled=case["scaled"],
            input_source={"sobol1": "sobol", "ramp": "ramp"}[case["input_source"]],
            **({"adder": "fsu", "depth": 12} if case["layer"] == "FSULinear" else {}),
        )
        dense = sc.nn.Dense(values["weight"], values["bias"])
        layer = sc.nn.Network([dense], design)
        assert np.array_equal(layer.streams(values["x"], engine=engine), bits_of(case["output_bits"])), design
        assert np.array_equal(layer.run(values["x"], engine=engine).count, case["ones"])
        # One error is exactly the threshold, which UnarySim's float32 judges otherwise.
        assert layer.stability(values["x"]) == pytest.approx(np.array(case["stability"]), abs=1.01 / 256)
        if "relu_bits" in case:
            rectified = sc.nn.Network([dense, sc.nn.ReLU()], design).streams(values["x"], engine=engine)
            assert np.array_equal(rectified, bits_of(case["relu_bits"]))


@needs_shared
def test_the_example_gives_all_of_ugemms_mnist_curve():
    found = list(csv.DictReader(shell(f"{sys.executable} -m stochsim.nn.ugemm_mnist {NETWORKS}").splitlines()))
    wanted = read_rows(NETWORKS / "ugemm-mlp/accuracy-by-cycle.csv")
    assert len(found) == 256
    assert [row["correct_as_published"] for row in found] == [row["published"] for row in wanted]
    assert [row["correct_from_index_0"] for row in found] == [row["model_index0_lowest_tie"] for row in wanted]


def test_the_example_names_a_missing_file():
    assert "has no ugemm-mlp.onnx or saved" in shell(f"! {sys.executable} -m stochsim.nn.ugemm_mnist . 2>&1")


@needs_shared
@pytest.mark.parametrize("start", [0, 1])
@quiet
def test_ugemms_mnist_counts(start):
    images, _ = mnist("ugemm-mlp/t10k-images-32x32-idx3-ubyte.gz")
    net = sc.nn.from_onnx(NETWORKS / "ugemm-mlp/ugemm-mlp.onnx", sc.nn.UGemm(bits=8, relu_bits=4, sobol_start=start))
    ones = np.loadtxt(NETWORKS / f"ugemm-mlp/ones-index{start}.csv", delimiter=",", skiprows=1)
    assert np.array_equal(net.run(images[:200], length=range(1, 257)).count[-1], ones[:, 2:])


@needs_shared
@quiet
def test_mnist_8_as_hybrid():
    images, labels = mnist("mnist/t10k-images-idx3-ubyte.gz")
    net = sc.nn.from_onnx(NETWORKS / "mnist-8.onnx", calibrate=images[:500])
    assert (net.exact(images).argmax(1) == labels).sum() == 9890
    assert np.all(net.score(images, labels, length=[64, 256], source="sobol") >= [0.975, 0.986])


@pytest.fixture(scope="module")
def digits():
    x, y = load_digits(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(x / 16, y, test_size=0.4, random_state=0)
    mlp = MLPClassifier([32], "tanh", max_iter=1000, random_state=0).fit(train, train_labels)
    return mlp, train, test, test_labels


@quiet
def test_digits_as_apc(digits):
    mlp, train, test, labels = digits
    net = sc.nn.from_sklearn(mlp, sc.nn.Apc(), train)
    assert net.score(test, labels, length=256, source="sobol") >= mlp.score(test, labels) - 0.015
    assert net.score(test, labels, length=1024, source="random") >= mlp.score(test, labels) - 0.01


@pytest.mark.parametrize("source", ["random", "shared", "lfsr", "sobol", "halton"])
@pytest.mark.parametrize("design", [sc.nn.Hybrid(), sc.nn.Apc()], ids=repr)
@quiet
def test_the_defaults_are_sound(digits, design, source):
    mlp, train, test, labels = digits
    scores = sc.nn.from_sklearn(mlp, design, train).score(test, labels, length=1024, source=source, trials=4)
    assert scores.min() >= mlp.score(test, labels) - 0.02


@pytest.mark.parametrize(
    ("coding", "scaled", "published"),
    [("unipolar", True, (99.82, 99.82)), ("unipolar", False, (100, 100)), ("bipolar", True, (99.57, 99.54))],
)
@may_clip
def test_ugemms_table_of_matrix_products(coding, scaled, published):
    """Table V of the paper, which does not give its operands. These are uniform."""
    random, low = np.random.default_rng(0), -(coding == "bipolar")
    for source, accuracy in zip(["sobol", "ramp"], published, strict=True):
        design, errors = sc.nn.UGemm(coding=coding, scaled=scaled, input_source=source), []
        for _ in range(20):
            p, q = random.uniform(low, 1, (2, 16, 16))
            found = sc.nn.Network([sc.nn.Dense(q.T)], design).run(p).value
            errors.append((found - p @ q) / 16 if scaled else found - np.clip(p @ q, low, 1))
        assert 100 - 100 * np.sqrt(np.mean(np.square(errors))) == pytest.approx(accuracy, abs=0.08)
