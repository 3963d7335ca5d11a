"""What was written against release 1.0.0 works on today's build. `make compatibility` builds that release."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import DEMO, PROGRAM, ROOT, SHARED, grey, needs_shared, read_rows, shell
from PIL import Image

RELEASE = Path(os.environ["STOCHSIM_RELEASE"])
pytestmark = pytest.mark.skipif(not RELEASE.is_dir(), reason="the git history, which holds release 1.0.0, is absent")
OLD = RELEASE / "build/stochsim"
EXAMPLES = RELEASE / "apps/circuits/examples"
FRAMES = f"{DEMO}/frames"
OF_THE_MACHINE = {"version", "engine", "seconds"}


def old_names(kind):
    return [line.split()[0] for line in shell(f"{OLD} list {kind}").splitlines()[1:]]


def assert_same_rows(old_path, new_path):
    old, new = read_rows(old_path), read_rows(new_path)
    columns = [name for name in old[0] if name not in OF_THE_MACHINE]
    assert [[row[name] for name in columns] for row in new] == [[row[name] for name in columns] for row in old]


def assert_same_results(job, new_flags=""):
    """The job writes into the working folder, and must leave the same rows and pictures."""
    for folder, words in [("old", f"{OLD} {job}"), ("new", f"{PROGRAM} {job} {new_flags}")]:
        shutil.rmtree(folder, ignore_errors=True)
        Path(folder).mkdir()
        shell(f"{words} --csv out.csv", cwd=folder)
    assert_same_rows("old/out.csv", "new/out.csv")
    old, new = (sorted(path.relative_to(folder) for path in Path(folder).rglob("*.png")) for folder in ("old", "new"))
    assert new == old and bool(old) == (" -o " in job)
    for picture in old:
        assert grey("new" / picture).tolist() == grey("old" / picture).tolist(), picture


@pytest.mark.parametrize(
    "job",
    [
        f"segment {FRAMES} -o m --length 300 --truth {DEMO}/truth --seed 5 --trial 2",
        f"segment {FRAMES} -o m --length 99 --gray --source shared --first-frame 7 --threshold 9 --states 8",
        f"segment {FRAMES} -o m --circuit xor --source lfsr --length 256 --background {DEMO}/background.png",
        f"segment {FRAMES} -o m --circuit kde --history 3 --length 64 --keep-order",
        f"segment {FRAMES} -o m --circuit kde-binary --history 3 --fault-rate 0.01",
        f"filter median {DEMO}/noisy.png -o m --truth {DEMO}/photo.png --length 64",
        f"filter {EXAMPLES}/sobel.lua {DEMO}/photo.png -o m --length 64",
        f"sweep filter edges,median,contrast,gamma {DEMO}/photo.png --circuit stochastic,binary --length 8,16 -o m",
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
    ],
    ids=lambda job: re.sub(r"\S*/", "", job)[:60],
)
def test_commands_give_the_same_values_and_pictures(job):
    assert_same_results(job)


@pytest.mark.parametrize(
    "job",
    [
        f"segment {FRAMES} -o m --source lfsr:steps=16 --length 200",
        "sweep eval mux_n,add --source lfsr:width=8,lfsr:seed=3 --grid 3 --length 99 --seed 38,39 --trials 2",
        "eval ../own.lua --grid 3 --length 99 --trials 3 --rows trial",
    ],
)
def test_legacy_start_states_are_replayed(job):
    Path("own.lua").write_text(
        "local y = sng(input('x')) for i = 1, 5 do y = y ~ sng(0.3, source('lfsr')) end output('y', y)"
    )
    assert_same_results(job, "--lfsr-starts legacy")


@pytest.mark.parametrize("name", ["fir", "iir", "sample_delay", "umul"])
def test_a_file_keeps_a_name_that_is_now_built_in(name):
    for folder, program in [("old", OLD), ("new", PROGRAM)]:
        Path(folder).mkdir()
        Path(folder, name).write_text("output('mine', ~sng(input('x')))")
        shell(f"{program} eval {name} --grid 3 --csv out.csv", cwd=folder)
    assert_same_rows("old/out.csv", "new/out.csv")


@pytest.mark.parametrize("job", ["eval", "sweep eval"])
@pytest.mark.parametrize("name", ["warning", "lfsr_starts", "adder_depths", "signal", "sample", "snr", "stream"])
def test_a_users_names_keep_their_meaning(job, name):
    Path("own.lua").write_text(f"{name} = sng(input('{name}')) output('y', {name})")
    assert_same_results(f"{job} ../own.lua --grid 3 --length 99 --rows point --source lfsr")
    Path("labelled.csv").write_text(f"x,{name}\n0.5,first\n0.25,second\n")
    assert_same_results(f"{job} sng --inputs ../labelled.csv --length 99 --rows point")


@pytest.mark.parametrize("name", ["lfsr_starts", "adder_depths"])
def test_a_column_of_points_still_sets_the_parameter_of_its_name(name):
    Path("own.lua").write_text(f"output('y', sng(param('{name}', 0.5)) & sng(input('x')))")
    Path("points.csv").write_text(f"{name},length\n0.25,50\n0.75,60\n")
    assert_same_results("sweep eval ../own.lua --grid 3 --points ../points.csv")


def test_every_element_gives_the_same_rows():
    for name in old_names("elements"):
        assert_same_results(f"eval {name} --grid 3 --length 200 --rows trial --fault-rate 0.01 --fault-sites all")


@pytest.mark.parametrize("case", range(12))
def test_stored_circuit_files_give_the_same_rows(case):
    circuit = RELEASE / "tests/circuits/random.lua"
    assert_same_results(
        f"eval {circuit} --set case={case} --grid 2 --length 90 --rows trial --fault-rate 0.02", "--lfsr-starts legacy"
    )


def assert_read_alike(picture):
    assert_same_results(f"filter gamma {Path(picture).resolve()} --circuit binary --set exponent=1 -o m")


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("L", {}),
        ("RGB", {"subsampling": 0}),
        ("RGB", {"subsampling": 1, "quality": 40}),
        ("RGB", {"subsampling": 2, "progressive": True}),
        ("CMYK", {}),
    ],
)
def test_jpeg_frames_keep_their_grey_levels(mode, options):
    channels = [Image.open(DEMO / f"frames/frame{index}.png").crop((3, 5, 104, 82)) for index in (0, 3, 6)]
    Image.merge("RGB", channels).convert(mode).save("frame.jpg", **options)
    assert_read_alike("frame.jpg")


@needs_shared
def test_every_sample_file_that_was_read_is_read_alike():
    pictures = [path for path in sorted((SHARED / "formats").rglob("*")) if path.is_file()]
    pictures += sorted((SHARED / "frames").rglob("*.jpg"))[::20]
    old_reads = [
        path
        for path in pictures
        if subprocess.run([OLD, "filter", "gamma", path, "--length", "1"], capture_output=True).returncode == 0
    ]
    assert len(old_reads) > 50
    for path in old_reads:
        assert_read_alike(path)


@pytest.mark.parametrize(
    "job",
    [
        f"segment {FRAMES} --circuit fsm,binary --length 16,32 --fault-rate 0,0.01 --trials 2 --truth {DEMO}/truth",
        f"filter edges,gamma {DEMO}/photo.png --circuit stochastic,binary --length 16 --seed 1..3 --cost",
        "eval mul,btanh,decorrelator --grid 2 --source random,sobol --length 16,32 --trials 2",
        f"segment {FRAMES} --circuit fsm,binary --source random,lfsr:steps=16 --length 16 --trials 3",
        "eval add --grid 2 --source lfsr --length 16,32 --seed 1..4",
        "eval nonscaled_add --set inputs=40,coding=bipolar --grid 1 --length 400,800 --trials 3",
        "eval desynchronizer --grid 3 --length 16,32 --trials 2 --rows trial",
    ],
    ids=lambda job: re.sub(r"\S*/", "", job)[:30],
)
def test_half_finished_sweeps_resume(job):
    shell(f"{OLD} sweep {job} --csv whole.csv")
    whole = Path("whole.csv").read_bytes()
    Path("half.csv").write_bytes(whole[: len(whole) * 3 // 5])
    stored = read_rows("half.csv")[:-1]
    shell(f"{PROGRAM} sweep {job} --csv half.csv --resume")
    assert_same_rows("whole.csv", "half.csv")
    assert stored and all(old.items() <= new.items() for old, new in zip(stored, read_rows("half.csv"), strict=False))


def test_a_resumed_sweep_says_that_it_has_legacy_starts_and_keeps_both_spellings():
    job = "sweep eval add --grid 2 --length 64 --source lfsr,lfsr:width=16 --csv out.csv"
    shell(f"{OLD} {job}")
    for n_trials in (2, 3):
        assert "--lfsr-starts legacy" in shell(f"{PROGRAM} {job} --resume --trials {n_trials} 2>&1")
    shell(f"{PROGRAM} {job} --resume --lfsr-starts screened")
    assert [(row["source"], row["lfsr_starts"], row["trial"]) for row in read_rows("out.csv")] == [
        ("lfsr", "legacy", "0"),
        ("lfsr:width=16", "legacy", "0"),
        ("lfsr", "legacy", "1"),
        ("lfsr", "legacy", "2"),
        ("lfsr", "screened", "0"),
    ]
    shell(f"{OLD} sweep eval add --grid 2 --csv plain.csv")
    assert "legacy" not in shell(f"{PROGRAM} sweep eval add --grid 2 --csv plain.csv --resume --trials 2 2>&1")


def test_every_command_and_flag_remains():
    commands = re.findall(r"^  ([a-z]+)  ", shell(f"{OLD} --help"), re.M)
    studies = [f"{study} {job}" for study in ("sweep", "sensitivity") for job in ("segment", "filter", "eval")]
    for words in commands + studies:
        old, new = (set(re.findall(r"^  (--[a-z-]+)", shell(f"{p} {words} --help"), re.M)) for p in (OLD, PROGRAM))
        assert old and old <= new, words


def test_a_program_built_against_the_release_runs_on_todays_library():
    source = ROOT / "tests/compatibility/client.c"
    header = re.sub(r"typedef \w+ \w+\(", "", (RELEASE / "sim/include/stochsim.h").read_text())
    assert set(re.findall(r"\b(stochsim_\w+)\(", header)) <= set(re.findall(r"stochsim_\w+", source.read_text()))
    shell(f"cc -I{RELEASE}/sim/include {source} {RELEASE}/build/libstochsim.so.1 -o client")
    old, new = (shell(f"LD_LIBRARY_PATH={Path(program).parent} ./client") for program in (OLD, PROGRAM))
    assert new == old and old.endswith("done\n")
    shell(f"cc -Wall -Wextra -Werror -I{ROOT}/sim/include {source} {Path(PROGRAM).parent}/libstochsim.so.1 -o client")
    assert shell(f"LD_LIBRARY_PATH={Path(PROGRAM).parent} ./client") == old
