"""Scales, shifts and corrections, against theory, other simulators and a trained network."""

import json

import numpy as np
import pytest
import stochsim as sc
from conftest import SHARED, needs_shared
from stochsim import nn

random = np.random.default_rng(23)
W, X = random.normal(size=(6, 40)), random.normal(size=(300, 40))


def rmse(found, wanted):
    return np.sqrt(np.mean((found - wanted) ** 2))


@pytest.mark.parametrize("length", [1, 7, 32, 100, 256, 1000])
def test_shifted_products_have_no_bias(length):
    """Over a whole round of masks, a weight meets every number equally often. An input is rounded to whole ones."""
    codes, design = np.arange(257), nn.Hybrid(scales="layer")
    net = nn.Network([nn.Dense(np.outer(codes[::16] / 256, np.ones(256)))], design)
    counts = net.run(np.outer(codes / 256, np.ones(256)), length=length, seed=length).count
    assert np.array_equal(counts, np.outer(np.rint(codes * length / 256), codes[::16]))


def test_seed_and_trial_choose_the_masks():
    net = nn.Network([nn.Dense(W)])
    runs = [
        net.run(X, length=16, **settings).count for settings in ({}, {"seed": 2}, {"trial": 1}, {"source": "sobol"})
    ]
    assert len({counts.tobytes() for counts in runs}) == 3 and np.array_equal(runs[0], runs[3])


@pytest.mark.parametrize("seed", range(20))
def test_many_small_products_add_up(seed):
    a = np.array([[1] + [0.01] * 999])
    assert sc.matmul(a, a.T, source="sobol", length=[64, 256], seed=seed) == pytest.approx(1.0999, abs=0.05)


@pytest.mark.parametrize("calibrate", [None, X])
def test_a_result_does_not_depend_on_its_batch(calibrate):
    alone = sc.matmul(X[:1], W.T, length=64, calibrate=calibrate)
    both = np.vstack([X[:1], X[1:99], 1000 * X[1]])
    assert np.array_equal(sc.matmul(both, W.T, length=64, calibrate=calibrate)[:1], alone)


@pytest.mark.parametrize(
    ("left", "right"),
    [((2, 3, 4, 9), (3, 9, 5)), ((2, 1, 4, 9), (3, 9, 5)), ((9,), (2, 9, 5)), ((2, 4, 9), (9,)), ((9,), (9,))],
)
def test_matmul_broadcasts_as_numpy_does(left, right):
    p, q = random.normal(size=left), random.normal(size=right)
    found = sc.matmul(p, q, nn.Hybrid(bits=12, chunk=4), length=[2048, 4096])
    assert found.shape == (2, *np.shape(p @ q)) and found[1] == pytest.approx(p @ q, abs=0.02)


@pytest.mark.parametrize("design", [nn.Hybrid(), nn.Hybrid(centred=False), nn.Hybrid(scales="row", chunk=7)], ids=repr)
def test_convolutions_tend_to_the_model(design):
    x = random.random((30, 4, 7, 6)) + np.arange(4).reshape(4, 1, 1)
    conv = nn.Conv(random.normal(size=(6, 2, 3, 2)), np.arange(6), (2, 1), (1, 0, 2, 1), (1, 2), groups=2)
    found = nn.Network([conv], design, x).run(x, length=4096)
    assert rmse(found.value, found.exact) < 0.004 * found.exact.std()


def test_channel_scales_serve_features_of_any_size():
    sizes = 10.0 ** random.uniform(-4, 4, 40)
    x, layers = (X + 5) * sizes, [nn.Dense(W / sizes)]
    errors = [
        nn.Network(layers, design, x).run(x, length=64).table.rmse[0]
        for design in (nn.Hybrid(), nn.Hybrid(scales="layer"))
    ]
    assert errors[0] < 0.15 * (X @ W.T).std() < errors[1] / 5


def test_a_few_samples_leave_room_for_values_that_they_did_not_show():
    x = random.exponential(size=(2000, 40))
    found = nn.Network([nn.Dense(W)], calibrate=x[:12]).run(x, length=4096)
    clipped_at_the_largest = np.minimum(x, x[:12].max(0)) @ W.T
    assert rmse(found.value, found.exact) < rmse(clipped_at_the_largest, found.exact) / 4


def test_corrections_take_off_the_mean_error_and_ignore_faults():
    x, layers = X[:200], [nn.Dense(W), nn.ReLU(), nn.Dense(W[:, :6])]
    net, plain = (nn.Network(layers, nn.Hybrid(scales="layer", shifts=False, correction=on), x) for on in (True, False))
    errors = net.run(x, length=32).value - net.exact(x)
    assert errors.mean(0) == pytest.approx(0, abs=1e-9)
    first_errors = plain.run(x, length=32, layer="dense1").value - x @ W.T
    assert net.summary(length=32).correction[0] == pytest.approx(-first_errors.mean(0))
    assert abs(first_errors.mean(0)).max() > 0.05 and not plain.summary(length=32).correction[0].any()
    shown = [net.summary(**settings).correction[0] for settings in ({"length": 33}, {"length": 32, "source": "lfsr"})]
    assert not any(np.allclose(other, -first_errors.mean(0)) for other in shown)
    faulty = nn.Network(layers, net.design, x).run(x, length=32, layer="dense1", fault_rate=0.1)
    uncorrected = plain.run(x, length=32, layer="dense1", fault_rate=0.1)
    assert faulty.value == pytest.approx(uncorrected.value - first_errors.mean(0))


def test_each_layer_takes_its_own_length():
    layers = [nn.Dense(W, name="a.0"), nn.ReLU(name="relu"), nn.Dense(W[:, :6], name="b")]
    net, lengths = nn.Network(layers), {"a.*": 200, "*": 16}
    hidden = net.run(X, length=200, layer="relu").value
    assert np.array_equal(
        net.run(X, length=lengths).value, nn.Network([nn.Dense(W[:, :6])]).run(hidden, length=16).value
    )
    assert net.summary(length=lengths).length[::2].tolist() == [200, 16]
    assert (
        net.cost(length=lengths).flip_flops[2] == net.cost(length=16).flip_flops[2] < net.cost(length=200).flip_flops[2]
    )
    for network, length, words in [
        (net, {"a.0": 8}, "no entry for layer 'b'"),
        (net, {"a0": 8, "*": 8}, "did you mean 'a.0'"),
        (nn.Network(layers, nn.UGemm(), X), lengths, "one length"),
    ]:
        with pytest.raises(ValueError, match=words):
            network.run(X, length=length)


def test_given_scales_fix_the_codes():
    input_scales, weight_scales = random.uniform(1, 3, 40), random.uniform(4, 8, 6)
    given = nn.Network([nn.Dense(W, input_scales=input_scales, weight_scales=weight_scales)]).run(X, length=48)
    by_hand = nn.Network([nn.Dense((W * input_scales / weight_scales[:, None]).clip(-1, 1))], nn.Hybrid(scales="layer"))
    assert np.array_equal(given.count, by_hand.run((X / input_scales).clip(-1, 1), length=48).count)
    assert given.value == pytest.approx(given.count * weight_scales / 48)


@pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")
def test_no_scale_is_moved_across_an_or_gate():
    x, layer = np.full((1, 8), 0.25), nn.Dense(np.full((2, 8), 0.5))
    wanted = 1 - (1 - 0.125) ** 8
    for calibrate in (None, x):
        net = nn.Network([layer, nn.Rescale([1, 0.1])], nn.SplitOr(), calibrate)
        assert net.run(x, length=65536).value[0] == pytest.approx([wanted, wanted / 10], rel=0.01)


@needs_shared
def test_scmp_gives_its_simulators_values():
    trace = json.loads((SHARED / "reference/layer-traces/scmp-matmul.json").read_text())
    for length, wanted in trace["y_by_length"].items():
        found = sc.matmul(trace["a"], np.transpose(trace["b"]), nn.Scmp(chunk=trace["chunk"]), length=int(length))
        assert found == pytest.approx(np.array(wanted), abs=5e-6)


@needs_shared
@pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")
@pytest.mark.parametrize("limit", [1, 2, 3])
def test_or_n_gives_rex_scs_counts(limit):
    for trace in json.loads((SHARED / "reference/layer-traces/rexsc-conv.json").read_text()):
        length, design = 1 << trace["bits"], nn.SplitOr(bits=trace["bits"], limit=limit, input_seed=1, weight_seed=14)
        x, w = (np.array(trace[name]) / length for name in "xw")
        up, down = (np.array(trace["out"][f"or{limit}"][sign]) for sign in ("pos", "neg"))
        for weights, wanted in [(w, up - down), (w.clip(0), up)]:
            net = nn.Network([nn.Conv(weights)], design)
            for engine in ("reference", "single"):
                assert np.array_equal(net.run(x, length=length, engine=engine).count, wanted)


@needs_shared
def test_resnet_8_is_accurate_on_short_streams():
    test, calibration = (np.load(SHARED / f"networks/cifar10/{name}.npz") for name in ("test-first100", "calibration"))
    x, model, lengths = test["x"].transpose(0, 3, 1, 2), SHARED / "networks/resnet8-cifar10.onnx", [32, 64, 128]
    ours = nn.from_onnx(model, calibrate=calibration["x"].transpose(0, 3, 1, 2)).run(x, length=lengths)
    assert np.all((ours.value.argmax(-1) == test["y"]).sum(1) >= [82, 85, 86])
    scmp = nn.from_onnx(model, nn.Scmp()).run(x, length=lengths).value
    assert all(rmse(a, ours.exact) < 0.9 * rmse(b, ours.exact) for a, b in zip(ours.value, scmp, strict=True))
