"""A network's bits are the same on every engine, in any batches, and as a flat circuit."""

import dataclasses
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import stochsim as sc
from stochsim import nn

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

SOURCES = ["random", "shared", "sobol", "lfsr", "halton", "sobol:scramble", "ramp"]
CPU_ENGINES = [{"engine": "single", "vector": name} for kind, name in sc.devices() if kind == "cpu"]
CPU_ENGINES += [{"engine": "auto", "threads": 3}]
HAS_OPENCL = "STOCHSIM_TEST_NEEDS_OPENCL" in os.environ or any(kind != "cpu" for kind, _ in sc.devices())


@sc.circuit
def squarer():
    x = sc.stream("x", coding="bipolar")
    half = sc.sng(0.75, sc.source())
    sc.output("y", sc.mux(sc.xnor(x, sc.delay(x)), sc.stanh(x, states=4), half), coding="bipolar")


# The designs that take no negative inputs.
UNIPOLAR = (nn.SplitOr,)


def random_design(random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    common = {"bits": pick(8, 8, 3, 5, 11), "sharing": pick(None, "layer", "position", "generator")}
    return pick(
        lambda: nn.Hybrid(shifts=pick(True, False), **common),
        lambda: nn.Hybrid(scales=pick("layer", "row"), chunk=pick(3, 16, 128), **common),
        lambda: nn.Scmp(chunk=pick(5, 16, 128)),
        lambda: nn.SplitOr(group=pick(None, 2, 3, 16), limit=pick(1, 1, 2, 5), **common),
        lambda: nn.Apc(counter=pick("exact", "approximate"), read_after=pick(False, True), **common),
        lambda: nn.Mux(**common),
        lambda: nn.UGemm(
            coding=pick("bipolar", "bipolar", "unipolar"),
            scaled=pick(False, True),
            adder=pick("paper", "fsu"),
            relu=pick("rate", "temporal"),
            sobol_start=pick(0, 1, 300),
            **common,
        ),
    )()


def random_network(seed, largest=40):
    """With sizes around the bundles of products, the blocks of neurons and the vectors."""
    random = np.random.default_rng(seed)
    design = random_design(random)
    is_unipolar = getattr(design, "coding", "") == "unipolar"
    is_binary = design.is_binary

    def weights(*shape):
        return random.uniform(0 if is_unipolar else -1, 1, shape)

    def activation():
        if random.random() < 0.2 and not is_unipolar and not isinstance(design, UNIPOLAR):
            return nn.Activation(squarer)
        if isinstance(design, nn.Apc | nn.Mux):
            return nn.Tanh() if random.random() < 0.7 else nn.Sigmoid()
        return nn.ReLU()

    shape, layers = (int(random.integers(1, largest)),), []
    if random.random() < 0.5:
        groups, n_outputs = random.integers(1, 3), random.integers(1, 4)
        shape = (groups * random.integers(1, 3), *random.integers(3, 6, 2))
        kernel = weights(groups * n_outputs, shape[0] // groups, *random.integers(1, 4, 2))
        rules = {"stride": random.integers(1, 3), "padding": random.integers(0, 2), "groups": groups}
        layers += [nn.Conv(kernel, weights(len(kernel)), **rules), activation()]
        layers += [(nn.MaxPool, nn.AveragePool)[random.integers(2)](2, 1, 1), nn.Flatten()]
    x = random.uniform(0 if is_unipolar or isinstance(design, UNIPOLAR) or seed % 3 == 0 else -1, 1, (37, *shape))
    for is_last in (False, True):
        n_inputs = nn.Network(layers, input_shape=shape).exact(x[:1]).size if layers else shape[0]
        n_outputs = random.integers(1, largest // 4)
        layers.append(nn.Dense(weights(n_outputs, n_inputs), weights(n_outputs) if random.random() < 0.7 else None))
        layers += [activation()] * (not is_last or (not is_binary and random.random() < 0.5))
    return nn.Network(layers, design, x), x, {"source": SOURCES[random.integers(len(SOURCES))], "seed": seed}


def random_faults(seed, net):
    random = np.random.default_rng([seed, 1])
    return {
        "fault_rate": random.choice([0.0001, 0.01, 0.05, 0.3]),
        "fault_model": random.choice(["flip", "flip", "set", "clear", "stuck0", "stuck1"]),
        "fault_sites": random.choice(["all", "default", *net.sites()]),
    }


@pytest.mark.parametrize("seed", range(150))
def test_cpu_engines_match_the_reference(seed):
    net, x, settings = random_network(seed)
    settings |= {"length": [1, 32, 45, 70], "first_sample": 29} | (random_faults(seed, net) if seed % 2 else {})
    x = x[: (1, 5, 16, 37)[seed // 2 % 4]]
    wanted = net.run(x, engine="reference", **settings)
    for engine in CPU_ENGINES:
        found = net.run(x, **engine, **settings)
        assert np.array_equal(found.count, wanted.count), (net, settings, engine)
        assert np.array_equal(found.value, wanted.value)


@pytest.mark.parametrize("seed", range(40))
def test_opencl_matches_the_cpu(seed):
    if not HAS_OPENCL:
        pytest.skip("there is no OpenCL device")
    net, x, settings = random_network(seed)
    settings |= {"length": [7, 70]} | (random_faults(seed, net) if seed % 2 else {})
    assert np.array_equal(net.run(x, engine="opencl", **settings).count, net.run(x, **settings).count), (net, settings)


@pytest.mark.parametrize("design", [nn.Hybrid(), nn.UGemm(), nn.Apc(), nn.SplitOr(group=5), nn.Mux()], ids=repr)
@pytest.mark.parametrize("fan_in", [255, 256, 1100])
def test_wide_layers_match_the_reference(design, fan_in):
    random = np.random.default_rng(fan_in)
    layers = [nn.Dense(random.uniform(-0.5, 1, (6, fan_in)))] + [nn.Tanh()] * isinstance(design, nn.Apc)
    net, x = nn.Network(layers, design), np.vstack([random.random((2, fan_in)), np.ones(fan_in)])
    wanted = net.run(x, length=40, source="sobol", engine="reference").count
    for engine in CPU_ENGINES:
        assert np.array_equal(net.run(x, length=40, source="sobol", **engine).count, wanted)


def test_a_wide_convolution_matches_the_reference():
    random = np.random.default_rng(0)
    net = nn.Network([nn.Conv(random.uniform(-1, 1, (18, 2, 3, 3)), padding=1, groups=2), nn.Tanh()], nn.Apc())
    x = random.uniform(-1, 1, (2, 4, 21, 23))
    wanted = net.streams(x, length=40, source="sobol", engine="reference")
    for engine in CPU_ENGINES:
        assert np.array_equal(net.streams(x, length=40, source="sobol", **engine), wanted)


@pytest.mark.skipif(not HAS_OPENCL, reason="there is no OpenCL device")
@pytest.mark.parametrize("design", [nn.Apc(), nn.Apc(read_after=True, sharing="generator")], ids=repr)
def test_layers_that_suit_tensor_cores_match_the_cpu(design):
    random = np.random.default_rng(0)
    conv = nn.Conv(random.uniform(-1, 1, (2 * 35, 31, 3, 3)), random.uniform(-1, 1, 70), padding=1, groups=2)
    layers = [conv, nn.Tanh(), nn.Dense(random.uniform(-1, 1, (17, 70 * 6)) / 40), nn.Activation(squarer)]
    net, x = nn.Network(layers, design), random.uniform(-1, 1, (21, 62, 2, 3))
    assert np.array_equal(net.streams(x, length=70, engine="opencl"), net.streams(x, length=70))


@pytest.mark.parametrize("seed", range(30))
def test_batches_change_no_bit(seed):
    net, x, settings = random_network(seed)
    settings |= {"length": 50, "trial": 2} | random_faults(seed, net)
    x = np.concatenate([x] * 5)
    parts = [net.run(x[a:b], first_sample=a, **settings).value for a, b in [(0, 1), (1, 34), (34, 34), (34, 185)]]
    assert np.array_equal(np.concatenate(parts), net.run(x, **settings).value)


@pytest.mark.parametrize("seed", range(20))
def test_a_list_of_lengths_gives_the_runs_of_each(seed):
    net, x, settings = random_network(seed)
    found = net.run(x, length=[64, 9, 33], trials=2, **settings).value
    for place, length in enumerate([64, 9, 33]):
        assert np.array_equal(found[place, 1], net.run(x, length=length, trial=1, **settings).value)


def test_long_runs_go_past_the_numbers_that_are_kept():
    """Each step has 16 x 1,024 x 8 words of numbers, so they are made again after a few."""
    random = np.random.default_rng(0)
    net = nn.Network([nn.Dense(random.uniform(-1, 1, (16, 1024)))], nn.Hybrid(sharing="generator"))
    x, settings = random.random((600, 1024)), {"length": 300, "source": "sobol"}
    wanted = net.run(x[-1:], first_sample=599, engine="reference", **settings).count
    assert np.array_equal(net.run(x, engine="single", **settings).count[-1:], wanted)


def flat_inputs(net, x, **settings):
    first = net.summary(**settings).dropna(subset="input_scale").iloc[0]
    offsets, scales = (np.reshape(part, (-1, 1)) for part in (first.input_offset, first.input_scale))
    flat = ((x.reshape(len(x), len(scales), -1) - offsets) * (1 / scales)).reshape(len(x), -1).clip(-1, 1)
    if not isinstance(net.design, nn.Hybrid):
        return {f"x{i}": column for i, column in enumerate(flat.T)}
    magnitudes = {f"x{i}": abs(column) for i, column in enumerate(flat.T)}
    return magnitudes | {f"negative{i}": column < 0 for i, column in enumerate(flat.T)}


def has_row_scales(seed):
    design = random_design(np.random.default_rng(seed))
    return isinstance(design, nn.Scmp) or getattr(design, "scales", None) == "row"


@pytest.mark.parametrize("seed", [seed for seed in range(80) if not has_row_scales(seed)])
def test_the_flat_circuit_gives_the_same_bits(seed):
    net, x, settings = random_network(seed, largest=12)
    settings |= {"length": 300, "trial": 1, "source": settings["source"].replace("random", "shared")}
    layer = net.layers[0].name if net.design.is_binary else None
    flat, inputs = net.to_circuit(layer), flat_inputs(net, x, **settings)
    found = np.stack([output.value for output in flat.run(inputs, **settings).values()], 1)
    wanted = net.run(x, layer=layer, **settings).value
    assert found == pytest.approx(wanted.reshape(len(x), -1), abs=1e-9), (net, settings)
    if len(flat.streams(inputs, **settings)["y0"].shape) == 2 and isinstance(net.design, nn.UGemm | nn.Mux):
        assert np.array_equal(flat.streams(inputs, **settings)["y0"], net.streams(x, **settings)[:, 0])


@pytest.mark.parametrize("design", [nn.Hybrid(chunk=4), nn.Scmp(chunk=4)], ids=repr)
@pytest.mark.parametrize("length", [50, 300])
def test_the_flat_circuit_gives_the_chunks_of_row_scales(design, length):
    random = np.random.default_rng(0)
    net, x = nn.Network([nn.Dense(random.normal(size=(3, 10)))], design), random.normal(size=(9, 10))
    chunks = np.pad(x, [(0, 0), (0, 2)]).reshape(9, 3, 4)
    scales = abs(chunks).max(2, keepdims=True)
    shares = (chunks / scales).reshape(9, 12)
    shares = np.rint(shares * 127) / 127 if isinstance(design, nn.Scmp) else shares
    inputs = {f"x{i}": abs(s) for i, s in enumerate(shares.T)} | {f"negative{i}": s < 0 for i, s in enumerate(shares.T)}
    sums = np.stack([output.value for output in net.to_circuit().run(inputs, length=length, seed=5).values()], 1)
    assert (sums.reshape(9, 3, 3) * scales).sum(1) == pytest.approx(net.run(x, length=length, seed=5).value, abs=1e-9)


PAIR_CASES = [
    (nn.Hybrid(), {"length": 256}),
    (nn.Hybrid(), {"length": 77, "fault_rate": 0.02, "fault_sites": "memory"}),
    (nn.Hybrid(), {"length": 1000, "source": "sobol:scramble"}),
    (nn.Hybrid(bits=12), {"length": 4096, "source": "halton"}),
    (nn.Hybrid(bits=3), {"length": 4097}),
    (nn.Hybrid(shifts=False, sharing="layer"), {"length": 700, "source": "lfsr"}),
    (nn.Hybrid(scales="row", chunk=20), {"length": 64}),
    (nn.Scmp(), {"length": 300}),
]


@pytest.mark.parametrize(("design", "settings"), PAIR_CASES, ids=repr)
@pytest.mark.parametrize("n_samples", [1, 40])
def test_pair_counts_are_those_of_the_streams(design, settings, n_samples):
    """Few samples count their products directly, and many add up rows. A rate that never strikes has them stepped."""
    random = np.random.default_rng(n_samples)
    conv = nn.Conv(
        random.normal(size=(2 * 75, 15, 3, 3)), stride=(1, 2), padding=(1, 0, 2, 1), dilation=(2, 1), groups=2
    )
    x = random.normal(size=(n_samples, 30, 6, 6))
    net = nn.Network(
        [conv], dataclasses.replace(design, correction=False) if isinstance(design, nn.Hybrid) else design, x
    )
    stepped = {"fault_rate": 1e-15, "fault_sites": "counter"}
    wanted = net.run(x[:3], **{"engine": "reference"} if "fault_rate" in settings else stepped, **settings).count
    found = net.run(x, **settings).count
    assert np.array_equal(found[:3], wanted)
    for engine in CPU_ENGINES + [{"engine": "opencl"}] * HAS_OPENCL:
        assert np.array_equal(net.run(x, **engine, **settings).count, found), engine
        assert np.array_equal(net.run(x[-1:], **engine, **settings).count, found[-1:]), engine


@pytest.mark.parametrize("length", [256, 4096, 5000])
def test_pair_counts_of_the_largest_codes_do_not_overflow(length):
    signs = np.where(np.arange(70) % 3, 1.0, -1.0)
    net, x = nn.Network([nn.Dense(np.outer(signs, np.ones(1000)))], nn.Hybrid(scales="layer")), np.ones((2100, 1000))
    x[::2] = -1
    for engine in CPU_ENGINES + [{"engine": "opencl"}] * HAS_OPENCL:
        for some in (x, x[:2]):
            assert np.array_equal(
                net.run(some, length=length, **engine).count, np.outer(some[:, 0], signs) * 1000 * length
            )


@pytest.mark.skipif(not HAS_OPENCL, reason="there is no OpenCL device")
def test_one_large_sample_is_cut_to_fit_a_small_device():
    script = """if True:
        import numpy as np, stochsim as sc
        random = np.random.default_rng(0)
        net = sc.nn.Network([sc.nn.Conv(random.uniform(-1, 1, (2, 64, 3, 3)) / 64, padding=1)], sc.nn.UGemm())
        x = random.uniform(-1, 1, (1, 64, 96, 96))
        assert np.array_equal(net.run(x, length=32, engine="opencl").count, net.run(x, length=32).count)
    """
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"POCL_MEMORY_LIMIT": "1"}, check=True)


@pytest.mark.parametrize("design", [nn.UGemm(bits=4), nn.Mux(bits=4), nn.Apc(bits=4)])
def test_a_sample_starts_once_in_an_activation(design):
    @sc.circuit
    def strobe():
        sc.stream("x", coding="bipolar")
        sc.output("y", sc.sample_start(), coding="bipolar")

    net, x = nn.Network([nn.Dense([[0.5]]), nn.Activation(strobe)], design), np.array([[0.5]])
    for engine in ("reference", "single"):
        assert np.flatnonzero(net.streams(x, length=100, engine=engine)).tolist() == [0]
        assert net.run(x, length=[8, 40, 100], engine=engine).count.ravel().tolist() == [1, 1, 1]
    assert np.flatnonzero(net.to_circuit().streams(flat_inputs(net, x), length=100)["y0"]).tolist() == [0]


def test_apc_is_the_elements_layer():
    """The elements are held to other simulators' traces, and share no code with the layers."""
    random = np.random.default_rng(3)
    weights, x = random.uniform(-1, 1, (3, 20)), random.uniform(-1, 1, (10, 20))

    @sc.circuit
    def layer(read_after=0):
        of_inputs, of_weights = sc.source(), sc.source()
        streams = [sc.sng(sc.input(f"x{i}", bits=8, coding="bipolar"), of_inputs, coding="bipolar") for i in range(20)]
        for o, row in enumerate(weights):
            stored = [sc.sng(w, of_weights, bits=8, coding="bipolar") for w in row]
            count = sc.parallel_counter([sc.xnor(a, b) for a, b in zip(streams, stored, strict=True)])
            sc.output(f"y{o}", sc.btanh(count, states=40, read_after=read_after), coding="bipolar")

    for read_after in (False, True):
        net = nn.Network([nn.Dense(weights), nn.Tanh()], nn.Apc(bits=8, sharing="layer", read_after=read_after))
        inputs = {f"x{i}": column for i, column in enumerate(x.T)}
        wanted = layer.streams(inputs, length=200, source="shared", params={"read_after": int(read_after)})
        assert np.array_equal(net.streams(x, length=200, source="shared"), np.stack(list(wanted.values()), 1))


def test_networks_and_their_results_pickle():
    net, x, settings = random_network(4)
    result = net.run(x, length=64, **settings)
    assert np.array_equal(pickle.loads(pickle.dumps(net)).run(x, length=64, **settings).count, result.count)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).count, result.count)
