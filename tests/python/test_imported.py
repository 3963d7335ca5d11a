"""Imported designs from Python. Their netlists are Yosys's JSON, so these need no Yosys."""

import json
import os
from pathlib import Path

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
