"""--curve and the best thresholds, against counts that --gray shows."""

from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, grey, make_frames, needs_shared, read_rows, rows, run, save

COUNTS = ("tp", "fp", "fn", "tn")


def confusion(mask, other, scored):
    return [int((scored & (mask == own) & (other == true)).sum()) for own, true in ((1, 1), (1, 0), (0, 1), (0, 0))]


def f1_of(tp, fp, fn, _):
    return 2 * tp / (2 * tp + fp + fn)


@pytest.mark.parametrize("has_truth", [False, True])
def test_the_curve_has_the_scores_of_every_threshold(has_truth):
    """At 255 cycles a grey level is a count."""
    frames = make_frames(shape=(50, 61))
    truths = np.random.default_rng(2).choice([0, 50, 85, 255], frames[1:].shape)
    for index, truth in enumerate(truths, 1):
        save(f"truth/f{index}.png", truth)
    job = "segment frames --circuit xor --length 255 --fault-rate 0.03" + " --truth truth" * has_truth
    run(job, "--gray -o counts")
    counts = np.array([grey(f"counts/f{index}.png") for index in (1, 2, 3)])
    other = truths == 255 if has_truth else abs(np.diff(frames, axis=0)) > 25
    scored = truths != 85 if has_truth else np.ones_like(other)
    table, curve, prefix = rows(job, "--curve curve.csv"), read_rows("curve.csv"), "truth_" * has_truth
    assert [[int(row[name]) for name in COUNTS] for row in curve] == [
        confusion(counts > threshold, other, scored) for threshold in range(256)
    ]
    (own,) = [row for row in curve if row["is_own"] == "1"]
    assert [int(own[name]) for name in COUNTS] == [sum(int(row[prefix + name]) for row in table) for name in COUNTS]
    for row, *frame in zip(table, counts, other, scored, strict=True):
        scores = [f1_of(*confusion(frame[0] > threshold, *frame[1:])) for threshold in range(256)]
        assert float(row[f"{prefix}best_f1"]) == max(scores) == scores[int(row[f"{prefix}best_threshold"])]
    (pooled,) = rows("sweep", job)
    assert pooled[f"{prefix}best_f1"] == max((row["f1"] for row in curve), key=float)


def test_a_falling_output_is_set_below_its_threshold():
    make_frames()
    Path("same.lua").write_text(
        "local r = source() local same = ~(sng(input('current'), r) ~ sng(input('previous'), r))\n"
        "output('y', same, { scale = -1, offset = 1, above = 25.5 / 256 })"
    )
    table = rows("segment frames --circuit same.lua --source sobol --length 256 --curve curve.csv")
    assert {(row["best_f1"], row["best_threshold"]) for row in table} == {("1", "231")}
    assert [(row["threshold"], row["f1"]) for row in read_rows("curve.csv") if row["is_own"] == "1"] == [("231", "1")]


def test_a_long_run_has_evenly_spaced_thresholds():
    make_frames(n_frames=2, shape=(4, 8))
    (row,) = rows("segment frames --circuit xor --source sobol --length 262144 --curve curve.csv")
    assert np.diff([int(row["threshold"]) for row in read_rows("curve.csv")[:-1]]).tolist() == [8] * 32767
    assert row["best_f1"] == "1"


def test_a_cleaned_mask_has_no_best_threshold_and_a_resumed_curve_is_whole():
    make_frames()
    assert {row["best_f1"] for row in rows("segment frames --length 64 --clean open:3")} == {""}
    run("segment frames --length 64 --csv rows.csv --curve whole.csv")
    run("segment frames --length 64 --csv rows.csv --curve again.csv --resume")
    assert read_rows("whole.csv") == read_rows("again.csv")


@needs_shared
def test_flips_move_the_threshold_of_xor_more_than_they_blur_it():
    clip = SHARED / "frames/cdnet-highway"
    inputs = (clip / "frames", "--background", clip / "background.png", "--truth", clip / "groundtruth")
    (row,) = rows("sweep segment", *inputs, "--circuit xor --source sobol --length 256 --fault-rate 0.05")
    assert (round(float(row["truth_f1"]), 2), round(float(row["truth_best_f1"]), 2)) == (0.19, 0.84)
