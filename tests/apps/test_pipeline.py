"""Kept values, the learnt background and --clean, against models in numpy."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    SHARED,
    command,
    files_here,
    grey,
    make_frames,
    needs_shared,
    read_rows,
    refusal,
    rows,
    run,
    save,
    without_timing,
)
from numpy.lib.stride_tricks import sliding_window_view

PIPELINE = "--circuit background --clean majority:5 --source sobol --length 16"
SUM = """
local total = kept("total", { bits = 8, first = %s })
local sum = wire("sum", binary_add(bits(total), bits(input("current"))))
table.remove(sum)
total:set(sum)
output("moving", sum[8], { above = 1 / 2 })
cycles(1)
exact(function(v) local next = (v.total + v.current) %% 1 return next >= 1 / 2, next end)
"""


def masks_in(folder, n_frames, first=0):
    return np.array([grey(f"{folder}/f{index}.png") for index in range(first, n_frames)]) == 255


def squares(mask, size):
    return sliding_window_view(np.pad(mask, size // 2, "edge"), (size, size)).sum((2, 3))


def cleaned(mask, stages):
    for kind, size in (stage.split(":") for stage in stages.split("+")):
        for step in {"open": ["erode", "dilate"], "close": ["dilate", "erode"]}.get(kind, [kind]):
            least = {"erode": int(size) ** 2, "dilate": 1, "majority": int(size) ** 2 // 2 + 1}[step]
            mask = squares(mask, int(size)) >= least
    return mask


def learnt_masks(frames, learning=128):
    """The level has three bits of fraction."""
    level = frames[0] * 8
    for position, frame in enumerate(frames):
        gap = frame - level // 8
        moved = level + np.sign(gap) * (16 if position < learning else np.where(abs(gap) > 25, 1, 8))
        level = np.where((moved < 0) | (moved >= 2048), level, moved)
        yield abs(gap) > 25


@pytest.mark.parametrize(("first", "start"), [("7", 7), ('"current"', None)])
@pytest.mark.parametrize("engine", ["reference", "openmp"])
def test_a_kept_value_is_the_sum_of_all_frames_so_far(first, start, engine):
    frames = make_frames(n_frames=9)
    Path("sum.lua").write_text(SUM % first)
    table = rows("segment frames --circuit sum.lua -o masks --engine", engine)
    assert (masks_in("masks", 9) == ((frames.cumsum(0) + (start or frames[0])) % 256 >= 128)).all()
    assert {row["error_rate"] for row in table} == {"0"}


def test_the_position_stops_at_its_largest_code():
    make_frames(n_frames=7)
    Path("odd.lua").write_text(
        "output('moving', bits(frame_position { bits = 2 })[1], { above = 1 / 2 }) cycles(1)\n"
        "exact(function(v) return v.frame_position * 4 % 2 end)"
    )
    run("segment frames --circuit odd.lua -o masks")
    assert masks_in("masks", 7, 1).mean((1, 2)).tolist() == [1, 0, 1, 1, 1, 1]


def test_a_fault_lasts_into_later_frames():
    """A kept bit that flips with probability p in each frame is wrong after n with (1 - (1 - 2p)^n) / 2."""
    for index in range(10):
        save(f"frames/f{index}.png", np.zeros((200, 200)))
    Path("hold.lua").write_text(
        "local held = kept('held', { bits = 1 }) local bit = wire('bit', bits(held)[1]) held:set({ bit })\n"
        "output('moving', bit, { above = 1 / 2 }) cycles(1) exact(function(v) return false, 0 end)"
    )
    table = rows("segment frames --circuit hold.lua --fault-rate 0.05 --fault-sites bit")
    expected = (1 - 0.9 ** np.arange(1, 11)) / 2
    # Four standard deviations of a share of 40,000 pixels are at most 0.01.
    assert abs(np.array([float(row["error_rate"]) for row in table]) - expected).max() < 0.01


@pytest.mark.parametrize("circuit", ["background-binary", "background --source sobol --length 256"])
def test_the_background_is_learnt_as_the_model_says(circuit):
    random = np.random.default_rng(3)
    frames = (random.integers(0, 256, (19, 33)) + random.integers(-35, 36, (30, 19, 33))).clip(0, 255)
    for index, frame in enumerate(frames):
        save(f"frames/f{index}.png", frame)
    table = rows("segment frames -o masks --set learning=11 --circuit", circuit)
    assert (masks_in("masks", 30) == list(learnt_masks(frames, 11))).all()
    assert {row["error_rate"] for row in table} == {"0"}


@pytest.mark.parametrize("stages", ["majority:3", "majority:5+close:7", "open:3", "erode:1+dilate:31"])
@pytest.mark.parametrize("shape", [(13, 21), (3, 64), (70, 67), (1, 1)])
def test_stages_clean_the_mask_and_the_exact_mask(stages, shape):
    frames = make_frames(n_frames=3, shape=shape)
    table = rows("segment frames --circuit binary -o masks --clean", stages)
    assert (masks_in("masks", 3, 1) == [cleaned(mask, stages) for mask in abs(np.diff(frames, axis=0)) > 25]).all()
    assert {(row["error_rate"], row["clean"]) for row in table} == {("0", stages)}


def test_a_users_stage_may_read_bits_or_grey_levels():
    frames = make_frames(n_frames=2)
    Path("pair.lua").write_text("output('y', mask_pixel(0, 0) & mask_pixel(1, 0), { above = 1 / 2 }) cycles(1)")
    run("segment frames --circuit binary -o masks --clean pair.lua+median-binary")
    mask = abs(frames[1] - frames[0]) > 25
    pairs = mask & np.pad(mask, ((0, 0), (0, 1)), "edge")[:, 1:]
    assert (masks_in("masks", 2, 1)[0] == cleaned(pairs, "majority:3")).all()


def test_a_stage_has_fault_sites_and_a_cost():
    save("frames/f0.png", np.zeros((300, 300)))
    save("frames/f1.png", np.zeros((300, 300)))
    job = "segment frames --circuit binary --clean dilate:3 --fault-rate 0.01 --fault-sites"
    (row,) = rows(job, "clean1.mask_*")
    # Any of nine flipped inputs sets the pixel. Four standard deviations are 0.004.
    assert row["sites"] == "9" and abs(float(row["error_rate"]) - (1 - 0.99**9)) < 0.004
    alone, stage, both = (
        rows("cost --source sobol --length 16", flags)[0]
        for flags in ("background", "mask-majority --set size=5", "background --clean majority:5")
    )
    for column in ("gates", "flip_flops", "cycles"):
        assert int(both[column]) == int(alone[column]) + int(stage[column])


def test_a_kept_value_is_a_pair_of_ports():
    run("export background --source sobol --length 16 -o .")
    ports = Path("background.v").read_text().partition(");")[0]
    assert "[10:0] level_value," in ports and "[10:0] level_next" in ports and "level_next_count" not in ports


def test_every_engine_gives_the_same_chain():
    make_frames(n_frames=5, shape=(37, 45))
    job = f"segment frames {PIPELINE} --fault-rate 0.002 --engine"
    tables = [without_timing(rows(job, engine)) for engine in ("reference", "single", "openmp")]
    assert tables[0] == tables[1] == tables[2]


def test_a_sweep_has_the_rows_of_single_jobs():
    make_frames(n_frames=6)
    grid = "--circuit xor,background --clean none,majority:3+close:3 --fault-rate 0,0.05 --length 16,64"
    table = rows("sweep segment frames --source sobol --sheet sheet.png --trials 2", grid)
    assert len(table) == 32 and grey("sheet.png").any()
    for row in table[::3]:
        flags = " ".join(
            f"--{name.replace('_', '-')} {row[name]}" for name in ("circuit", "fault_rate", "length", "trial")
        )
        own = rows("segment frames --source sobol --clean", row["clean"] or "none", flags)
        assert [sum(int(frame[name]) for frame in own) for name in ("tp", "fp", "ones")] == [
            int(row[name]) for name in ("tp", "fp", "ones")
        ]


def test_the_stages_can_be_spared():
    make_frames()
    job = "segment frames --circuit binary --clean majority:3 --fault-rate 0.2 --fault-sites"
    spared, named, every = (rows(job, sites)[0] for sites in ("default+clean@0", "default+clean1.*@0", "default"))
    assert (spared["sites"], spared["ones"]) == (named["sites"], named["ones"])
    assert int(spared["sites"]) < int(every["sites"])


def test_sensitivity_ranks_the_sites_of_every_stage():
    make_frames()
    sites = {
        row["site"] for row in rows("sensitivity segment frames --circuit background --length 16 --clean majority:3")
    }
    assert {"level_3", "difference", "clean1.count_0"} <= sites


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        ("segment frames --circuit background --first-frame 2", "first"),
        ("upsets segment frames --circuit background", "each frame needs all before it"),
        ("upsets segment frames --clean open:3", "spread"),
        ("segment frames --clean open:4", "an odd number"),
        ("segment frames --clean majority", "side of its square"),
        ("segment frames --clean open:3 --gray", "either gray or clean"),
        ("segment frames --clean xor", "cannot read 'previous'"),
        ("segment frames --clean " + "+".join(["open:3"] * 9), "at most 16 stages"),
        ("segment frames --circuit unset.lua", "unset.lua:1: the kept value 'k' is never set"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(job, cause):
    make_frames()
    Path("unset.lua").write_text("output('y', sng(kept('k')))")
    assert cause in refusal(job)


def test_a_chain_resumes_after_a_kill():
    """The kill comes once the kept values have been saved, so the job goes on from those."""
    make_frames(n_frames=60, shape=(96, 128))
    job = "segment frames --circuit background --clean majority:3 --length 4096 --fault-rate 1e-5 --threads 1"
    run(job, "-o whole --csv whole.csv")
    process = subprocess.Popen(command(job, "-o parts --csv parts.csv"), stdout=subprocess.DEVNULL)
    while process.poll() is None and not any(name.endswith(".kept") for name in os.listdir()):
        time.sleep(0.002)
    process.send_signal(signal.SIGKILL)
    process.wait()
    run(job, "-o parts --csv parts.csv --resume")
    assert without_timing(read_rows("parts.csv")) == without_timing(read_rows("whole.csv"))
    assert (masks_in("parts", 60) == masks_in("whole", 60)).all()
    assert not [name for name in files_here() if name.endswith(".kept")]


def test_a_chain_resumes_from_its_rows_alone():
    make_frames(n_frames=9)
    run(f"segment frames {PIPELINE} --fault-rate 0.01 -o masks --csv rows.csv")
    whole = read_rows("rows.csv")
    Path("rows.csv").write_text("".join(Path("rows.csv").read_text().splitlines(True)[:5]))
    assert (
        "4 had been done" in run(f"segment frames {PIPELINE} --fault-rate 0.01 -o masks --csv rows.csv --resume").stdout
    )
    assert without_timing(read_rows("rows.csv")) == without_timing(whole)


@needs_shared
def test_the_pipeline_finds_the_cars():
    scores = []
    for clip in (SHARED / "frames/cdnet-highway-whole", SHARED / "frames/sbi-highway2"):
        (row,) = rows("sweep segment", clip / "clip.mp4", PIPELINE, "--truth", clip / "truth")
        scores.append(float(row["truth_f1"]))
    assert min(scores) >= 0.88 and np.mean(scores) >= 0.90
