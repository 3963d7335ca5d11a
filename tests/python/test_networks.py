"""What networks compute, against numpy and theory."""

import subprocess
import sys

import numpy as np
import pytest
import stochsim as sc
from scipy.signal import correlate
from stochsim import nn

pytestmark = pytest.mark.filterwarnings("error::stochsim.StochsimWarning")
random = np.random.default_rng(7)
W, B, X = random.uniform(-1, 1, (6, 12)), random.uniform(-1, 1, 6), random.uniform(-1, 1, (400, 12))
SOUND_SOURCES = ["random", "shared", "lfsr", "sobol", "halton"]


def test_the_floating_point_model_is_scipys():
    kernel, pictures = random.normal(size=(4, 2, 3, 2)), random.normal(size=(2, 4, 7, 6))
    conv = nn.Conv(kernel, [1, 2, 3, 4], stride=(2, 1), padding=(1, 0, 2, 1), groups=2, name="c")
    net = nn.Network([conv, nn.Tanh(), nn.Add(inputs="c"), nn.Sigmoid(), nn.AveragePool(), nn.Flatten()])
    padded = np.pad(pictures, [(0, 0), (0, 0), (1, 2), (0, 1)])
    sums = np.array(
        [[correlate(p[o // 2 * 2 :][:2], kernel[o], "valid")[0, ::2] + o + 1 for o in range(4)] for p in padded]
    )
    assert net.exact(pictures, layer="c") == pytest.approx(sums, abs=1e-12)
    assert net.exact(pictures) == pytest.approx((1 / (1 + np.exp(-np.tanh(sums) - sums))).mean((2, 3)), abs=1e-12)


@pytest.mark.parametrize("source", SOUND_SOURCES)
@pytest.mark.parametrize("design", [nn.Hybrid(), nn.Apc(), nn.Mux(), nn.UGemm(scaled=True), nn.UGemm()], ids=repr)
def test_each_design_tends_to_the_model(design, source):
    """A cycle's sum has a variance of at most 13, or 13^2 through a MUX. Rounding to 8 bits adds about 0.01."""
    found = nn.Network([nn.Dense(W, B)], design, X).run(X[:40], length=16384, source=source)
    assert found.exact == pytest.approx(X[:40] @ W.T + B)
    deviation = (13 if isinstance(design, nn.Mux) else 13**0.5) / 128
    assert found.table.rmse[0] < 1.3 * deviation + 0.01


def test_random_sources_give_the_binomial_variance():
    """So no two multipliers or samples share numbers."""
    x = np.tile(X[0], (4000, 1))
    for design in (nn.Hybrid(scales="layer"), nn.Hybrid(scales="layer", sharing="generator")):
        values = nn.Network([nn.Dense(W)], design).run(x, length=64, source="random").value
        shares = abs(W * X[0])
        assert values.var(0) == pytest.approx((shares * (1 - shares)).sum(1) / 64, rel=5 * (2 / 4000) ** 0.5)


@pytest.mark.parametrize("group", [None, 5])
def test_split_or_follows_the_or_gates_curve(group):
    x, parts = abs(X[:20]), [slice(0, 12)] if group is None else [slice(0, 5), slice(5, 10), slice(10, 12)]
    wanted = sum(
        sign * (1 - np.prod(1 - x[:, None, part] * np.maximum(sign * W[:, part], 0), axis=-1))
        for sign in (1, -1)
        for part in parts
    )
    with pytest.warns(sc.StochsimWarning, match="saturates"):
        found = nn.Network([nn.Dense(W)], nn.SplitOr(group=group)).run(x, length=65536).value
    assert found == pytest.approx(wanted, abs=5 * (6 / 4) ** 0.5 / 256 + 0.005)
    with pytest.warns(sc.StochsimWarning, match="saturates"):
        nn.Network([nn.Dense(W)], nn.SplitOr(group=group), x).run(x, length=64)


def test_the_approximate_counter_has_its_known_mean():
    products = np.pad((W * X[0] + 1) / 2, [(0, 0), (0, 4)], constant_values=0.5).reshape(6, 4, 4)
    a, b, c, d = np.moveaxis(products, -1, 0)
    counts = nn.Network([nn.Dense(W)], nn.Apc(counter="approximate")).run(X[:1], length=65536).count[0]
    assert counts / 65536 == pytest.approx(2 * (a + b - a * b + c * d).sum(1), abs=5 * 8**0.5 / 256 + 0.01)


def test_btanh_and_stanh_give_the_models_curve():
    x = X[:40] / 2
    for design, length in [(nn.Apc(), 8192), (nn.Mux(), 65536)]:
        for activation in (nn.Tanh(), nn.Sigmoid()):
            errors = nn.Network([nn.Dense(W / 2, B / 2), activation], design).run(x, length=length).table
            assert errors.rmse[0] < 0.06


@pytest.mark.parametrize("fan_in", [1, 16, 256])
@pytest.mark.parametrize("size", [0.1, 1.5])
def test_calibration_gives_btanh_the_models_gain(fan_in, size):
    weights, x = np.random.default_rng(0).uniform(-1, 1, (2, 16, fan_in))
    net = nn.Network([nn.Dense(weights * size / fan_in**0.5), nn.Tanh()], nn.Apc(), x)
    found = net.run(x, length=16384)
    assert (found.value * found.exact).sum() / (found.exact**2).sum() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("design", [nn.Apc(), nn.Mux()], ids=repr)
def test_a_large_bias_is_not_clipped(design):
    x = np.linspace(-1, 1, 5)[:, None] * np.ones(16)
    net = nn.Network([nn.Dense(np.full((1, 16), 0.1), [2.0]), nn.Tanh()], design, x)
    assert net.run(x[:1], length=2**18, source="random").value[0, 0] == pytest.approx(np.tanh(0.4), abs=0.15)


def test_calibration_deepens_a_rectifier_for_values_far_below_the_scale():
    x, layers = np.vstack([X[:99] / 20, np.ones(12)]), [nn.Dense(W), nn.ReLU()]
    settings = {"length": 4096, "source": "sobol:dimension=2"}
    assert nn.Network(layers, nn.UGemm(bits=12), x).run(x, **settings).table.mae[0] < 0.01
    with pytest.warns(sc.StochsimWarning, match="a rectifier of 4 bits errs"):
        assert nn.Network(layers, nn.UGemm(bits=12, relu_bits=4), x).run(x, **settings).table.mae[0] > 0.03
    assert nn.Network(layers, nn.UGemm()).summary().states[1] == 16


@pytest.mark.parametrize(
    ("layers", "design", "calibrate", "words"),
    [
        ([nn.Dense(W)], nn.UGemm(), None, "clips its sums at 1, and the model's reach"),
        ([nn.Dense(W), nn.Clip(-1, 1)], nn.UGemm(), 4 * X, "clips [0-9.]+% of its weights"),
        ([nn.Dense(W), nn.Activation("abs")], nn.Hybrid(), X, "takes values from -1 to 1"),
        ([nn.ReLU()], nn.UGemm(relu="temporal"), X, "is wrong after them"),
        ([nn.Dense(W), nn.ReLU(), nn.Dense(W[:, :6])], nn.Mux(), X, "its MUX's noise"),
    ],
)
def test_what_the_hardware_loses_is_warned_of(layers, design, calibrate, words):
    with pytest.warns(sc.StochsimWarning, match=words):
        nn.Network(layers, design, calibrate).run(X, length=512)


def test_a_network_that_ugemm_cannot_resolve_is_told_the_cause():
    own = np.random.default_rng(0)
    x, layers = (
        own.random((50, 30)),
        [nn.Dense(own.normal(size=(400, 30))), nn.ReLU(), nn.Dense(own.normal(size=(9, 400)))],
    )
    with pytest.warns(sc.StochsimWarning, match="'dense2': its sums may err by .* at any length"):
        found = nn.Network(layers, nn.UGemm(), x).run(x, length=1024)
    assert found.table.rmse[0] > abs(found.exact).mean() / 8


def test_pools_keep_the_count():
    pictures = random.integers(0, 257, (5, 2, 4, 6)) / 256
    windows = (pictures * 256).reshape(5, 2, 2, 2, 3, 2)
    design = nn.UGemm(coding="unipolar", sharing="generator")
    assert np.array_equal(nn.Network([nn.MaxPool(2)], design).run(pictures).count, windows.max((3, 5)))
    assert np.array_equal(nn.Network([nn.AveragePool(2)], design).run(pictures).count, windows.sum((3, 5)) // 4)


@sc.circuit
def squared():
    x = sc.stream("x", coding="bipolar")
    sc.output("y", sc.xnor(x, sc.delay(x)), coding="bipolar")
    sc.exact(lambda x: x * x)


def test_a_circuit_as_the_activation():
    layers = [nn.Dense(W / 6), nn.Activation(squared), nn.Dense(W[:, :6])]
    found = nn.Network(layers, nn.Hybrid(bits=10), X).run(X[:50], length=8192)
    assert found.exact == pytest.approx(np.clip(X[:50] @ W.T / 6, -1, 1) ** 2 @ W[:, :6].T)
    assert found.table.rmse[0] < 0.03
    through_mux = nn.Network(layers[:2], nn.Mux()).run(X[:50], length=8192)
    assert through_mux.exact == pytest.approx((X[:50] @ W.T / 6 / 12) ** 2)
    assert through_mux.table.rmse[0] < 1.3 / 8192**0.5
    with pytest.warns(sc.StochsimWarning, match="independent in time"):
        assert nn.Network(layers[:2], nn.UGemm()).run(X[:50]).table.rmse[0] > 0.1
    with pytest.warns(sc.StochsimWarning, match="stanh is fed by a source"):
        nn.Network([nn.Dense(W / 6), nn.Activation("stanh")]).run(X, length=256, source="sobol")


def test_matmul():
    p, q = 5 * random.normal(size=(2, 7, 9)), random.normal(size=(9, 4))
    assert sc.matmul(p, q, nn.Hybrid(bits=12), length=4096, source="sobol") == pytest.approx(p @ q, abs=0.2)
    assert sc.matmul(p[0, 0], q[:, 0], length=[8, 16], trials=3).shape == (2, 3)
    assert sc.matmul(X[:9], W.T, nn.UGemm(scaled=True)) == pytest.approx(X[:9] @ W.T, abs=0.2)
    with pytest.warns(sc.StochsimWarning, match="clips its sums at 1"):
        assert abs(sc.matmul(X[:9], W.T, design=nn.UGemm(), length=256)).max() == 1
    with pytest.raises(ValueError, match="cannot be multiplied"):
        sc.matmul(p, q.T)


@pytest.mark.parametrize(("site", "n_factors"), [("inputs", 1), ("weights", 1), ("products", 1), ("default", 3)])
@pytest.mark.parametrize("rate", [0.02, 0.2])
def test_flips_shrink_bipolar_products(site, n_factors, rate):
    net = nn.Network([nn.Dense(W)], nn.Apc())
    x = np.tile(X[0], (1000, 1))
    mean = net.run(x, length=256, source="random", fault_rate=rate, fault_sites=site).value.mean(0)
    assert mean == pytest.approx(W @ X[0] * (1 - 2 * rate) ** n_factors, abs=5 * (12 / 256000) ** 0.5 + 0.01)


def test_counter_state_and_stuck_faults():
    ones = nn.Network([nn.Dense(np.ones((1, 5)))], nn.Hybrid())
    x, settings = np.ones((4000, 5)), {"length": 64, "source": "sobol", "fault_rate": 0.1}
    # Of the count 101 in binary, each bit is flipped on its own.
    assert ones.run(x, fault_sites="counter", **settings).value.mean() == pytest.approx(5 * 0.9 + 2 * 0.1, abs=0.015)
    stuck = ones.run(x, fault_sites="products", fault_model="stuck0", **settings).value
    assert np.all(stuck % 1 == 0) and stuck.var() == pytest.approx(5 * 0.1 * 0.9, rel=0.15)
    # The accumulator has 10 bits, and is hit 64 times.
    counts = ones.run(x, fault_sites="state", **settings | {"fault_rate": 0.001}).count
    assert (counts == 320).mean() == pytest.approx(0.999**640, abs=5 * 0.5 / 4000**0.5)


def test_a_trial_is_one_chip_of_stored_weights():
    net = nn.Network([nn.Dense(np.full((3000, 1), 0.5))], nn.Hybrid(scales="layer"))
    counts = net.run(np.ones((3, 1)), length=256, source="sobol", fault_rate=0.05, fault_sites="memory", trials=2).count
    assert np.all(counts == counts[:, :1]) and not np.array_equal(counts[0], counts[1])
    flipped = [(abs(counts) ^ 128) >> bit & 1 for bit in range(8)] + [counts < 0]
    assert np.mean(flipped, axis=(1, 2, 3)) == pytest.approx(0.05, abs=5 * (0.05 / 6000) ** 0.5)


def two_layers(design):
    activation = nn.Tanh() if isinstance(design, nn.Apc) else nn.ReLU()
    return nn.Network([nn.Dense(W, B, name="fc.0"), activation, nn.Dense(W[:4, :6], name="out")], design, X)


def test_sites_go_by_layer_and_class():
    net = two_layers(nn.UGemm())
    assert list(net.sites("fc.0")) == list(net.sites("fc*")) == ["fc.0.inputs", "fc.0.weights", "fc.0.products"]
    assert list(net.sites("*.state+out.memory")) == ["fc.0.state", "relu1.state", "out.state", "out.memory"]
    faults = {"fault_rate": 0.1, "fault_sites": "out"}
    assert np.array_equal(net.run(X, layer="relu1", **faults).count, net.run(X, layer="relu1").count)
    assert not np.array_equal(net.run(X, **faults).count, net.run(X).count)
    with pytest.raises(ValueError, match="'wire' matches nothing.* fc.0, relu1, out"):
        net.run(X, fault_sites="wire")
    with pytest.raises(ValueError, match="flip, set, clear, stuck0 and stuck1"):
        net.run(X, fault_model="burst", fault_rate=0.1)


@pytest.mark.parametrize("design", [nn.Hybrid(), nn.UGemm(), nn.Apc()], ids=repr)
def test_early_termination_stops_at_the_first_margin(design):
    net, stop = two_layers(design), nn.Margin(0.5)
    is_binary = isinstance(design, nn.Hybrid)
    lengths = [32, 64, 100] if is_binary else [*range(32, 64, 4), *range(64, 100, 8), 100]
    values = net.run(X, length=lengths, first_sample=3, source="random").value
    ordered = np.sort(values)
    is_decided = ordered[..., -1] - ordered[..., -2] >= 0.5
    is_decided[-1] = True
    when = is_decided.argmax(0)
    classes, cycles = net.predict(X, length=100, first_sample=3, source="random", stop=stop, return_cycles=True)
    assert len(set(when)) > 2
    assert np.array_equal(classes, values[when, range(len(X))].argmax(1))
    assert np.array_equal(cycles, (np.cumsum(lengths) if is_binary else np.array(lengths))[when])


def test_undecided_samples_keep_their_own_bits_in_a_circuit():
    net = nn.Network([nn.Dense(W / 6), nn.Activation(squared)], nn.Hybrid(), X)
    classes, cycles = net.predict(X, length=64, stop=nn.Margin(0.1), return_cycles=True)
    late = cycles == 96
    assert 0 < late.mean() < 1 and np.array_equal(classes[late], net.predict(X, length=64)[late])


def test_scores_errors_and_the_summary():
    net = two_layers(nn.Apc())
    labels = net.exact(X).argmax(1)
    scores = net.score(X, labels, length=[16, 4096], trials=3)
    assert scores.shape == (2, 3) and scores[0].max() < scores[1].min()
    assert net.score(X, labels, length=16) == scores[0, 0] and isinstance(net.score(X, labels, length=16), float)
    errors = net.layer_errors(X, length=[64, 256]).set_index(["length", "layer"])
    assert errors.loc[256].index.tolist() == ["tanh1", "out"]
    hidden = net.run(X, layer="tanh1", length=256).value - np.tanh(X @ W.T + B)
    assert errors.loc[256, "tanh1"].rmse == pytest.approx(np.sqrt(np.mean(hidden**2)))
    assert errors.loc[256, "tanh1"].max_error == pytest.approx(abs(hidden).max())
    first = nn.Network(net.layers, nn.Apc(clip=1), X).summary().iloc[0]
    assert first.weight_scale == pytest.approx(np.sqrt(np.mean(W**2)))
    assert first.clipped_weights == pytest.approx((abs(W) > first.weight_scale).sum() / 6 / first.fan_in)
    assert nn.Network(net.layers, nn.Apc()).summary().states[0] == 2 * 13


def test_a_sweep_takes_a_networks_results():
    net = two_layers(nn.Hybrid())
    table = sc.sweep(lambda **s: net.run(X, **s), length=[16, 256], fault_rate=[0, 0.05], trials=2)
    assert len(table) == 8 and table.query("length == 256").groupby("fault_rate").rmse.mean().is_monotonic_increasing


@pytest.mark.parametrize("design", [nn.UGemm(), nn.Apc(), nn.Hybrid(scales="layer")], ids=repr)
def test_the_cost_is_near_the_flat_circuits(design):
    layers = [nn.Dense(np.random.default_rng(0).uniform(-1, 1, (20, 12)))] + [nn.Tanh()] * isinstance(design, nn.Apc)
    net, settings = nn.Network(layers, design), {"length": 256, "source": "sobol"}
    flat, parts = net.to_circuit().cost(**settings), net.cost(**settings)
    assert parts.gates.sum() == pytest.approx(flat["gates"], rel=0.15)
    assert parts.flip_flops.sum() == pytest.approx(flat["flip_flops"], rel=0.05)


def test_a_large_network_has_a_cost_but_no_circuit():
    net = nn.Network([nn.Dense(random.uniform(-1, 1, (1000, 2000)))], nn.UGemm())
    assert net.cost().gates[0] > 2e6 * 5
    with pytest.raises(ValueError, match="up to 200000 products"):
        net.to_circuit().ports()


@pytest.mark.parametrize(
    ("design", "source", "words"),
    [
        (nn.Hybrid(), "vdc", "correlated with the weights"),
        (nn.Hybrid(), "ramp", "correlated with the weights"),
        (nn.Hybrid(), "clockdiv", "far from uniform"),
        (nn.Apc(), "lfsr:steps=1", "feed state machines"),
        (nn.Apc(sharing="layer"), "shared", "products are correlated"),
    ],
)
def test_unsound_choices_are_warned_of(design, source, words):
    with pytest.warns(sc.StochsimWarning, match=words):
        assert two_layers(design).run(X, length=1024, source=source).warnings


def test_clipped_inputs_and_short_runs_are_warned_of():
    with pytest.warns(sc.StochsimWarning, match="'dense2': some inputs are past its scale, 1,"):
        nn.Network([nn.Dense(W), nn.Dense(W[:, :6])], nn.Hybrid(scales="layer")).run(X, length=32)
    with pytest.warns(sc.StochsimWarning, match="are unlike these"):
        nn.Network([nn.Dense(W)], calibrate=X / 2).run(X, length=32)
    with pytest.warns(sc.StochsimWarning, match="Stanh of 24 states"):
        nn.Network([nn.Dense(W), nn.Tanh()], nn.Mux()).run(X, length=256)


@pytest.mark.parametrize(
    ("layers", "design", "words"),
    [
        ([nn.Dense(W), nn.ReLU(name="odd")], nn.Apc(), "'odd': in Apc"),
        ([nn.Dense(W), nn.Tanh(name="odd")], nn.UGemm(), "'odd': UGemm has no tanh"),
        ([nn.Dense(W[:, :6].T @ W), nn.Add(inputs="dense1", name="odd")], nn.UGemm(clip=1), "'odd': UGemm cannot add"),
        ([nn.Dense(W), nn.Clip(-0.1, 0.5, name="odd")], nn.UGemm(clip=1), "'odd': UGemm cannot clip"),
        ([nn.Dense(W), nn.Activation("stanh", name="odd")], nn.UGemm(), "'odd'.*stream()"),
        ([nn.Dense(W), nn.Activation("mul", name="odd")], nn.Hybrid(), "'odd'.*one input"),
        ([nn.Dense(W * 2)], nn.UGemm(), "past 1; give samples to calibrate"),
        ([nn.Dense(W)], nn.UGemm(coding="unipolar"), "negative weight"),
        ([nn.Dense(W, B + 50), nn.Dense(W[:, :6])], nn.SplitOr(), "'dense2': .* can be negative"),
        ([nn.Dense(W), nn.Dense(W)], nn.Hybrid(), "'dense2': it has 12 weights for each output.* needs 6"),
        ([nn.Dense(W * np.inf)], nn.Hybrid(), "weight 0 is -?inf"),
        ([nn.Dense(np.ones((1, 65001)))], nn.Hybrid(), "limit is 65000"),
        ([nn.Dense(W), nn.MaxPool(2)], nn.Hybrid(), "needs a picture"),
        ([nn.Dense(W), nn.Add(inputs="dense")], nn.Hybrid(), "did you mean 'dense1'"),
    ],
)
def test_what_a_design_cannot_do_is_refused(layers, design, words):
    with pytest.raises(ValueError, match=words):
        nn.Network(layers, design)


def test_one_output_decides_between_two_classes():
    for ending in ([], [nn.Sigmoid()], [nn.Sigmoid(), nn.Clip(0.01, 0.99), nn.Flatten()]):
        net = nn.Network([nn.Dense([[1.0]]), *ending], classes=["no", "yes"])
        assert net.predict([[-1], [1]]).tolist() == ["no", "yes"]
    with pytest.raises(ValueError, match="stand for 6 classes"):
        nn.Network([nn.Dense(W)], classes=range(5))


def test_a_network_cannot_be_spoilt():
    dense, net = nn.Dense(W), nn.Network([nn.Conv(np.ones((1, 3, 2, 2)))])
    with pytest.raises(ValueError, match="weights for each output"):
        net.run(np.ones((2, 8, 8, 3)))
    assert net.run(np.ones((2, 3, 8, 8)), length=1).value.shape == (2, 1, 7, 7)
    with pytest.raises(AttributeError):
        net.design = nn.Apc()
    with pytest.raises(ValueError, match="read-only"):
        nn.Network([dense]).layers[0].weights[0] = 0
    dense.weights[0] = 0


def test_lengths_that_are_runs_of_their_own_double():
    settings = {"length": 1024, "source": "ramp", "stop": nn.Margin(np.inf), "return_cycles": True}
    with pytest.warns(sc.StochsimWarning, match="source ramp"):
        assert two_layers(nn.Apc()).predict(X[:1], **settings)[1] == 2048 - 32


def test_bad_calls_are_refused():
    net, bad = nn.Network([nn.Dense(W)], nn.UGemm()), X.copy()
    bad[[300, 399], 5] = np.nan
    for call, words in [
        (lambda: net.run(bad), "value 5 of sample 300 is nan"),
        (lambda: net.run(2 * X), "unless samples calibrate"),
        (lambda: net.run(X[0]), "axis of samples"),
        (lambda: net.run(X.T), r"samples of the shape \(12,\)"),
        (lambda: net.run(X, lenght=4), "did you mean 'length'"),
        (lambda: net.score(X, np.full(400, 6)), "the label 6"),
        (lambda: two_layers(nn.Hybrid()).streams(X), "binary number"),
        (lambda: two_layers(nn.Hybrid()).run(X, length=2**30), "limits the length to 178956970"),
        (lambda: nn.Network([nn.Dense(W)], nn.SplitOr()).run(X), "unipolar"),
        (lambda: nn.Apc(counter="aproximate"), "one of exact, approximate"),
        (lambda: nn.Hybrid(bits=17), "from 2 to 16"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()
    with pytest.raises(MemoryError):
        net.streams(np.zeros((100000, 12)), length=2**30)
    assert net.run(X[:0]).value.shape == (0, 6)


def test_memory_does_not_grow_and_ctrl_c_stops_a_run():
    script = """if True:
        import os, resource, signal, threading, time, numpy as np, stochsim as sc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        net = sc.nn.Network([sc.nn.Conv(np.ones((8, 1, 3, 3)) / 9), sc.nn.ReLU(), sc.nn.AveragePool()], sc.nn.UGemm())
        x = np.random.default_rng(0).random((20000, 1, 8, 8))
        for n_samples, length in [(2000, 32), (20000, 32), (16, 2**16)]:
            net.run(x[:n_samples], length=length, engine="single")
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            net.run(x, length=2**30)
        except KeyboardInterrupt:
            time.sleep(1)
            print(threading.active_count())
    """
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100, check=True)
    few, many, long, n_threads = map(int, found.stdout.split())
    assert many - few < 25 and long - many < 10 and n_threads == 1


def test_networks_are_imported_only_when_used():
    script = "import sys, stochsim as sc; assert 'stochsim.nn' not in sys.modules; sc.nn.Dense, sc.matmul"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert {"nn", "matmul"} <= set(dir(sc))
