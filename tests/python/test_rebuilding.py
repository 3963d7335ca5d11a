"""A Python circuit is what its function would build now, and is built again only if that has changed."""

import functools
import json
import math
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc

SETTINGS = {"gain": 0.25}


def gain_from_a_global():
    return SETTINGS["gain"]


def reader(kind, monkeypatch):
    """A function that gives 0.25, and one after which it gives 0.75."""
    monkeypatch.setitem(SETTINGS, "gain", 0.25)
    nested, holder, array = [[0.25]], types.SimpleNamespace(gain=0.25), np.array([0.25])
    Path("gain.txt").write_text("0.25")
    return {
        "list": (lambda: nested[0][0], lambda: nested[0].insert(0, 0.75)),
        "attribute": (lambda: holder.gain, lambda: setattr(holder, "gain", 0.75)),
        "array": (lambda: array[0], lambda: array.fill(0.75)),
        "helper's global": (lambda: gain_from_a_global(), lambda: SETTINGS.update(gain=0.75)),
        "helper": (
            lambda: gain_from_a_global(),
            lambda: monkeypatch.setitem(globals(), "gain_from_a_global", lambda: 0.75),
        ),
        "file": (lambda: float(Path("gain.txt").read_text()), lambda: Path("gain.txt").write_text("0.75")),
    }[kind]


def constant_of(gain):
    @sc.circuit
    def constant():
        sc.output("y", sc.sng(gain(), sc.source("sobol")))
        sc.exact(gain)

    return constant


@pytest.fixture
def builds(monkeypatch):
    """Gains a member whenever the library starts a circuit."""
    found, start = [], sc._native.c.builder_new
    monkeypatch.setattr(sc._native.c, "builder_new", lambda *given: found.append(1) or start(*given))
    return found


@pytest.mark.parametrize("kind", ["list", "attribute", "array", "helper's global", "helper", "file"])
def test_a_change_to_anything_that_it_reads_gives_the_new_circuit(kind, monkeypatch):
    gain, change = reader(kind, monkeypatch)
    circuit = constant_of(gain)
    before, digest, text = circuit.run(length=64)["y"], circuit._digest(), circuit.to_verilog(length=64)
    change()
    after = circuit.run(length=64)["y"]
    assert (before.value, before.exact, after.value, after.exact) == (0.25, 0.25, 0.75, 0.75)
    assert circuit.streams(length=64)["y"].sum() == circuit.start().advance({}, 64)["y"].count == 48
    assert circuit._digest() != digest and circuit.to_verilog(length=64) != text


def test_an_unchanged_circuit_is_described_once_in_a_call_and_built_once(builds):
    descriptions = []

    @sc.circuit
    def large(weights=(1, 2), shape=np.sqrt):
        descriptions.append(1)
        a = sc.input("a")
        y = functools.reduce(lambda y, _: ~y ^ sc.sng(a), range(300), sc.resc(a, fit=shape))
        sc.output("y", sc.weighted_mux([y, 0], weights=weights))
        sc.output("z", sc.resc(a, coefficients=sc.bernstein(math.sin, 3)))

    params = {"weights": np.array([3, 1]), "shape": lambda x: x * x}
    for length in (8, 9, 10):
        large.run({"a": 1}, length=length, seed=length, params=params)
    large.ports(params=params)
    assert (len(descriptions), len(builds)) == (4, 1)


def test_each_edit_of_a_random_circuit_gives_the_bits_of_a_fresh_one():
    """The edits fall at any step, and make the description longer, shorter or different."""
    random, gates = np.random.default_rng(3), []

    def describe():
        q, r = sc.register(), sc.source()
        wires = [q, sc.sng(sc.input("a"), r), sc.sng(0.3, sc.invert(r)), *sc.bits(sc.input("b", bits=2))]
        sc.output("y", sc.wire("first", wires[1] ^ q))
        q.set(wires[2])
        for kind, a, b in gates:
            a, b = wires[a % len(wires)], wires[b % len(wires)]
            wires.append(a & b if kind == 0 else a ^ b if kind == 1 else sc.mux(a, b, wires[2]))
            sc.output(f"y{len(wires)}", wires[-1])

    kept, inputs = sc.circuit(describe), {"a": np.linspace(0, 1, 5), "b": 0.5}
    for _ in range(60):
        place = random.integers(len(gates) + 1)
        gates[place : place + random.integers(3)] = random.integers(0, [3, 99, 99], (random.integers(3), 3)).tolist()
        with np.testing.suppress_warnings() as suppressed:
            suppressed.filter(sc.StochsimWarning)
            found, wanted = (circuit.streams(inputs, length=32) for circuit in (kept, sc.circuit(describe)))
        assert found.keys() == wanted.keys() and all(np.array_equal(found[name], wanted[name]) for name in found)


@pytest.mark.parametrize("bend", [np.minimum, min], ids=["of arrays", "of numbers"])
def test_a_fitted_function_and_a_default_may_change(bend):
    top, weights = [0.25], [1, 3]

    @sc.circuit
    def fitted(weights=weights):
        sc.output("y", sc.resc(0.5, fit=lambda x: bend(x + 1, top[0])))
        sc.output("z", sc.weighted_mux([1, 0], weights=weights))

    for wanted in (0.25, 0.75):
        result = fitted.run(length=1 << 16)
        # The standard error is 0.0017.
        assert np.allclose([result["y"].value, result["z"].value], wanted, atol=0.01)
        top[0] = 0.75
        weights.reverse()


def test_a_change_to_the_model_alone_builds_nothing(builds):
    factor = [1]
    circuit = sc.circuit(lambda: (sc.output("y", sc.sng(sc.input("a"))), sc.exact(lambda a, k=factor[0]: k * a)))
    first, digest = circuit.run({"a": 0.25}), circuit._digest()
    factor[0] = 2
    second = circuit.run({"a": 0.25})
    assert (first["y"].exact, second["y"].exact, len(builds)) == (0.25, 0.5, 1) and circuit._digest() != digest


def test_a_function_cannot_change_what_its_next_run_is_given():
    @sc.circuit
    def greedy(weights=None):
        table = sc.data("table")
        table *= weights.pop()
        sc.output("y", sc.sng(table[0], sc.source("sobol")))

    settings = {"params": {"weights": [0.25, 0.5]}, "data": {"table": [0.5]}}
    assert [greedy.run(**settings)["y"].value for _ in range(3)] == [0.25] * 3


def test_a_simulation_keeps_its_circuit_and_refuses_the_model_of_another():
    gain = [0.25]
    simulation = constant_of(lambda: gain[0]).start()
    assert simulation.advance({}, 64)["y"].exact == 0.25
    gain[0] = 0.75
    y = simulation.advance({}, 64)["y"]
    assert y.value == 0.25
    with pytest.raises(ValueError, match="has changed since this simulation started"):
        _ = y.exact


def write_gate(kind):
    ports = {name: {"direction": "input", "bits": [bit]} for name, bit in (("a", 2), ("b", 3))}
    ports["y"] = {"direction": "output", "bits": [4]}
    cells = {"g": {"type": f"$_{kind}_", "connections": {"A": [2], "B": [3], "Y": [4]}}}
    Path("gate.json").write_text(json.dumps({"modules": {"gate": {"ports": ports, "cells": cells}}}))


def test_a_module_that_the_function_reads_is_read_again_only_when_its_file_changes(builds):
    write_gate("AND")
    read_before = sc.module("gate.json")

    @sc.circuit
    def placed():
        sc.output("y", sc.module("gate.json")(a=1, b=0)["y"])
        sc.output("z", read_before(a=1, b=0)["y"])

    assert [placed.run()["y"].value for _ in range(2)] == [0, 0] and len(builds) == 1
    write_gate("XOR")
    assert [output.value for output in placed.run().values()] == [1, 0]


def test_a_network_follows_its_activation():
    gain = [0.25]

    @sc.circuit
    def scaled():
        sc.output("y", sc.sng(sc.input("x"), sc.source("sobol")) & sc.sng(gain[0], sc.source("sobol")))
        sc.exact(lambda x: gain[0] * x)

    network = sc.nn.Network([sc.nn.Dense([[1.0]]), sc.nn.Activation(scaled)])
    before, digest = network.run([[1.0]], length=256), network._digest()
    gain[0] = 0.75
    after = network.run([[1.0]], length=256)
    assert np.allclose([before.value, before.exact, after.value, after.exact], [[[0.25]]] * 2 + [[[0.75]]] * 2)
    assert network._digest() != digest


def test_digests_are_equal_in_another_process_and_follow_the_contents():
    script = """if True:
        import stochsim as sc
        half = sc.circuit(lambda: (sc.output("y", sc.resc(sc.input("a"), fit=abs)), sc.exact(lambda a: a)))
        networks = [sc.nn.Network([sc.nn.Dense([[w]])], d) for w in (0.5, 1) for d in (None, sc.nn.UGemm())]
        needy = sc.circuit(lambda width: None)
        print(*(each._digest() for each in (half, needy, sc.load("mul"), sc.load("add"), *networks)))
    """
    first, second = (subprocess.check_output([sys.executable, "-c", script]).split() for _ in range(2))
    assert first == second and len(set(first)) == 8


def test_a_lua_circuit_follows_its_modules():
    write_gate("AND")
    Path("top.lua").write_text('output("y", module("gate.json"){ a = 1, b = 0 }.y)')
    top = sc.load("top.lua")
    assert top.run()["y"].value == 0
    write_gate("XOR")
    assert top.run()["y"].value == 1


def test_a_layer_may_change_until_it_is_part_of_a_network():
    layer = sc.nn.Dense([[0.25]])
    layer.weights = np.float32([[0.5]])
    network = sc.nn.Network([layer])
    with pytest.raises(AttributeError, match="part of a network"):
        network.layers[0].weights = [[1.0]]
    assert network.exact([[1.0]]) == sc.nn.Network(network.layers).exact([[1.0]]) == 0.5
