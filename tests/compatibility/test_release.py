"""Commands, circuit files, pictures and networks give the last release's results, but for the listed changes."""

import re

import pytest
from builds import REMOVED_COLUMNS, Builds, needs_release, python
from changed import CHANGES, assert_listed
from conftest import ROOT, SHARED, needs_shared

pytestmark = needs_release
EXAMPLES, FRAMES = "apps/circuits/examples", "images/demo/frames"
JOBS = [
    f"segment {FRAMES} -o m --length 300 --truth images/demo/truth --seed 5 --trial 2",
    f"segment {FRAMES} -o m --length 99 --gray --source shared --first-frame 7 --threshold 9 --states 8",
    f"segment {FRAMES} -o m --circuit xor --source lfsr --length 256 --background images/demo/background.png",
    f"segment {FRAMES} -o m --circuit kde --history 3 --length 64 --keep-order",
    f"segment {FRAMES} -o m --circuit kde-binary --history 3 --fault-rate 0.01",
    "filter median images/demo/noisy.png -o m --truth images/demo/photo.png --length 64",
    f"filter {EXAMPLES}/sobel.lua images/demo/photo.png -o m --length 64",
    "sweep filter edges,median,contrast,gamma images/demo/photo.png --circuit stochastic,binary --length 8,16 -o m",
    f"sweep segment {FRAMES} --circuit fsm,xor,binary --length 16..64 --fault-rate 0,0.01 --trials 2 --cost -o m",
    f"sweep segment {FRAMES} --circuit xor --source lfsr:width=8,sobol --length 32 -o m --sheet sheet.png",
    f"sweep segment {FRAMES} --length 20 --fault-rate 0.02 --fault-sites default,all,inputs+margin,state,'sel*'"
    " --fault-model flip,set,clear,stuck0,stuck1,burst --burst-length 3",
    "sweep eval mul --source random,shared,lfsr,lfsr:width=12:steps=8:zero,sobol,sobol:scramble,halton,vdc,ramp,"
    "clockdiv:period=16,rotation:period=16 --length 100,256 --seed 1..4 --trials 3",
    "sweep eval mul,add --set coding=unipolar,bipolar --grid 3 --trials 3 --rows point --length 50",
    "eval stanh --grid 5 --trials 3 --rows trial --length 77",
    f"eval neuron --data w={EXAMPLES}/neuron-weights.csv --inputs {EXAMPLES}/neuron-inputs.csv --trials 3",
    "eval p2lsg --in a=0.3 --grid 8 --length 64 --rows summary",
    f"sensitivity segment {FRAMES}/frame[01].png --length 32 --trials 2",
    "sensitivity eval div --grid 4 --length 64 --fault-sites all --trials 2",
    "trace cordiv --in a=0.25,b=0.5 --length 40 --fault-rate 0.1 --trial 3",
    "cost fsm --source sobol",
    f"segment {FRAMES} -o m --source lfsr:steps=16 --length 200 --overlay",
    "sweep eval mux_n,add --source lfsr:width=8,lfsr:seed=3 --grid 3 --length 99 --seed 38,39 --trials 2",
    "sweep eval mul --protect none,tmr,repeat:3 --fault-sites gate,source,value --fault-rate 0.01 --source lfsr",
    "upsets eval stanh --grid 3 --length 32 --fault-sites all",
    f"upsets segment {FRAMES} --length 32 --sample 1000",
    f"eval iir --signal --inputs {EXAMPLES}/two-tones.csv --length 64",
]


def assert_same_results(*jobs):
    builds = Builds()
    for job in jobs:
        script = f"stochsim {job} --csv out.csv"
        assert_listed(script, builds.differences(script))


@pytest.mark.parametrize("job", JOBS, ids=lambda job: re.sub(r"\S*/", "", job)[:60])
def test_commands(job):
    assert_same_results(job)


def test_every_element():
    names = [line.split()[0] for line in Builds().old.run("stochsim list elements").splitlines()[1:]]
    flags = "--grid 3 --length 200 --rows trial --fault-rate 0.01 --fault-sites all"
    assert_same_results(*(f"eval {name} {flags}" for name in names))


def test_circuit_files():
    flags = "--grid 2 --length 90 --rows trial --fault-rate 0.02"
    assert_same_results(*(f"eval tests/circuits/random.lua --set case={case} {flags}" for case in range(12)))


@pytest.mark.parametrize("design", ["Hybrid", "UGemm", "Apc", "Mux", "SplitOr"])
def test_networks(design):
    """Hybrid has the options of the changelog's upgrade step. SplitOr is the same without calibration."""
    script = python(f"""
random, nn = np.random.default_rng(1), sc.nn
activation = nn.Tanh if "{design}" in ("Apc", "Mux") else nn.ReLU
layers = [nn.Conv(random.uniform(-1, 1, (2, 1, 3, 3))), activation(), nn.Dense(random.uniform(-1, 1, (3, 18)))]
x = random.random((4, 1, 5, 5))
has_options = "{design}" == "Hybrid" and hasattr(nn, "Scmp")
options = dict(scales="layer", shifts=False, correction=False) if has_options else {{}}
net = nn.Network(layers, nn.{design}(**options), None if "{design}" == "SplitOr" else x)
for source in ("random", "sobol", "lfsr"):
    net.run(x, length=[32, 100], source=source, fault_rate=0.01, trials=2).table.to_csv(source + ".csv")
net.summary().to_csv("summary.csv")
net.cost(source="lfsr").to_csv("cost.csv")""")
    assert_listed(script, Builds().differences(script))


@needs_shared
def test_every_sample_picture_that_was_read():
    builds, n_read = Builds(), 0
    for path in sorted(path for path in (SHARED / "formats").rglob("*") if path.is_file()):
        script = f"stochsim filter gamma '{path}' --circuit binary --set exponent=1 -o {n_read} --csv out.csv"
        if builds.old.attempt(f"stochsim filter gamma '{path}' --length 1").returncode == 0:
            assert_listed(script, builds.differences(script))
            n_read += 1
    assert n_read > 50


def test_every_command_and_flag_remains_unless_the_changelog_names_it():
    builds, upgrading = Builds(), section_of_changelog("Upgrading")
    commands = re.findall(r"^  ([a-z]+)  ", builds.old.run("stochsim --help"), re.M)
    studies = [f"{s} {job}" for s in ("sweep", "sensitivity", "upsets") for job in ("segment", "filter", "eval")]
    for words in commands + studies:
        helps = (build.run(f"stochsim {words} --help") for build in (builds.old, builds.new))
        old, new = (set(re.findall(r"^  (--[a-z-]+)", text, re.M)) for text in helps)
        assert old and [flag for flag in old - new if f"`{flag}`" not in upgrading] == [], words
    assert all(f"`{column}`" in upgrading for column in REMOVED_COLUMNS)


def section_of_changelog(heading):
    """The first of this name, which is that of the coming release."""
    return (ROOT / "docs/changes.md").read_text().split(f"\n### {heading}\n")[1].split("\n#")[0]


def test_the_listed_changes_are_the_changelogs():
    rows = re.findall(r"^\| (.*?) \|", section_of_changelog("Changed results"), re.M)[1:]
    assert rows == [change.subject for change in CHANGES]


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change.subject[:40])
def test_a_listed_change_is_real(change):
    differences = Builds().differences(change.example)
    assert any(change.covers(change.example, name) for name in differences), differences
    assert_listed(change.example, differences)
