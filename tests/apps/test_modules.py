"""Yosys's JSON, which needs no Yosys. tests/hdl has the rest."""

import json
import os
from pathlib import Path

import pytest
from conftest import refusal, rows, run

NO_YOSYS = os.environ | {"PATH": "/nowhere"}


def cell(kind, **pins):
    directions = {pin: "output" if pin in "YQ" else "input" for pin in pins}
    return {"type": kind, "port_directions": directions, "connections": {pin: [bit] for pin, bit in pins.items()}}


def save(cells, more_modules=None):
    """The inputs are bits 2 to 4, the output is 5, and 6 is named."""
    ports = {name: {"direction": "input", "bits": [bit]} for bit, name in enumerate(["clk", "rst", "a"], 2)}
    ports["y"] = {"direction": "output", "bits": [5]}
    names = {name: {"bits": port["bits"]} for name, port in ports.items()} | {"state": {"bits": [6], "offset": 3}}
    module = {"ports": ports, "cells": {f"c{i}": given for i, given in enumerate(cells)}, "netnames": names}
    Path("m.json").write_text(json.dumps({"modules": {"m": module} | (more_modules or {})}))


TOGGLER = [cell("$_SDFFE_PP1P_", C=2, R=3, E=4, D=5, Q=6), cell("$_NOT_", A=6, Y=5)]


def test_json_runs_without_yosys():
    save(TOGGLER)
    assert [rows(f"eval m.json --in a={a} --length 7 --rows trial", env=NO_YOSYS)[0]["count"] for a in (0, 1)] == [
        "0",
        "3",
    ]
    assert "module m: 1 flip-flop, clock clk, reset rst, active at 1" in run("eval m.json").stdout
    Path("m.v").write_text("module m(output y); assign y = 1; endmodule")
    assert "needs Yosys" in refusal("eval m.v", env=NO_YOSYS)


def test_a_sweep_says_once_where_the_results_of_a_module_are():
    save(TOGGLER)
    job = "sweep eval m.json --in a=1 --length 8 --seed 1,2"
    assert run(job).stderr.count("--rows point gives the outputs") == 1
    assert not run(job, "--rows point").stderr and not run(job, "--upsets").stderr


def test_nets_keep_their_names_as_sites():
    save(TOGGLER)
    for term, site in [
        ("state[3]", "state[3]"),
        ("\\state", "state[3]"),
        ("[[:state:]]", "state[3].state0"),
        ("state[3].next.*", "state[3].next.gate0"),
    ]:
        assert run("show m.json --sites --fault-sites", term).stdout.split()[::2] == [site]
    assert "both a class and a wire" in refusal("show m.json --sites --fault-sites state")


@pytest.mark.parametrize("name", ["old.v", "old.SV", "old.blif", "old.json", "old.vhd"])
def test_lua_under_a_designs_extension_is_to_be_renamed(name):
    Path(name).write_text("output('y', constant(1))")
    assert "rename it to end in .lua" in refusal("eval", name, env=NO_YOSYS)


def test_export_replaces_only_what_it_wrote():
    run("export mul -o . --length 4")
    first = Path("mul.v").read_text()
    for name in "mul.v", "mul_tb.v":
        Path(name).write_text("// Written by hand.")
        before = {path: path.read_text() for path in Path().iterdir()}
        assert f"{name}: stochsim did not write this file" in refusal("export mul -o . --length 8")
        assert {path: path.read_text() for path in Path().iterdir()} == before
        run("export mul -o . --length 4 --overwrite")
    Path("mul.v").write_text("// Written by stochsim 1.1.0 for streams of 8192 cycles.\n")
    run("export mul -o . --length 4")
    assert Path("mul.v").read_text() == first


def test_no_output_replaces_a_module_that_lua_read_but_did_not_call():
    save(TOGGLER)
    before = Path("m.json").read_text()
    Path("top.lua").write_text("module('m.json') output('y', constant(1))")
    Path("top.v").symlink_to("m.json")
    for job in "eval top.lua --csv m.json", "export top.lua -o . --overwrite":
        assert "would overwrite this input" in refusal(job)
    assert Path("m.json").read_text() == before


@pytest.mark.parametrize("name", ["m.vhd", "m.VHDL"])
def test_vhdl_is_refused_by_name(name):
    Path(name).write_text("-- mine\nlibrary ieee;\nentity m is port (y : out bit); end entity;")
    Path("mine.lua").write_text(f"module('{name}')")
    for circuit in (name, "mine.lua"):
        assert "VHDL cannot be read" in refusal("eval", circuit)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([cell("$add", A=4, B=4, Y=5)], "y comes from the unknown cell $add; in Yosys, run synth"),
        ([cell("$_DLATCH_P_", E=4, D=4, Q=5)], "y is a latch"),
        ([cell("$_TBUF_", E=4, A=4, Y=5)], "y is a tri-state"),
        ([cell("$_DFF_P_", C="0", D=4, Q=5)], "the clock of y is a constant"),
        ([cell("$_AND_", A=4, Y=5)], "lacks one of its ports"),
        ([cell("$_NOT_", A=2**30, Y=5)], "from 0 to 2^23"),
        ([cell("m", a=4, y=5)], "no top module"),
    ],
)
def test_refusals(cells, cause):
    save(cells)
    assert cause in refusal("eval m.json")


def test_parameters_that_yosys_has_not_applied_are_refused():
    ports = {"A": {"direction": "input", "bits": [2]}, "Y": {"direction": "output", "bits": [2]}}
    save([cell("part", A=4, Y=5) | {"parameters": {"N": "101"}}], {"part": {"ports": ports}})
    assert "the parameters of c0 have not been applied" in refusal("eval m.json")


def test_a_hierarchy_that_doubles_without_end_is_refused():
    save(
        [cell("n0")],
        {f"n{i}": {"cells": {"a": cell(f"n{i + 1}"), "b": cell(f"n{i + 1}")}} for i in range(60)} | {"n60": {}},
    )
    assert "2^25 connections" in refusal("eval m.json", timeout=100)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("m{}", "the input a is missing"),
        ("m{a = 1, b = 1}", "'b'"),
        ("m{a = {0, 1}}", "has 1 bits, not 2"),
        ("m({a = 1}, 'u') m({a = 1}, 'u')", "already an instance"),
        ("module('none.v')", "No such file"),
    ],
)
def test_slips_in_lua(call, cause):
    save(TOGGLER)
    Path("mine.lua").write_text(f"local m = module('m.json')\n{call}")
    message = refusal("eval mine.lua")
    assert "mine.lua:2" in message and cause in message
