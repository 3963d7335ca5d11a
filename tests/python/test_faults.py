"""Fault classes, protection and upsets, from Python and from the command."""

import itertools

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import grey, make_frames, read_rows, refusal, rows, run, without_timing

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")


@pytest.mark.parametrize(
    "faults",
    [
        {"fault_model": "stuck1", "fault_scope": "chip", "fault_rate": 0.3},
        {"source": "sobol", "fault_sites": "source", "fault_rate": 0.02},
    ],
)
def test_each_trial_is_another_chip_though_trials_are_lanes(faults):
    mul, points = sc.load("mul"), {"a": np.full(7, 0.5), "b": 0.5}
    counts = mul.run(points, length=64, trials=40, **faults)["y"].count
    assert len(set(counts[:, 0])) > 3
    assert ((counts == 64).all(1) == (counts == 64).any(1)).all()
    for trial in (0, 9, 39):
        assert (mul.run(points, length=64, trial=trial, **faults)["y"].count == counts[trial]).all()
        assert (mul.streams(points, length=64, trial=trial, **faults)["y"].sum(-1) == counts[trial]).all()
    pd.DataFrame(points).to_csv("points.csv", index=False)
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in faults.items())
    table = rows("eval mul --inputs points.csv --length 64 --trials 40 --rows trial", flags)
    assert [int(row["count"]) for row in table] == list(counts.flat)


def test_shared_faults_leave_the_signals_numbers_as_they_were():
    mul, points = sc.load("mul"), {"a": np.linspace(0, 1, 7), "b": 0.5}
    faults = {"fault_model": "stuck1", "fault_scope": "chip", "fault_rate": 1e-12}
    for call in (mul.run, mul.signal):
        assert (
            call(points, length=64, trials=9)["y"].count == call(points, length=64, trials=9, **faults)["y"].count
        ).all()
    pd.DataFrame(points).to_csv("points.csv", index=False)
    job = "eval mul --inputs points.csv --length 64 --trials 9 --rows trial"
    for signal in ("", "--signal"):
        plain, faulty = (
            rows(job, signal, more) for more in ("", "--fault-model stuck1 --fault-scope chip --fault-rate 1e-12")
        )
        assert [row["count"] for row in plain] == [row["count"] for row in faulty]


def test_the_streams_of_tmr_are_the_voted_ones():
    mul, settings = sc.load("mul"), {"length": 200, "fault_rate": 0.1, "protect": "tmr"}
    points = {"a": np.linspace(0, 1, 9), "b": 0.5}
    assert (mul.streams(points, **settings)["y"].sum(-1) == mul.run(points, **settings)["y"].count).all()
    with pytest.raises(ValueError, match="whole runs"):
        mul.streams(points, protect="repeat:3")
    with pytest.raises(ValueError, match="flatten.*to_circuit"):
        sc.nn.Network([sc.nn.Dense(np.eye(2) / 2)], sc.nn.UGemm()).run(np.eye(2) / 2, length=8, protect="tmr")


def test_a_stored_sweep_gains_protection_and_scope():
    job = "sweep eval mul --length 16 --fault-model stuck0 --fault-rate 0.1 --csv out.csv"
    run(job)
    run(job, "--resume --protect none,tmr,repeat:3 --fault-scope lane,chip")
    found = {(row["protect"], row["fault_scope"]): int(row["sites"]) for row in read_rows("out.csv")}
    assert len(read_rows("out.csv")) == 6
    assert found == {
        (how, scope): n for how, n in (("none", 3), ("tmr", 10), ("repeat:3", 8)) for scope in ("lane", "chip")
    }


@sc.circuit
def toggler():
    q = sc.wire("q", sc.register())
    q.set(sc.wire("d", q ^ sc.sng(sc.input("x", bits=3), sc.source("lfsr", width=3, seed=1))))
    sc.output("y", q)


def toggler_by_hand(code, length, site=None, cycle=None):
    def at(name, now):
        return site == name and cycle == now

    state, q, count = 1, 0, 0
    for t in range(length):
        code ^= sum(at(f"x.value{i}", t) << i for i in range(4))
        seen = q ^ at("q", t)
        count = (count + seen) % 16 ^ sum(at(f"y.count{i}", t) << i for i in range(4))
        q = seen ^ (state < code) ^ at("x", t) ^ at("d", t) ^ at("q.state0", t)
        state = (state >> 1 | ((state ^ state >> 1) & 1) << 2) ^ sum(at(f"lfsr1.bit{i}", t) << i for i in range(3))
    return min(count, length)


@pytest.mark.parametrize("engine", ["reference", "openmp", "opencl"])
def test_upsets_equal_those_of_a_simulator_written_out(engine):
    if engine == "opencl" and not any(kind.startswith("opencl") for kind, _ in sc.devices()):
        pytest.skip("there is no OpenCL device")
    codes, length = [0, 3, 5], 12
    found = sc.upsets(toggler, {"x": np.array(codes) / 8}, length=length, fault_sites="all+value+source", engine=engine)
    assert len(found.table) == 15
    for row, by_time in zip(found.table.itertuples(), found.map, strict=True):
        errors = [
            [abs(toggler_by_hand(x, length, row.site, t) - toggler_by_hand(x, length)) for t in range(length)]
            for x in codes
        ]
        errors = np.array(errors) / length
        assert (row.upsets, row.masked) == (errors.size, (errors == 0).sum()), row.site
        assert (row.mean_error, row.max_error) == pytest.approx((errors.mean(), errors.max()))
        assert by_time == pytest.approx(errors.mean(0))


@pytest.mark.parametrize(("protect", "length", "n_voted"), [("tmr", 9, 9), ("repeat:3", 9, 4), ("repeat:5", 1, 1)])
def test_protection_masks_every_single_upset_but_the_voters(protect, length, n_voted):
    sites = "default+state" + ("" if protect == "tmr" else "+value+source+counter")
    table = sc.upsets(toggler, {"x": 0.5}, length=length, protect=protect, fault_sites=sites).table
    is_voter = table.site.str.contains("vote")
    assert (table.masked == table.upsets)[~is_voter].all()
    assert (table.upsets - table.masked)[is_voter].sum() == n_voted


def test_stuck_at_coverage_finds_redundant_logic():
    @sc.circuit
    def absorbed():
        a, b = (sc.wire(name, sc.bits(sc.input(name, bits=1))[0]) for name in "ab")
        sc.output("y", a | sc.wire("both", a & b))
        sc.cycles(1)

    found = sc.upsets(absorbed, grid=2, stuck_at=True)
    missed = found.table[found.table.detected == 0]
    assert set(zip(missed.site, missed.fault_model, strict=True)) == {
        ("b", "stuck0"),
        ("b", "stuck1"),
        ("both", "stuck0"),
    }
    assert found.totals.coverage[0] == 5 / 8


def test_a_sample_calls_no_stuck_fault_undetectable():
    found = sc.upsets("binary", grid=32, fault_sites="gate", stuck_at=True, sample=300)
    assert set(found.table.detected.dropna()) == {1}
    assert "lower bound" in found.warnings[0]
    job = "upsets eval binary --grid 32 --fault-sites gate --stuck-at"
    assert "coverage at least" in run(job, "--sample 300").stdout
    assert "at least" not in run(job).stdout


def test_a_samples_intervals_hold_the_whole_truth():
    study = {"circuit": "binary", "grid": 64, "fault_sites": "gate"}
    whole, parts = sc.upsets(**study).table, [sc.upsets(**study, sample=30000, seed=seed).table for seed in range(4)]
    assert all(part.upsets.sum() == 30000 for part in parts)
    assert {*whole.tried_share, *parts[0].tried_share} == {1, 30000 / whole.upsets.sum()}
    holds = np.array(
        [
            (part.masked_share_low <= whole.masked_share) & (whole.masked_share <= part.masked_share_high)
            for part in parts
        ]
    )
    assert 0.9 < holds.mean() < 1
    assert np.mean([abs(part.mean_error - whole.mean_error) <= part.mean_error_interval for part in parts]) > 0.88


@pytest.mark.parametrize("sample", [1200, 2000, 2400, 2999])
def test_a_sample_favours_no_cycle(sample):
    @sc.circuit
    def late():
        sc.output("y", sc.delay(sc.sng(sc.input("x")), 2))

    # Only a flip in the first of three cycles reaches the output. The share's deviation is below 0.014.
    totals = sc.upsets(late, grid=1000, length=3, fault_sites="x", sample=sample).totals
    assert totals.masked_share[0] == pytest.approx(2 / 3, abs=0.04)


def test_intervals_hold_where_a_trials_upsets_share_their_numbers():
    study = {"circuit": "stanh", "inputs": {"x": 0.2}, "length": 128, "source": "shared", "fault_sites": "x+state"}
    parts = pd.concat(sc.upsets(**study, trials=20, seed=seed).table for seed in range(30))
    truth = parts.groupby("site")[["mean_error", "masked_share"]].transform("mean")
    # Intervals over the experiments would hold it a fifth of the time.
    assert (abs(parts.mean_error - truth.mean_error) <= parts.mean_error_interval).mean() > 0.85
    assert 0.85 < truth.masked_share.between(parts.masked_share_low, parts.masked_share_high).mean() < 1
    assert (parts.share_above_max == 3 / 20).all()
    one = sc.upsets(**study)
    assert one.table[["mean_error_interval", "masked_share_low", "masked_share_high"]].isna().all(axis=None)
    assert "more trials" in one.warnings[0]


def test_upsets_on_pictures_are_those_on_their_pixels():
    frames = make_frames(n_frames=3, shape=(4, 5))
    settings, padded = {"length": 16, "fault_sites": "all"}, np.pad(frames, ((0, 0), (0, 1), (0, 1)), "edge") / 256
    neighbours = {
        f"pixel_{x}_{y}" if x or y else "current": padded[:, y : y + 4, x : x + 5]
        for x, y in itertools.product((0, 1), repeat=2)
    }
    cases = [
        (
            "segment",
            "fsm",
            {"frames": frames.astype(np.uint8)},
            {"current": frames[1:] / 256, "previous": frames[:-1] / 256},
        ),
        ("filter edges", "edges", {"pictures": list(frames.astype(np.uint8))}, neighbours),
    ]
    for job, circuit, pictures, points in cases:
        wanted = sc.upsets(circuit, points, **settings).table.loc[:, :"changed_masks"]
        pd.testing.assert_frame_equal(sc.upsets(circuit, **pictures, **settings).table.loc[:, :"changed_masks"], wanted)
        run("upsets", job, "frames --length 16 --fault-sites all --memory 0 --csv out.csv --map map.png")
        pd.testing.assert_frame_equal(pd.read_csv("out.csv").loc[:, :"changed_masks"], wanted, check_dtype=False)
        assert grey("map.png").min() == 0
    job = "upsets segment frames --length 16 --sample 999 --trials 2"
    assert without_timing(rows(job)) == without_timing(rows(job, "--memory 0 --engine reference"))


def test_upsets_are_swept_and_drawn():
    pytest.importorskip("matplotlib").use("agg")
    table = sc.sweep(lambda **s: sc.upsets("mul", grid=2, length=8, **s), protect=["none", "tmr"])
    assert list(table.upsets) == [4 * 3 * 8, 4 * 10 * 8]
    labels = sc.plot.upsets(sc.upsets("mul", length=8, stuck_at=True)).get_yticklabels()
    assert [label.get_text() for label in labels][:2] == ["a at 0", "a at 1"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--fault-rate 0.1", "no fault-rate"),
        ("--fault-model burst", "no bursts"),
        ("--signal --inputs points.csv", "not a signal"),
        ("--stuck-at --fault-model set", "either"),
        ("--stuck-at --fault-scope chip", "leave out fault-scope"),
        ("--fault-sites y@0", "no such sites"),
    ],
)
def test_upsets_refuse(flags, cause):
    pd.DataFrame({"a": [0.5], "b": [0.5]}).to_csv("points.csv", index=False)
    assert cause in refusal("upsets eval mul --length 8", flags)


def test_upsets_refuse_the_scoring_that_they_would_ignore():
    make_frames()
    for job in ("upsets segment frames", "sweep segment frames --upsets"):
        for flags in ("--truth frames", "--gray"):
            assert f"take no {flags.split()[0]}" in refusal(job, flags)
    with pytest.raises(TypeError, match="gray"):
        sc.upsets("fsm", frames=np.zeros((2, 2, 2), np.uint8), gray=True)


def test_a_study_with_no_sites_is_not_drawn():
    with pytest.raises(ValueError, match="no sites"):
        sc.plot.upsets(sc.upsets("mul", length=8, fault_sites="state", empty_classes="allow"))


def test_sensitivity_refuses_the_multiples_that_it_would_ignore():
    job = "sensitivity eval mul --length 8 --fault-model burst --fault-sites"
    for sites in ("default+a@0.5", "y@2"):
        assert "one rate" in refusal(job, sites)
    assert {row["site"] for row in rows(job, "default+a@0+b@1")} == {"b", "y"}


def test_shared_costs_are_the_same_in_the_command_a_sweep_and_python():
    wanted = sc.load("fsm").cost(source="halton", length=64, lanes=16, protect="tmr")
    flags = "fsm --source halton --length 64 --lanes 16 --protect tmr"
    for row in rows("cost", flags) + rows("sweep eval", flags, "--grid 2 --cost"):
        assert {name: float(row[name]) for name in wanted} == wanted
    assert wanted["ideal_sources"] == wanted["uncosted_sources"] == 0
    assert "lanes" not in rows("sweep eval mul --length 8 --cost")[0]
