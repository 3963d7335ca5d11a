"""Videos, stacks, paired truths, kept values, cleaning and scores in Python, against the command."""

import pickle
import shutil

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import make_frames, rows, run, save, shell
from PIL import Image

mpl.use("Agg")
SCORES = ["position", "ones", "tp", "fp", "truth_tp", "truth_fp", "truth_fn"]


@pytest.fixture
def frames():
    made = make_frames(n_frames=6, shape=(16, 24)).astype(np.uint8)
    for index in (2, 5):
        save(f"truth/gt{index:03}.png", (made[index] > 128) * 255)
    return made


@pytest.mark.parametrize("path", ["frames", "stack.tif", "clip.mkv"])
def test_a_path_is_read_and_paired_as_by_the_command(frames, path):
    Image.fromarray(frames[0]).save("stack.tif", save_all=True, append_images=list(map(Image.fromarray, frames[1:])))
    if path == "clip.mkv":
        if not shutil.which("ffmpeg"):
            pytest.skip("there is no FFmpeg")
        shell("ffmpeg -v error -i frames/f%d.png -c:v ffv1 clip.mkv")
    settings = {"circuit": "background", "clean": "majority:3", "source": "sobol", "length": 16}
    result = sc.segment(path, truth="truth", **settings)
    run("segment", path, "--truth truth --csv rows.csv --curve curve.csv", *(f"--{k} {v}" for k, v in settings.items()))
    assert result.table[SCORES].equals(pd.read_csv("rows.csv")[SCORES]) and result.table["truth_tp"].any()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).curve, pd.read_csv("curve.csv"))
    assert (result.masks == sc.segment(frames, **settings).masks).all()
    drawn = sc.plot.masks(path, result, most=2)[1, 0].images[0].get_array()
    assert (np.rint(drawn * 255) == frames[-1]).all()


def test_truths_that_go_with_no_frame_are_refused(frames):
    with pytest.raises(ValueError, match="no picture in truth has the name or number"):
        sc.segment(frames, "binary", truth="truth", first_frame=100)


def test_any_masks_get_the_scores_of_a_job(frames):
    result = sc.segment("frames", "binary", truth="truth")
    expected = {name: result.totals[name][0] for name in result.totals if name in sc.score(frames, frames > 9)}
    with_shadows = np.where(result.masks, 255, 127).astype(np.uint8)
    run("segment frames --circuit binary -o masks")
    for masks in (result.masks, result.masks.astype(int), result.masks * 0.4 + 0.3, with_shadows, "masks"):
        assert sc.score(masks, "truth", first_frame=1) == expected | {"frames": 2}
    found = sc.score([[[1, 1, 0, 0, 1]]], [[[255, 0, 255, 50, 85]]])
    assert [found[f"truth_{name}"] for name in ("tp", "fp", "fn", "tn", "f1")] == [1, 1, 1, 1, 0.5]


def test_a_python_circuit_keeps_a_value_and_another_cleans_its_mask(frames):
    @sc.circuit
    def record():
        brightest, current = sc.kept("brightest", first="current"), sc.bits(sc.input("current"))
        is_brighter = sc.binary_less(sc.bits(brightest), current)
        brightest.set(sc.binary_select(current, sc.bits(brightest), is_brighter))
        sc.output("moving", is_brighter & sc.bits(sc.frame_position(bits=3))[0], above=0.5)
        sc.cycles(1)
        sc.exact(
            lambda brightest, current, frame_position: (
                (current > brightest) & (frame_position * 8 % 2 == 1),
                np.maximum(brightest, current),
            )
        )

    @sc.circuit
    def majority():
        sc.output("y", sc.mask_pixel(0, 0) | sc.mask_pixel(0, -1), above=0.5)
        sc.cycles(1)

    expected = np.zeros(frames.shape, bool)
    expected[1::2] = (frames[1:] > np.maximum.accumulate(frames)[:-1])[::2]
    expected[:, 1:] |= expected[:, :-1].copy()
    result = sc.segment(frames, record, clean=["erode:1", majority])
    assert (result.masks == expected).all() and result.totals["error_rate"][0] == 0
    assert record.cost(clean=majority)["gates"] == record.cost()["gates"] + majority.cost()["gates"]


def test_python_costs_a_pipeline_as_the_command_does():
    (row,) = rows("cost background --clean majority:5+open:3 --source sobol --length 16")
    cost = sc.load("background").cost(clean="majority:5+open:3", source="sobol", length=16)
    assert {name: float(row[name]) for name in cost} == cost


def test_charts_have_linear_scores_and_plain_lengths(frames):
    result = sc.segment(frames, "fsm", length=[16, 128, 1024])
    ax = sc.plot.error(result, y="f1")
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "linear")
    assert [label.get_text() for label in ax.get_xticklabels()] == ["16", "128", "1,024"]
    longest = result.curve[result.curve["length"] == 1024]
    line = sc.plot.curve(result).lines[6]
    assert np.array_equal(line.get_xydata(), longest[["recall", "precision"]], equal_nan=True)
