import hashlib
import os
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    DEMO,
    SHARED,
    files_here,
    grey,
    limited,
    make_frames,
    needs_shared,
    refusal,
    rows,
    run,
    save,
    without_timing,
)


def pooled_f1(table, prefix=""):
    tp, fp, fn = (sum(int(row[prefix + name]) for row in table) for name in ("tp", "fp", "fn"))
    return 2 * tp / (2 * tp + fp + fn)


def pictures_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("circuit", ["binary", "xor --source sobol --length 256"])
@pytest.mark.parametrize("threshold", [0, 25, 254])
def test_exact_circuits_equal_the_frame_difference_on_every_pair_of_levels(circuit, threshold):
    previous, current = np.mgrid[:256, :256]
    save("a1.png", previous)
    save("a2.png", current)
    (row,) = rows(f"segment a1.png a2.png -o masks --threshold {threshold} --circuit {circuit}")
    wanted = abs(current - previous) > threshold
    assert (grey("masks/a2.png") == 255 * wanted).all()
    assert (row["tp"], row["fp"], row["fn"], row["f1"]) == (str(wanted.sum()), "0", "0", "1")


@pytest.mark.parametrize("shape", [(1, 1), (1, 33), (37, 1), (13, 21)])
def test_rows_masks_and_grey_pictures_tell_one_story(shape):
    frames = make_frames(shape=shape)
    table = rows("segment frames -o masks --length 255")
    run("segment frames -o shares --length 255 --gray")
    assert [row["frame"] for row in table] == ["f1.png", "f2.png", "f3.png"]
    for index, row in enumerate(table, 1):
        mask, ones = grey(f"masks/f{index}.png") == 255, grey(f"shares/f{index}.png")
        exact = abs(frames[index] - frames[index - 1]) > 25
        assert (mask == (ones > 127)).all()
        assert float(row["mean_output"]) == pytest.approx(ones.mean() / 255)
        assert [int(row[name]) for name in ("tp", "fp", "fn", "tn")] == [
            (mask & exact).sum(),
            (mask & ~exact).sum(),
            (~mask & exact).sum(),
            (~mask & ~exact).sum(),
        ]


def test_engines_write_the_same_bytes():
    make_frames()
    engines = ["reference", "single", "openmp --threads 3"] + ["opencl"] * ("opencl-" in run("devices").stdout)
    for index, engine in enumerate(engines):
        table = rows(f"segment frames -o m{index} --gray --length 300 --fault-rate 0.01 --engine {engine}")
        assert table[0]["engine"] == engine.split()[0]
        assert pictures_in(f"m{index}") == pictures_in("m0")


def test_a_seed_keeps_its_results():
    """Pins how frames, trials and points map to streams; the self-test pins the streams."""
    run("segment", DEMO / "frames", "-o m --gray --length 100 --seed 5 --trial 2 --first-frame 9")
    assert hashlib.sha256(grey("m/frame7.png").astype("u1").tobytes()).hexdigest()[:16] == "930e3b711b4090a3"
    assert [row["count"] for row in rows("eval mul --grid 3 --in a=0.5 --trial 11 --trials 2 --rows trial")] == [
        "0",
        "1390",
        "2725",
        "0",
        "1373",
        "2663",
    ]
    job = "eval add --grid 2 --in a=0.5 --trials 2 --rows trial --source lfsr --length 999"
    assert [row["count"] for row in rows(job)] == ["259", "471", "263", "519"]
    assert run("selftest --engine single").stdout.startswith("ok")


@needs_shared
def test_defaults_find_the_person():
    assert pooled_f1(rows("segment", SHARED / "frames/intel-person/frames")) >= 0.88


@needs_shared
@pytest.mark.parametrize(
    ("flags", "f1"), [("binary", 0.54), ("binary --background BACKGROUND", 0.86), ("kde-binary", 0.80)]
)
def test_exact_methods_score_as_expected_on_highway(flags, f1):
    folder = SHARED / "frames/cdnet-highway"
    frames = sorted(folder.rglob("in*.jpg"))
    flags = flags.replace("BACKGROUND", str(folder / "background.png"))
    table = rows("segment", *frames, "--truth", folder / "groundtruth", "--circuit", flags)
    assert pooled_f1(table, "truth_") == pytest.approx(f1, abs=0.01)


def test_truth_pairs_by_number_and_skips_unscored_pixels():
    save("in/in009.png", [[0] * 6])
    save("in/in010.png", [[99, 99, 99, 0, 99, 0]])
    save("gt/gt10.png", [[255, 50, 170, 255, 85, 0]])
    (row,) = rows("segment in --truth gt --circuit binary")
    assert [row["truth_" + name] for name in ("tp", "fp", "fn", "tn", "precision", "recall", "f1")] == ["1"] * 4 + [
        "0.5"
    ] * 3
    save("gt/gt10.png", [[7] * 6])
    assert "grey level 7" in refusal("segment in --truth gt")


def test_background_gives_every_frame_a_mask_with_streams_of_its_own():
    save("f1.png", np.full((9, 9), 100))
    shutil.copy("f1.png", "f2.png")
    save("wall.png", np.full((9, 9), 125))
    run("segment f1.png f2.png --background wall.png -o m --gray --length 200")
    assert (grey("m/f1.png") != grey("m/f2.png")).any()


def test_kde_starts_when_its_history_is_full_and_matches_its_model():
    frames = make_frames(n_frames=7)
    table = rows("segment frames --circuit kde --history 4 --set density=0.7 --length 40000 -o m")
    assert [row["position"] for row in table] == ["4", "5", "6"]
    density = np.exp(-4 * abs(frames[6] - frames[2:6]) / 256).mean(0)
    assert int(table[2]["tp"]) + int(table[2]["fn"]) == (density < 0.7).sum()
    is_clear = abs(density - 0.7) > 0.06
    assert ((grey("m/f6.png") == 255) == (density < 0.7))[is_clear].all()
    assert "at least 33 frames" in refusal("segment frames --circuit kde")


@pytest.mark.parametrize("circuit", ["fsm", "xor", "kde"])
def test_a_copy_of_a_built_in_circuit_gives_its_results(circuit):
    make_frames()
    Path("mine.lua").write_text(run("show", circuit).stdout)
    copy, original = (rows("segment frames --length 99 --history 2 --circuit", name) for name in ("mine.lua", circuit))
    for name in ("ones", "tp", "fp", "fn"):
        assert [row[name] for row in copy] == [row[name] for row in original]


def test_a_circuit_without_a_model_is_scored_against_the_frame_difference():
    make_frames()
    Path("mine.lua").write_text(
        "local r = source() output('y', sng(input('current'), r) ~ sng(input('previous'), r), {above = 10.5 / 256})"
    )
    table = rows("segment frames --circuit mine.lua --source sobol --length 256 --threshold 10")
    assert {(row["f1"], row["exact_model"]) for row in table} == {("1", "frame-difference")}


def test_order_folders_and_names():
    for name in ("кадр 10.PNG", "кадр 2.png", "кадр 1.png", ".hidden.png"):
        save(f"in/{name}", [[len(name)]])
    Path("in/notes.txt").write_text("not a frame")
    assert [row["frame"] for row in rows("segment in --length 1")] == ["кадр 2.png", "кадр 10.PNG"]
    given = [Path("in/кадр 10.PNG"), Path("in/кадр 2.png")]
    assert [row["frame"] for row in rows("segment --length 1", *given)] == ["кадр 10.PNG"]
    assert [row["frame"] for row in rows("segment --length 1 --keep-order", *given)] == ["кадр 2.png"]
    save('=a,"b".png', [[1]])
    assert rows("segment --length 1", given[0], Path('=a,"b".png'))[0]["frame"] == '\'=a,"b".png'


def test_a_split_or_streamed_sequence_gives_the_same_masks():
    frames = make_frames(n_frames=300, shape=(3, 5))
    whole = rows("segment frames -o whole --gray --length 50")
    run("segment frames/f298.png frames/f299.png --first-frame 298 -o part --gray --length 50")
    assert pictures_in("part")["f299.png"] == pictures_in("whole")["f299.png"]
    Path("stream").write_bytes(b"".join(b"P5\n5 3\n255\n" + frame.astype("u1").tobytes() for frame in frames))
    with open("stream", "rb") as stream:
        piped = rows("segment - -o piped --gray --length 50", stdin=stream)
    assert pictures_in("piped")["frame000299.png"] == pictures_in("whole")["f299.png"]
    assert [{**row, "frame": "", "origin_digest": ""} for row in without_timing(piped)] == [
        {**row, "frame": "", "origin_digest": ""} for row in without_timing(whole)
    ]


@pytest.mark.parametrize(
    ("flags", "phrases"),
    [
        ("nothing.png", ["nothing.png", "No such file"]),
        ("--length 0", ["--length", "1 to 1073741824"]),
        ("--length 1073741825", ["--length"]),
        ("--states 30", ["states", "multiple of 4"]),
        ("--states 1028", ["states", "4 to 1024"]),
        ("--threshold 256", ["threshold"]),
        ("--fault-rate 1.5", ["--fault-rate"]),
        ("--fault-rate 0.95 --fault-model burst", ["burst-length"]),
        ("--fault-sites selct1", ["selct1", "select1, select2"]),
        ("--lenght 5", ["did you mean --length?"]),
        ("--set treshold=3", ["unknown parameter", "did you mean 'threshold'?"]),
        ("--circuit fms", ["did you mean 'fsm'?"]),
        ("--circuit mul", ["not a pixel"]),
        ("--source sobel", ["--source", "sobol"]),
        ("-o frames", ["frames/f1.png", "overwrite this input"]),
        ("--csv frames/../frames/f0.png", ["overwrite this input"]),
        ("-o m --csv m/f2.png", ["two outputs"]),
        ("frames/f1.png -o m", ["two outputs"]),
        ("--csv /dev/full", ["/dev/full", "No space"]),
    ],
)
def test_mistakes_get_one_line_and_change_nothing(flags, phrases):
    make_frames()
    before = pictures_in("frames")
    message = refusal("segment frames --length 8", flags)
    assert all(phrase in message for phrase in phrases), message
    assert pictures_in("frames") == before and len(files_here()) == 4


@pytest.mark.parametrize("damage", ["truncated", "5 x 2"])
def test_a_bad_frame_keeps_the_masks_before_it_and_the_old_csv(damage):
    make_frames()
    if damage == "truncated":
        os.truncate("frames/f3.png", 120)
    else:
        save("frames/f3.png", np.zeros((2, 5)))
    Path("old.csv").write_text("kept")
    message = refusal("segment frames -o m --length 8 --csv old.csv")
    assert "f3.png" in message and damage in message
    assert sorted(pictures_in("m")) == ["f1.png", "f2.png"] and Path("old.csv").read_text() == "kept"


def test_a_full_disk_leaves_no_part_of_a_picture():
    message = refusal(
        "segment", DEMO / "frames", "-o m --gray --length 64", preexec_fn=limited(resource.RLIMIT_FSIZE, 5000)
    )
    assert "m/frame" in message and "File too large" in message and not files_here()


def test_without_a_driver_the_cpu_works_and_opencl_says_what_to_install():
    make_frames()
    os.mkdir("vendors")
    env = {**os.environ, "OCL_ICD_VENDORS": "vendors", "OCL_ICD_FILENAMES": ""}
    assert "install" in refusal("segment frames --engine opencl", env=env)
    assert len(rows("segment frames --length 8", env=env)) == 3
    assert "no OpenCL device" in run("devices", env=env).stdout


def test_truth_pairs_by_the_number_that_changes():
    for index in range(3):
        save(f"in/frame{index}_cam1.png", [[100 * index, 0]])
        save(f"gt/gt{index}_v2.png", [[255 * (index == 1), 0]])
    assert [row["truth_tp"] for row in rows("segment in --truth gt --circuit binary")] == ["1", "0"]
    assert (
        "2 of 2 had a truth, paired as frame1_cam1.png with gt1_v2.png"
        in run("segment in --truth gt --length 1").stdout
    )
    save("in/frame1_cam2.png", [[0, 0]])
    assert "have the number of" in refusal("segment in --truth gt")


def test_a_truth_that_scores_nothing_is_refused():
    make_frames(shape=(1, 1))
    save("gt/gt0.png", [[0]])
    assert "no picture in gt" in refusal("segment frames --truth gt")
    assert "no picture in gt" in refusal("segment - --truth gt", input="P2 1 1 9 0\n" * 2)


@pytest.mark.parametrize(
    "names", ["t0 t0.0 t0.05 t0.1 t0.25 t0.5 t1.0 t10.5", "a1.1 a1.9 a1.10 a1.11 a2.1", "t0.05 t0.10 t0.50"]
)
def test_points_in_names_are_fractions_or_counts(names):
    for name in names.split():
        save(f"in/{name}.png", [[0]])
    assert [row["frame"][:-4] for row in rows("filter gamma in --length 1")] == names.split()


@pytest.mark.parametrize("options", ["scale = 4", "scale = 0.5, offset = 3", "coding = 'bipolar'"])
def test_a_true_or_false_model_suits_any_scale(options):
    frames = make_frames()
    Path("mine.lua").write_text(
        f"output('y', sng(input('current')), {{{options}}}) exact(function(v) return v.current > 0.5 end)"
    )
    row = rows("segment frames --circuit mine.lua --source vdc --length 256")[0]
    assert (int(row["tp"]), row["f1"]) == ((frames[1] > 128).sum(), "1")


def test_a_threshold_that_is_no_grey_level_needs_a_model():
    make_frames()
    Path("mine.lua").write_text("output('y', sng(input('current')), {above = param('threshold', 0.3)})")
    assert "has no exact model" in refusal("segment frames --circuit mine.lua")


def test_a_trivial_answer_is_scored_beside_the_circuit():
    frames = make_frames(n_frames=2)
    moving = (abs(frames[1] - frames[0]) > 25).mean()
    (row,) = rows("segment frames --length 9")
    assert (float(row["trivial_error_rate"]), row["trivial_f1"]) == (pytest.approx(moving), "0")
    assert f"(empty masks: 0.000 and {moving:.4g})" in run("segment frames --length 9").stdout
    assert f"{moving:.4g}" in run("sweep segment frames --length 9").stdout
    (row,) = rows("filter gamma frames/f0.png --set exponent=1 --length 9 --truth frames/f1.png")
    assert float(row["trivial_mae"]) == pytest.approx(frames[0].mean() / 255)
    assert float(row["trivial_truth_rmse"]) == pytest.approx(np.sqrt((frames[1] ** 2).mean()) / 255)


def test_a_perfect_score_on_empty_masks_says_so():
    make_frames()
    assert "every mask is empty" in run("segment frames --circuit binary --threshold 200").stderr
    assert "every mask is empty" in run("sweep segment frames --circuit binary --threshold 25,200").stderr
    assert run("segment frames --circuit binary").stderr == ""
