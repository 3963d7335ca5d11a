"""Imported designs from Python. Their netlists are Yosys's JSON, so these need no Yosys."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc


def load_design(is_delayed):
    """y is a & b, one cycle late if it is delayed."""
    names = {"a": 2, "b": 3} | ({"clk": 6} if is_delayed else {})
    ports = {name: {"direction": "input", "bits": [bit]} for name, bit in names.items()}
    ports["y"] = {"direction": "output", "bits": [5 if is_delayed else 4]}
    cells = {"gate": {"type": "$_AND_", "connections": {"A": [2], "B": [3], "Y": [4]}}}
    nets = {}
    if is_delayed:
        cells["delay"] = {"type": "$_DFF_P_", "connections": {"C": [6], "D": [4], "Q": [5]}}
        nets["y"] = {"bits": [5], "attributes": {"init": "0"}}
    Path("both.json").write_text(json.dumps({"modules": {"both": {"ports": ports, "cells": cells, "netnames": nets}}}))
    return sc.load("both.json")


@pytest.mark.parametrize("taken", ["both.v", "both_tb.v"])
def test_an_export_replaces_only_its_own_files_unless_it_is_told_to(taken):
    design = load_design(False)
    Path(taken).write_text("// Mine.")
    with pytest.raises(ValueError, match=f"{taken}: stochsim did not write.*overwrite=True"):
        design.to_verilog(".")
    assert sorted(os.listdir()) == sorted(["both.json", taken]) and Path(taken).read_text() == "// Mine."
    design.to_verilog(".", overwrite=True)
    assert design.to_verilog(".", source="sobol") == Path("both.v").read_text() != design.to_verilog()


def test_an_export_never_replaces_what_the_circuit_read():
    design, netlist = load_design(False), Path("both.json").read_text()

    @sc.circuit
    def both():
        sc.output("y", sc.module("both.json")(a=sc.stream("a"), b=1)["y"])

    os.symlink("both.json", "both.v")
    for circuit in (design, both):
        with pytest.raises(ValueError, match="overwrite this input"):
            circuit.to_verilog(".", overwrite=True)
    assert Path("both.json").read_text() == netlist


def test_bool_arrays_are_the_streams_of_one_bit_inputs():
    design, (a, b) = load_design(True), np.random.default_rng(1).random((2, 35, 70)) < 0.6
    wanted = np.pad(a & b, ((0, 0), (1, 0)))[:, :-1]
    for engine in ("reference", "single"):
        assert np.array_equal(design.streams({"a": a, "b": b}, engine=engine)["y"], wanted)
    assert np.array_equal(design.run({"a": a, "b": b}, source="sobol")["y"].count, wanted.sum(1))
    assert np.array_equal(design.streams({"a": a[0], "b": True})["y"][1:], a[0, :-1])
    assert np.array_equal(design.streams({"a": a, "b": b}, fault_sites="a", fault_rate=1)["y"][:, 1:], (~a & b)[:, :-1])
    simulation = design.start(35)
    counts = [simulation.advance({"a": a[:, part], "b": b[:, part]}, 35)["y"].count for part in np.s_[:35, 35:]]
    assert np.array_equal(sum(counts), wanted.sum(1))


def test_whole_numbers_are_refused_where_bits_and_values_would_differ():
    inputs = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    assert load_design(False).run(inputs, length=1)["y"].value.tolist() == [0, 0, 0, 1]
    for circuit in (load_design(True), sc.circuit(lambda: sc.output("y", sc.stream("a") & sc.stream("b")))):
        with pytest.raises(ValueError, match="give bool for a stream of bits, or floats"):
            circuit.run(inputs)
