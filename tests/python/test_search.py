"""The search for sources, and the choice of designs that nothing beats."""

import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import command, heed_ctrl_c, make_frames, read_rows, refusal, rows, without_timing

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

PRODUCT = "eval mul --grid 256 --length 255"
SCORES = ("mae", "rmse", "bias", "max_error", "error_rate", "f1", "psnr")


def test_the_known_construction_is_found_at_once():
    best, *_ = rows("search", PRODUCT, "--source lfsr:width=8 --vary seed,taps,order --candidates 20")
    assert (best["found_by"], best["registers"]) == ("known", "1")
    # One register, read in both orders, pairs each number from 1 to 255 with its mirror image.
    numbers, codes = np.arange(1, 256), np.arange(256)[:, None]
    mirrored = np.array([int(f"{n:08b}"[::-1], 2) for n in numbers])
    counts = (numbers < codes).astype(float) @ (mirrored < codes).T
    assert float(best["mae"]) == pytest.approx(np.abs(counts / 255 - codes * codes.T / 65536).mean())
    assert float(best["mae"]) < 0.00185


@pytest.mark.parametrize(
    "job, varied",
    [
        ("eval mul --grid 7 --length 31 --trials 2", "--source lfsr:width=5 --vary seed,share,delay,invert"),
        ("eval mul --grid 7 --length 31 --fault-rate 0.05 --trials 3", "--source sobol"),
        ("eval mul --grid 7 --length 31 --fault-rate 0.02 --fault-sites source", "--source lfsr:width=5"),
        ("eval mul --grid 7 --length 31 --protect repeat:3 --fault-rate 0.02", "--source lfsr:width=5 --vary order"),
        ("eval resc --grid 9 --length 64", "--source sobol --score max_error"),
        ("eval synchronizer --grid 5 --length 64", "--source vdc"),
        ("segment frames --circuit fsm --length 64", "--source lfsr:steps=16 --vary seed"),
        ("segment frames --circuit background --clean majority:3 --length 16", "--source sobol --score f1"),
        ("filter gamma frames --length 32", "--source sobol --score psnr"),
    ],
)
def test_a_rows_source_gives_its_scores(job, varied):
    make_frames()
    found = rows("search", job, varied, "--candidates 24")
    ranked = [float(row["score"]) for row in found]
    assert ranked == sorted(ranked, reverse=found[0]["metric"] in ("f1", "psnr"))
    assert len({row["source"] for row in found}) == 24
    for row in (found[0], found[len(found) // 2], found[-1]):
        plain = "--rows summary" if job.startswith("eval") else ""
        again = rows(*([] if plain else ["sweep"]), job, plain, "--source", row["source"])
        (same,) = (own for own in again if own.get("output") == row.get("output"))
        assert {name: same[name] for name in SCORES if name in row} == {n: row[n] for n in SCORES if n in row}


def test_every_engine_finds_the_same():
    job = "search eval mul --grid 9 --length 63 --source lfsr:width=6 --candidates 150 --fault-rate 0.01"
    engines = ["reference", "single", "openmp"] + ["opencl"] * any("opencl" in kind for kind, _ in sc.devices())
    first, *others = (without_timing(rows(job, "--engine", engine)) for engine in engines)
    assert all(other == first for other in others)


def test_all_are_tried_if_they_fit():
    found = sc.search("mul", grid=8, length=7, source="lfsr:width=3", vary="seed")
    grid = {"a": np.arange(8)[:, None] / 8, "b": np.arange(8) / 8}
    errors = [
        sc.load("mul").run(grid, length=7, source=f"lfsr:width=3:seed={a}/lfsr:width=3:seed={b}").table["mae"][0]
        for a, b in itertools.product(range(1, 8), repeat=2)
    ]
    assert list(found[found["found_by"] != "given"]["mae"]) == pytest.approx(sorted(errors))


def test_breeding_beats_random_draws():
    def best(strategy, seed):
        settings = {"grid": 32, "length": 64, "source": "lfsr:width=8", "candidates": 600, "seed": seed}
        found = sc.search("resc", strategy=strategy, **settings)
        return found[found["found_by"] != "known"]["mae"].min()

    assert sum(best("auto", seed) < best("random", seed) for seed in range(1, 9)) >= 7


def test_a_lucky_winner_is_scored_again():
    points = np.random.default_rng(1).integers(0, 256, (2, 6)) / 256
    found = sc.search("mul", dict(zip("ab", points, strict=True)), source="lfsr:width=8", length=255, candidates=500)
    assert found.attrs["fresh_points"] > 1000
    assert found["fresh_score"][0] > 2 * found["score"][0]
    faulted = sc.search("mul", grid=4, source="sobol", length=4, fault_rate=0.2, candidates=100)
    assert faulted.attrs["fresh_trials"] > 0
    assert faulted["fresh_score"][0] > faulted["score"][0]


def test_python_gives_the_commands_rows():
    make_frames()
    found = sc.search("fsm", frames="frames", source="lfsr:steps=16", length=64, vary=["seed", "delay"], candidates=9)
    table = rows("search segment frames --source lfsr:steps=16 --length 64 --vary seed,delay --candidates 9")
    assert list(found["source"]) == [row["source"] for row in table]


def test_ctrl_c_keeps_the_best_so_far():
    words = command("search", PRODUCT, "--source lfsr:width=8 --candidates 1000000 --csv found.csv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, preexec_fn=heed_ctrl_c, **pipes) as process:
        assert b"%" in process.stderr.read1()
        process.send_signal(signal.SIGINT)
        printed, _ = process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT
    assert b"copy:of=1" in printed
    assert float(read_rows("found.csv")[0]["mae"]) < 0.00185
    Path("script.py").write_text("""
import os, signal, threading, stochsim as sc
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
print(sc.search("mul", grid=256, length=255, source="lfsr:width=8", candidates=1000000).attrs["interrupted"])""")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, timeout=60, env=os.environ, check=True)
    assert done.stdout == b"1\n"


@pytest.mark.parametrize(
    "job, message",
    [
        ("eval mul --vary colour", "cannot vary 'colour'"),
        ("eval mul --source sobol --vary seed", "only in lfsr"),
        ("eval mul --source random", "nothing to vary"),
        ("eval binary_add", "takes no source"),
        ("eval mul --score f1", "no score 'f1'"),
        ("eval mul --candidates 99999999", "candidates"),
    ],
)
def test_a_search_that_cannot_work_is_refused(job, message):
    assert message in refusal("search", job)


def test_pareto_keeps_just_the_rows_that_nothing_beats():
    table = pd.DataFrame(np.random.default_rng(2).integers(0, 6, (80, 3)), columns=["mae", "area", "f1"], dtype=float)
    table.loc[3, "mae"] = np.nan
    losses = table.to_numpy() * [1, 1, -1]
    beaten = [((losses <= own).all(1) & (losses < own).any(1)).any() or np.isnan(own).any() for own in losses]
    front = sc.pareto(table, minimise=["mae", "area"], maximise="f1")
    assert sorted(front.index) == list(np.flatnonzero(~np.array(beaten)))
    with pytest.raises(ValueError, match="mae"):
        sc.pareto(table, minimise="mea")


def test_pareto_does_not_take_a_lucky_trial_for_a_design():
    table = pd.DataFrame({"circuit": list("aabb"), "trial": [0, 1] * 2, "mae": [0, 10, 3, 3], "area_um2": [5] * 4})
    assert list(sc.pareto(table, minimise=["mae", "area_um2"])["circuit"]) == ["b"]
    pytest.importorskip("matplotlib").use("Agg")
    front = sc.plot.pareto(table, x="area_um2", y="mae", by="circuit").lines[-1]
    assert front.get_xydata().tolist() == [[5, 3]]


def test_pareto_keeps_apart_the_designs_of_joined_tables():
    first = pd.DataFrame({"length": 8, "trial": [0, 1], "mae": [4, 6], "area_um2": 10})
    second = pd.DataFrame({"length": 8, "trial": [0, 1, 2], "mae": [1, 2, 3], "area_um2": 20})
    joined = pd.concat([first, second])
    assert sc.pareto(joined, ["mae", "area_um2"])[["mae", "area_um2"]].to_numpy().tolist() == [[2, 20], [5, 10]]
    with pytest.raises(ValueError, match="out of order"):
        sc.pareto(joined.iloc[[2, 4, 3, 0, 1]], ["mae", "area_um2"])
