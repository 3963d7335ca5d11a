"""The command replaces only what it wrote."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import command, files_here, grey, make_frames, refusal, run, save, shell
from PIL import Image

SEGMENT = "segment frames --length 1"
WRITERS = [
    f"{SEGMENT} --csv",
    f"{SEGMENT} --overwrite -o out --video",
    "eval mul --length 1 --csv",
    "cost mul --csv",
    "trace mul --in a=0,b=1 --csv",
    "trace mul --in a=0,b=1 --vcd",
    "trace mul --in a=0,b=1 --stats",
    "upsets eval mul --in a=0,b=1 --length 2 --map",
    "sensitivity eval mul --length 2 --csv",
    "sweep segment frames --length 1,2 --sheet",
]
PYTHONS_SWEEP = "seed,error,sweep_key,sweep_rows\r\n1,0.5,x1,1\r\n"


def contents():
    return {name: Path(name).read_bytes() for name in files_here()}


def assert_refused(phrase, *parts, **options):
    before = contents()
    assert phrase in refusal(*parts, **options)
    assert contents() == before


@pytest.mark.parametrize("writer", WRITERS)
def test_no_output_replaces_a_sweeps_file(writer):
    make_frames()
    run("sweep eval mul --length 1 --csv command.csv")
    Path("python.csv").write_text(PYTHONS_SWEEP)
    os.symlink("command.csv", "command.mp4")
    os.link("python.csv", "python.mp4")
    for name in ("command.mp4", "frames/../python.mp4"):
        assert_refused("holds a sweep's results", writer, name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sweeps_file_is_known_after_a_spreadsheet_has_saved_it(encoding):
    Path("rows.csv").write_text("sep=;\r;;;\r" + PYTHONS_SWEEP.upper().replace(",", ";"), encoding)
    assert_refused("holds a sweep's results", "eval mul --csv rows.csv")


def test_a_sweep_overwrites_only_the_commands_own_file():
    Path("python.csv").write_text(PYTHONS_SWEEP)
    assert_refused("sc.sweep", "sweep eval mul --length 1 --csv python.csv --overwrite")
    for _ in range(2):
        run("sweep eval mul --length 1 --csv command.csv --overwrite")


@pytest.mark.parametrize("writer", [writer for writer in WRITERS if "frames" in writer])
def test_no_output_replaces_an_input_under_another_name(writer):
    make_frames()
    os.symlink("frames/f1.png", "soft.mp4")
    os.link("frames/f2.png", "hard.mp4")
    for name in ("soft.mp4", "./frames/../hard.mp4"):
        assert_refused("overwrite this input", writer, name)


def test_overwrite_spares_the_inputs():
    make_frames()
    os.symlink("frames", "link")
    assert_refused("overwrite this input", SEGMENT, "-o link --overwrite")


@pytest.mark.parametrize("job", [SEGMENT, f"{SEGMENT} --resume", "filter gamma frames --length 1 --csv rows.csv"])
def test_the_frames_of_another_clip_are_not_replaced(job):
    make_frames()
    save("other/f3.png", make_frames("spare", seed=2)[3])
    assert_refused("other/f3.png: exists", job, "-o other")
    run(job, "-o other --overwrite")
    assert set(np.unique(grey("other/f3.png"))) <= {0, 255}
    run(job, "-o other")


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (2, 3), (1, 8), (40, 50)])
@pytest.mark.parametrize("colour", ["", "--colour"])
def test_a_command_can_be_run_twice(shape, colour):
    make_frames(shape=shape)
    for length in (1, 99, 1):
        run(f"filter gamma frames -o out --length {length}", colour)


def test_a_mask_that_was_saved_again_is_replaced_only_if_a_row_has_its_digest():
    make_frames()
    run(SEGMENT, "-o out --csv rows.csv")
    Image.open("out/f2.png").save("out/f2.png")
    assert_refused("--overwrite", SEGMENT, "-o out")
    run(SEGMENT, "-o out --csv rows.csv --seed 2")
    save("out/f2.png", 255 - grey("out/f2.png"))
    assert_refused("--overwrite", SEGMENT, "-o out --csv rows.csv")


def test_the_names_of_a_streams_frames_are_checked_before_it_is_read():
    make_frames()
    shell("cat frames/* > pipe; mkdir out; cp frames/f0.png out/frame000000.png; cp frames/f0.png out/frame3.png")
    for _ in range(2):
        shell(" ".join(command("segment - --length 1 -o out < pipe")))
    os.remove("out/frame000001.png")
    shutil.copy("frames/f0.png", "out/frame000003.png")
    with open("pipe") as pipe:
        assert_refused("frame000003.png: exists", "segment - --length 1 -o out", stdin=pipe)


def test_a_sweep_checks_all_its_folders_first():
    make_frames()
    job = "sweep segment frames --length 1 --seed 1,2 -o out"
    run(job)
    run(job)
    first, last = sorted(Path("out").iterdir())
    shutil.rmtree(first)
    shutil.copy("frames/f0.png", last / "f3.png")
    assert_refused("f3.png: exists", job, "--csv rows.csv")
    run(job, "--overwrite")
