"""Sweeps, charts and the manual's examples."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import ROOT, make_frames, rows, run_python_blocks
from scipy import stats

matplotlib.use("agg")
GRID = {"circuit": ["fsm", "binary"], "length": [16, 64], "fault_rate": [0, 0.01], "trials": 3}


def study(**options):
    frames = make_frames()
    return sc.sweep(lambda **settings: sc.segment(frames, **settings), **GRID, **options)


def test_a_sweep_has_the_commands_scores_through_any_executor():
    table = study()
    wanted = pd.DataFrame(rows("sweep segment frames --length 16,64 --fault-rate 0,0.01 --trials 3"))
    own = table[table["circuit"] == "fsm"].sort_values(["fault_rate", "trial", "length"])
    assert len(table) == 24 and own["error_rate"].tolist() == wanted["error_rate"].astype(float).tolist()
    with ProcessPoolExecutor(2) as pool:
        pd.testing.assert_frame_equal(study(executor=pool, resume="study.csv"), table)
    pd.testing.assert_frame_equal(study(resume="study.csv"), table)


def test_a_file_cut_anywhere_resumes_with_no_row_lost_or_doubled():
    calls = []

    def two_rows(name, trial):
        calls.append(name)
        return sc.load("mul").run({"a": [0.2, 0.7], "b": 0.5}, length=[8, 16], trial=trial)

    settings = {"name": ['a,"b"\nc', "NA", "é"], "trials": 2, "resume": "study.csv"}
    wanted, data = sc.sweep(two_rows, **settings), Path("study.csv").read_bytes()
    for size in [0, *range(data.index(b"\n") + 1, len(data), 47), len(data) - 1]:
        Path("study.csv").write_bytes(data[:size])
        pd.testing.assert_frame_equal(sc.sweep(two_rows, **settings), wanted)
        assert len(pd.read_csv("study.csv")) == 12
    calls.clear()
    assert len(sc.sweep(two_rows, **settings | {"trials": 3})) == 18
    assert len(calls) == 3 + 3, "one stored call of each name, and the three new ones"


def test_a_killed_sweep_computes_what_is_missing_after_its_first_and_last_stored_calls():
    script = """
import os, stochsim as sc
def work(x, trial):
    print(x, flush=True)
    if x == 3 and "DIE" in os.environ:
        os.kill(os.getpid(), 9)
    return {"y": x / 7} | ({"late": 1} if x > 1 else {})
print(sc.sweep(work, x=range(5), resume="study.csv")["y"].tolist() == [x / 7 for x in range(5)])"""
    printed = [
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | extra
        ).stdout.split()
        for extra in ({"DIE": ""}, {})
    ]
    assert printed == [["0", "1", "2", "3"], ["0", "2", "3", "4", "True"]]


def test_what_cannot_be_resumed_or_told_apart_is_refused():
    Path("mine.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="not written by sc.sweep"):
        sc.sweep(lambda trial: {"y": 1}, resume="mine.csv")
    assert Path("mine.csv").read_text() == "a,b\n1,2\n"
    with pytest.raises(ValueError, match="both called"):
        sc.sweep(lambda **_: {"y": 1}, params=[{"f": lambda: 1}, {"f": lambda: 2}])
    with pytest.raises(ValueError, match="lasting name"):
        sc.sweep(lambda **_: {"y": 1}, f=[object()], resume="other.csv")
    with pytest.raises(TypeError, match="one number"):
        sc.sweep(lambda trial: {"y": [1, 2]})


def test_results_named_like_settings_and_circuits_named_alike_are_kept_apart():
    table = sc.sweep(partial(sc.load("mul").run, {"a": 0.3, "b": 0.5}), length=[[8, 16]], fault_rate=[0, 0.1], trials=2)
    assert table["result_length"].tolist() == [8, 16] * 4
    assert len(sc.plot.error(table, x="fault_rate").containers) == 2
    assert sc.sweep(lambda x, trial: {"x": 2 * x}, x=[1, 2])["result_x"].tolist() == [2, 4]
    for bit in (0, 1):
        constant = (lambda own: sc.circuit(lambda: sc.output("y", own)))(bit)
        table = sc.sweep(lambda c, trial: {"y": c.run()["y"].value}, c=constant, resume="study.csv")
        assert table["y"].tolist() == [bit]


def test_a_chart_has_a_line_for_each_setting_with_students_interval():
    table = study()
    axes = sc.plot.error(table)
    assert len(axes.containers) == 4 and "empty mask" in axes.get_legend_handles_labels()[1]
    errors = table.query("circuit == 'fsm' and fault_rate == 0 and length == 16")["error_rate"]
    (_, low), (_, high) = axes.containers[0][2][0].get_segments()[0]
    assert (low, high) == pytest.approx(stats.t.interval(0.95, 2, errors.mean(), errors.sem()), rel=1e-3)
    assert sc.plot.error(table, x="fault_rate").get_xscale() == "symlog"


def test_a_chart_needs_only_one_trial_and_finds_its_column_and_scales():
    products = sc.load("mul").run({"a": np.linspace(0, 1, 50), "b": 0.5}, length=[4, 1024])
    axes = sc.plot.error(products)
    assert axes.lines[0].get_ydata().tolist() == products.table["mae"].tolist() and axes.get_yscale() == "log"
    axes = sc.plot.error(sc.sweep(lambda length, trial: {"accuracy": 1 - 1 / length}, length=[8, 64]))
    assert (axes.get_ylabel(), axes.get_xscale(), axes.get_yscale()) == ("accuracy", "log", "linear")
    axes = sc.plot.error(pd.DataFrame({"length": [1, 2, 3], "mae": [0, 0.001, 1]}))
    assert axes.get_yscale() == "symlog" and -0.001 < axes.get_ylim()[0] < 0
    assert sc.plot.error(sc.sweep(partial(sc.upsets, "mul"), length=[4, 8])).get_ylabel() == "mean error"
    with pytest.raises(ValueError, match="give y, the column to draw; there are u, v"):
        sc.plot.error(sc.sweep(lambda length, trial: {"u": 1, "v": 2}, length=8))


def test_a_parameter_is_swept_and_drawn_under_the_commands_name_for_it():
    table = sc.sweep(partial(sc.load("stanh").run, {"x": 0.2}), params=[{"states": 8}, {"states": 16}], length=64)
    (line,) = sc.plot.error(table, x="param_states").containers
    assert line[0].get_xdata().tolist() == [8, 16]


@pytest.mark.filterwarnings("error")
def test_a_map_of_upsets_names_its_sites_with_no_warning():
    for model, ending in [("flip", ""), ("stuck1", " at 1")]:
        axes = sc.plot.upsets(sc.upsets("mul", grid=2, length=8, fault_model=model))
        assert [label.get_text() for label in axes.get_yticklabels()] == [site + ending for site in "aby"]


def test_waveforms_frames_and_circuits_are_drawn():
    bits = sc.load("mul").streams({"a": [0.2, 0.8], "b": 0.5}, length=16, wires=["a", "y"])
    axes = sc.plot.streams(bits)
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a[0]", "a[1]", "y[0]", "y[1]"]
    assert np.array_equal(axes.patches[1].get_data().values > -1, bits["a"][1])
    frames = make_frames()
    result = sc.segment(frames, length=8)
    frame, mask = sc.plot.masks(frames, result)[0]
    assert np.allclose(frame.images[0].get_array(), frames[1] / 255)
    assert np.array_equal(mask.images[0].get_array(), result.masks[0])
    odd = sc.circuit(lambda: sc.output('<y & "z">', sc.stanh(sc.sng(sc.input("a")))))
    assert {"a", "stanh", '<y & "z">'} <= set(ElementTree.fromstring(odd._repr_svg_()).itertext())
    assert "register" in sc.load("iir")._repr_svg_()


def test_every_column_of_the_packages_tables_is_explained():
    net, x = sc.nn.Network([sc.nn.Dense([[0.5, 0.3]])]), [[0.2, 0.4]]
    sc.sweep(partial(sc.load("fir").signal, {"x": [0, 1]}), length=4, resume="study.csv")
    tables = [pd.read_csv("study.csv"), sc.segment(make_frames(), length=4).totals, sc.upsets("mul", length=4).totals]
    tables += [net.summary(), net.cost(), net.run(x, length=4).table, net.layer_errors(x, length=4)]
    columns = {re.sub("^param_.*", "param_NAME", name) for table in tables for name in table}
    assert columns - set(re.findall(r"`(\w+)`", (ROOT / "docs/csv.md").read_text())) == set()


@pytest.mark.filterwarnings("error::stochsim.StochsimWarning")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/python-sweeps.md", "docs/networks.md", "docs/upsets.md"]
)
def test_the_manuals_examples_run_and_print_what_it_shows(page, capsys):
    run_python_blocks(page, capsys)


def test_a_chart_keeps_apart_circuits_that_have_no_length_in_common():
    table = pd.DataFrame({"circuit": ["xor", "xor", "binary"], "length": [4, 16, 1], "trial": 0, "mae": [0.2, 0.1, 0]})
    assert sc.plot.error(table).get_legend_handles_labels()[1] == ["xor", "binary"]
