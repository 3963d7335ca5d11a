"""sc.sweep's file: it holds one study, outlives releases and spreadsheets, and is the only file that a sweep writes."""

import csv
import io
import itertools
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import ROOT, read_rows, run

GRID = {"length": [64, 128, 256], "trials": 2, "resume": "study.csv"}


def assert_refused(words, function, **settings):
    before = Path("study.csv").read_bytes()
    with pytest.raises(ValueError, match=words):
        sc.sweep(function, **settings)
    assert Path("study.csv").read_bytes() == before


def scaled_by(factor):
    names = {"sc": sc}
    exec(f"def scale(): sc.output('y', sc.sng(sc.input('a')) & sc.sng({factor})); sc.exact(lambda a: a / 2)", names)
    return sc.circuit(names["scale"])


def network_of(weight):
    return sc.nn.Network([sc.nn.Dense([[weight, 0.25]])])


def module_of(gate):
    """Yosys's JSON needs no Yosys."""
    ports = {name: {"direction": "output" if name == "y" else "input", "bits": [2 + i]} for i, name in enumerate("aby")}
    cell = {"type": f"$_{gate}_", "connections": {"A": [2], "B": [3], "Y": [4]}}
    Path("gate.json").write_text(json.dumps({"modules": {"gate": {"ports": ports, "cells": {"g": cell}}}}))
    return sc.load("gate.json")


def test_a_changed_constant_weight_module_or_input_is_refused_by_name():
    circuit, net, gate, inputs = scaled_by(0.5), network_of(0.5), module_of("AND"), {"a": np.array([0.3, 0.6])}

    def helper(settings):
        return net.run([[0.5, 0.5]], **settings).value[0, 0]

    def study(**settings):
        found = circuit.run(inputs, **settings)["y"].value.sum()
        return {"y": found, "z": helper(settings), "w": gate.run({"a": 0.5, "b": 0.5}, **settings)["y"].value}

    table = sc.sweep(study, **GRID)
    circuit = scaled_by(0.25)
    assert_refused(r"circuit has changed\. For length=64, trial=0, y was 0\.\d+ and is now 0\.\d+", study, **GRID)
    circuit, net = scaled_by(0.5), network_of(0.75)
    assert_refused("net has changed.* z was", study, **GRID)
    net, gate = network_of(0.5), module_of("OR")
    assert_refused("gate has changed.* w was", study, **GRID)
    gate, inputs["a"][0] = module_of("AND"), 0.9
    assert_refused(r"inputs\[a\] has changed", study, **GRID)
    assert_refused(r"inputs\[a\] has changed", study, **GRID | {"length": 512})
    assert_refused(r"inputs\[a\] has changed", study, **GRID, repeatable=False)
    inputs["a"][0] = 0.3
    pd.testing.assert_frame_equal(sc.sweep(study, **GRID), table)


def test_a_change_that_no_digest_shows_is_found_in_a_stored_call():
    Path("b").write_text("1")

    def study(name, x, trial):
        return {"y": x * int(Path("b").read_text()) if name == "b" else x}

    grid = {"name": ["a", "b", "c"], "x": [1, 2, 3], "resume": "study.csv"}
    sc.sweep(study, **grid)
    Path("b").write_text("2")
    assert_refused(
        "something that it reads, or a stored cell has changed. For name=b, x=1, trial=0, y was 1 and is now 2",
        study,
        **grid,
    )
    assert_refused("more was empty and is now 1", lambda x, **_: {"y": x, "more": 1}, **grid)


def test_a_changed_array_is_judged_on_every_stored_call():
    table, grid = np.arange(9.0), {"x": range(5), "resume": "study.csv"}

    def study(x, trial):
        return {"y": table[x]}

    sc.sweep(study, **grid)
    table[8] = 0
    assert sc.sweep(study, **grid)["y"].tolist() == [0, 1, 2, 3, 4]
    table[2] = 0
    assert_refused("table has changed. For x=2", study, **grid)


def test_rows_stored_by_sweeps_with_no_call_in_common_are_all_tried():
    for factor, values in [(1, [1, 9]), (2, [4, 5])]:
        sc.sweep(lambda x, trial, factor=factor: {"y": factor * x}, x=values, resume="study.csv")
    assert_refused("x=4, trial=0, y was 8 and is now 4", lambda x, trial: {"y": x}, x=range(1, 10), resume="study.csv")


def test_circuits_and_networks_among_the_settings_count_by_their_contents():
    calls = []

    def study(circuit, net, trial):
        calls.append(trial)
        return {"y": circuit.run({"a": 1}, source="sobol")["y"].value, "z": net.exact([[1, 0]])[0, 0]}

    for share in (0.5, 0.25, 0.5):
        table = sc.sweep(study, circuit=scaled_by(share), net=network_of(share), trials=4, resume="study.csv")
        assert set(table["y"]) == set(table["z"]) == {share} and set(table["circuit"]) == {"scale"}
    stored = pd.read_csv("study.csv")
    assert len(calls) == 4 + 4 + 2 and stored["circuit"].nunique() == stored["net"].nunique() == 2
    both = sc.sweep(study, circuit=scaled_by(0.5), net=[network_of(0.5), network_of(0.25)])
    assert both["z"].tolist() == [0.5, 0.25] and both["net"].nunique() == 2


def test_a_function_that_is_not_repeatable_can_say_so():
    counter = itertools.count()

    def study(x, trial):
        return {"y": next(counter)}

    sc.sweep(study, x=[1, 2], resume="study.csv")
    assert sc.sweep(study, x=[1, 2, 3], resume="study.csv", repeatable=False)["y"].tolist() == [0, 1, 2]
    assert_refused("repeatable=False", study, x=[1, 2], resume="study.csv")
    for _ in range(2):
        sc.sweep(lambda trial: {"y": 1, "seconds": next(counter)}, resume="timed.csv")
    assert len(read_rows("timed.csv")) == 1


def test_a_file_of_release_1_1_keeps_every_row_and_supersedes_those_that_differ():
    calls = []

    def study(circuit, net, name, version, length, trial):
        calls.append(length)
        y = circuit.run({"a": 0.3, "b": 0.6}, length=length, trial=trial)["y"].value
        return {"y": y + (length == 32), "z": net.exact([[1.0]])[0, 0], "text": name}

    grid = {"circuit": sc.load("mul"), "net": sc.nn.Network([sc.nn.Dense([[0.5]])]), "name": ["=1+1", "'=x"]}
    grid |= {"version": 3, "length": [16, 32, 64, 128]}
    old = read_rows(shutil.copy(ROOT / "tests/python/stored/sweep-1.1.0.csv", "study.csv"))
    with pytest.warns(sc.StochsimWarning, match="2 of the 6 calls .* superseded"):
        table = sc.sweep(study, **grid, resume="study.csv")
    pd.testing.assert_frame_equal(table, sc.sweep(study, **grid))
    new = read_rows("study.csv")
    assert len(new) == 6 + 2 + 2
    for before, after in zip(old, new, strict=False):
        assert (after["y"], after["in_version"], after["text"]) == (before["y"], "3", "'" + before["text"])
        is_changed = before["length"] == "32"
        assert after["version"] == ("1.1.0" if is_changed else sc.__version__)
        assert (f"y was {before['y']} and is now" in after["superseded"]) == is_changed == bool(after["superseded"])
    calls.clear()
    pd.testing.assert_frame_equal(sc.sweep(study, **grid, resume="study.csv"), table)
    assert len(calls) == 2 and read_rows("study.csv") == new


def test_formulas_are_escaped_and_read_back_as_the_same_text():
    texts = ["=1+1", "+a", "-a", "@a", "\ta", "\ra", "'=a", "''=a", "'a", " a", "a;b", "+5"]
    grid = {"=name": texts, "resume": "study.csv"}
    sc.sweep(lambda **given: {"@text": given["=name"], "y": -0.5}, **grid)
    written = read_rows("study.csv")
    assert [row["'=name"] for row in written] == ["'" + text for text in texts[:8]] + texts[8:]
    assert all(row["'@text"] == row["'=name"] and row["y"] == "-0.5" for row in written)
    assert sc.sweep(lambda **_: 1 / 0, **grid, repeatable=False)["@text"].tolist() == texts


def saved_with(text, change=lambda cell: cell, **dialect):
    saved = io.StringIO()
    rows = csv.reader(io.StringIO(text, newline=""))
    csv.writer(saved, **dialect).writerows([change(cell) for cell in row] for row in rows)
    return saved.getvalue()


def as_a_german_spreadsheet_shows(cell):
    if re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", cell):
        return f"{float(cell):.15G}".replace(".", ",")
    return cell.upper() if cell in ("True", "False") else cell


SAVINGS = {
    "semicolons": lambda text: saved_with(text, delimiter=";"),
    "tabs": lambda text: saved_with(text, delimiter="\t"),
    "decimal commas": lambda text: "sep=;\n" + saved_with(text, as_a_german_spreadsheet_shows, delimiter=";"),
    "all quoted": lambda text: saved_with(text, quoting=csv.QUOTE_ALL),
    "CR": lambda text: text.replace("\r\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "empty rows": lambda text: "\n" + text.replace("\r\n", "\r\n,,,\r\n\r\n"),
    "empty columns": lambda text: text.replace("\r\n", ",,\r\n"),
    "no last line end": str.rstrip,
    "capitals": lambda text: re.sub(".*", lambda header: header[0].upper(), text, count=1),
    "pandas": lambda text: pd.read_csv(io.StringIO(text)).iloc[::-1].to_csv(),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_saved_again_gives_the_same_rows(saving):
    calls = []

    def study(Size, trial):
        calls.append(Size)
        return {"Third": Size / 3, "tiny": Size * 1e-9, "whole": float(Size), "odd": Size % 2 == 1, "text": "a, b; c"}

    wanted = sc.sweep(study, Size=range(1, 8))
    sc.sweep(study, Size=range(1, 7), resume="study.csv")
    Path("study.csv").write_bytes(SAVINGS[saving](Path("study.csv").read_bytes().decode()).encode())
    for computed in ([1, 6, 7], [1, 7]):
        calls.clear()
        pd.testing.assert_frame_equal(sc.sweep(study, Size=range(1, 8), resume="study.csv"), wanted, rtol=1e-13)
        assert calls == computed and sorted(pd.read_csv("study.csv")["Size"]) == list(range(1, 8))


def test_a_row_whose_call_has_lost_another_is_kept():
    def study(x, trial):
        return pd.DataFrame({"y": [x, x + 0.5]})

    wanted = sc.sweep(study, x=[1, 2], resume="study.csv")
    pd.read_csv("study.csv").drop(0).to_csv("study.csv", index=False)
    pd.testing.assert_frame_equal(sc.sweep(study, x=[1, 2], resume="study.csv"), wanted)
    assert [bool(row["superseded"]) for row in read_rows("study.csv")] == [True] + [False] * 4


def test_a_file_that_is_not_a_sweeps_own_is_left_alone():
    def study(trial):
        return {"y": 1}

    run("sweep eval mul --grid 2 --length 8 --csv study.csv")
    assert_refused("not written by sc.sweep", study, resume="study.csv")
    sc.sweep(study, resume="own.csv")
    own = Path("own.csv").read_bytes()
    for data, words in [
        (b"one line with no end", "not written by sc.sweep"),
        (b'an "open quote\n', "not written by sc.sweep"),
        (own.decode().encode("utf-16"), "not UTF-8"),
        (b"Results\n" + own, "header is on line 2"),
        (own + b"total,1\n", "line 3 has 2 cells"),
    ]:
        Path("study.csv").write_bytes(data)
        assert_refused(words, study, resume="study.csv")
    with pytest.raises(ValueError, match="not a regular file"):
        sc.sweep(study, resume=".")


@pytest.mark.parametrize(
    "settings",
    [
        {"seed": range(10**9)},
        {"seed": range(10**30)},
        {"seed": np.broadcast_to(1, 10**12)},
        {"seed": range(10**7), "trials": 2},
        {name: range(10**7) for name in "abcdefgh"},
        {"seed": itertools.count(), "trials": 1000},
    ],
)
def test_a_sweep_past_the_limit_is_refused_before_its_values_are_listed(settings):
    with pytest.raises(ValueError, match="limited to 10,000,000 calls"):
        sc.sweep(lambda **_: {"y": 1}, resume="study.csv", **settings)
    assert not Path("study.csv").exists()
