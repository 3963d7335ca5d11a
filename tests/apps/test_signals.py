"""eval --signal: rows as successive samples."""

from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, read_rows, refusal, rows, run, without_timing
from scipy.signal import lfilter

TONES = ROOT / "apps/circuits/examples/two-tones.csv"
X = np.array([float(row["x"]) for row in read_rows(TONES)])


def column(table, name):
    return np.array([float(row[name]) for row in table])


def write_samples(values, name="x"):
    Path("samples.csv").write_text("\n".join([name, *map(str, values)]))


@pytest.mark.parametrize(
    ("circuit", "b", "a"),
    [
        ("fir", np.array([1, 4, 6, 4, 1]) / 16, [1]),
        ("fir --set taps=-1+2+-1", np.array([-1, 2, -1]) / 4, [1]),
        ("iir", [2 / 8], [1, -5 / 8, -1 / 8]),
        ("iir --set weights=1+-1", [1 / 2], [1, 1 / 2]),
    ],
)
def test_filters_agree_with_scipy(circuit, b, a):
    job = f"eval {circuit} --signal --inputs {TONES} --source sobol --length 1024"
    table, wanted = rows(job), lfilter(b, a, X)
    assert [int(row["sample"]) for row in table] == list(range(len(X)))
    assert column(table, "exact") == pytest.approx(wanted, abs=2**-15)  # Inputs are rounded to 16 bits.
    error = column(table, "mean") - wanted
    assert abs(error).max() < 1 / 32  # Half of one deviation of a random stream's count, at its worst.
    (summary,) = rows(job, "--rows summary")
    assert float(summary["snr"]) == pytest.approx(10 * np.log10(wanted.var() / (error**2).mean()), abs=0.05)


def test_a_fir_filter_on_random_sources_has_the_noise_of_a_binomial_count():
    table = rows(f"eval fir --signal --inputs {TONES} --length 256 --trials 32 --rows trial")
    wanted = np.tile(lfilter(np.array([1, 4, 6, 4, 1]) / 16, [1], X), 32)
    error = column(table, "value") - wanted
    # A delayed sample is a count that is given back in one piece, so the variance is at most binomial.
    assert 0.5 < (error**2).mean() / ((1 - wanted**2) / 256).mean() < 1.05
    assert abs(error.mean()) < 5 / np.sqrt(256 * len(error))


def test_a_sample_is_delayed_exactly():
    Path("late.lua").write_text(
        "local x = sng(input('x'), source('ramp')) output('y', sample_delay(x, sample_start()))"
    )
    write_samples([0.25, 1, 0, 0.5, 0.75])
    table = rows("eval late.lua --signal --inputs samples.csv --length 20 --rows trial")
    assert column(table, "count").tolist() == [0, 5, 20, 0, 10]


@pytest.mark.parametrize("bits", [8, 16])
def test_samples_that_overflow_a_delay_get_a_warning(bits):
    Path("late.lua").write_text(f"output('y', sample_delay(sng(input('x')), sample_start(), {{depth = {bits}}}))")
    write_samples([1, 0])
    job = "eval late.lua --signal --inputs samples.csv --length"
    assert f"sample_delay overflows in samples this long; --length {2**bits} fits" in run(job, f"{2**bits + 1}").stderr
    assert run(job, f"{2**bits}").stderr == ""
    run("sweep", job, f"{2**bits},{2**bits + 1} --csv out.csv")
    assert ["overflows" in row["warning"] for row in read_rows("out.csv")] == [False, True]


@pytest.mark.parametrize("flags", ["", "--source lfsr:steps=16", "--fault-rate 0.05 --fault-model burst"])
def test_the_samples_of_a_constant_signal_add_up_to_one_long_run(flags):
    write_samples([0.25] * 7)
    cut = rows("eval stanh --signal --inputs samples.csv --length 33 --trials 3 --rows trial", flags)
    whole = rows("eval stanh --in x=0.25 --length 231 --trials 3 --rows trial", flags)
    assert column(cut, "count").reshape(3, 7).sum(1).tolist() == column(whole, "count").tolist()


def test_engines_agree_and_a_trial_is_the_same_alone():
    write_samples(X[:6])
    job = "eval iir --signal --inputs samples.csv --length 50 --rows trial --fault-rate 0.01"
    many = without_timing(rows(job, "--trials 40 --engine reference"))
    assert without_timing(rows(job, "--trials 40 --engine openmp")) == many
    assert without_timing(rows(job, "--trial 37")) == many[37 * 6 : 38 * 6]


@pytest.mark.parametrize("circuit", ["fir", "iir"])
@pytest.mark.parametrize("source", ["random", "sobol", "lfsr:steps=16"])
def test_sound_sources_are_quiet(circuit, source):
    write_samples(X[:4])
    assert run(f"eval {circuit} --signal --inputs samples.csv --length 256 --source {source}").stderr == ""


def test_a_sweep_gives_the_rows_of_eval_and_resumes():
    write_samples(X[:20])
    job = "sweep eval fir --signal --inputs samples.csv --csv out.csv"
    run(job, "--length 32")
    run(job, "--length 32,64 --resume")
    assert [(row["length"], row["signal"], row["snr"]) for row in read_rows("out.csv")] == [
        (row["length"], row["signal"], row["snr"])
        for length in (32, 64)
        for row in rows(f"eval fir --signal --inputs samples.csv --rows summary --length {length}")
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--grid 4", "--signal needs --inputs"),
        ("--inputs samples.csv --length 1073741824", "limit of 2^30 cycles"),
        ("--inputs samples.csv --fault-rate 0.1 --fault-sites counter", "counter"),
    ],
)
def test_refusals_name_the_cause(flags, cause):
    write_samples([0, 0.5])
    assert cause in refusal("eval fir --signal", flags)
