"""Row files of earlier releases keep every row and cell, and rows that a correction changes are computed again.

Release 1.1.0 wrote the CSV files in stored-by-1.1, and 1.0.0 those in format-1."""

import csv
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, read_rows, refusal, rows, run

PNG, JPEG = "f0.png f1.png f2.png f3.png", "f0.jpg f1.jpg f2.jpg f3.jpg"
# Each stored file has its job, and a word of the reason for each of its rows.
STORED = {
    "starts": ("sweep eval add --grid 2 --length 64 --source lfsr,sobol", ["LFSR", "", ""]),
    "depths": ("sweep eval nonscaled_add --set inputs=4,40,coding=bipolar --grid 1 --length 64", ["", "nonscaled"]),
    "costs": (f"sweep segment {PNG} --circuit binary,xor --source lfsr --length 16 --cost", ["", "costs"]),
    "stuck": ("sweep eval mul --grid 2 --length 4 --upsets --fault-model flip,stuck0", ["", "stuck-at"]),
    "jpeg": (f"sweep segment {JPEG} --length 16 --seed 1,2", ["JPEG"] * 2),
    "video": ("sweep segment clip.mkv --length 16 --seed 1,2", ["video"] * 2),
    "segment-png": (f"segment {PNG} --length 16 --source lfsr", [""] * 3),
    "segment-legacy": (f"segment {PNG} --length 16 --source lfsr", ["LFSR"] * 3),
    # The first two JPEG files decode to the same grey levels as before, which the first row's digest shows.
    "segment-jpeg": (f"segment {JPEG} --length 16", ["", "JPEG", "JPEG"]),
    "segment-video": ("segment clip.mkv --length 16", ["video"] * 3),
}
OF_THE_RUN = {"version", "engine", "seconds", "warning", "origin_digest", "superseded", "cancelled", "vectors"}
NEW_SCORES = {"best_f1", "best_threshold"}  # Rows that stand have none.


@pytest.fixture(autouse=True)
def stored_files(empty_folder):
    shutil.copytree(ROOT / "tests/apps/stored-by-1.1", ".", dirs_exist_ok=True)


def write_rows(path, table, spell=str, **options):
    with open(path, "w", newline="") as file:
        csv.writer(file, **options).writerows([map(spell, table[0]), *(row.values() for row in table)])


def assert_resumes(job, path, stored, reasons):
    """The stored rows are all there, and those that count are a fresh run's."""
    result = run(job, "--resume --csv", path)
    table, fresh = read_rows(path), rows(job)
    for old, new, reason in zip(stored, table[: len(stored)], reasons, strict=True):
        assert old.items() <= new.items()
        assert reason in new["superseded"] if reason else not new.get("superseded")
    assert ("superseded" in result.stderr) == any(reasons)
    names = [name for name in fresh[0] if name not in OF_THE_RUN | NEW_SCORES]
    counted = [[row[name] for name in names] for row in table if not row.get("superseded")]
    assert sorted(counted) == sorted([row[name] for name in names] for row in fresh)
    finished = Path(path).read_bytes()
    again = run(job, "--resume --csv", path)
    assert Path(path).read_bytes() == finished
    assert f"of which {len(fresh)} " in again.stdout


@pytest.mark.parametrize("name", STORED)
def test_only_the_rows_that_a_correction_changes_are_computed_again(name):
    job, reasons = STORED[name]
    assert_resumes(job, f"{name}.csv", read_rows(f"{name}.csv"), reasons)


@pytest.mark.parametrize("name", ["starts", "segment-png", "segment-jpeg"])
def test_a_half_finished_file_that_was_saved_again_resumes(name):
    job, reasons = STORED[name]
    stored = read_rows(f"{name}.csv")[:2]
    write_rows("half.csv", stored, str.upper, delimiter=";")
    assert_resumes(job, "half.csv", stored, reasons[:2])


def test_the_summary_counts_no_superseded_row():
    job = STORED["starts"][0]
    write_rows("wrong.csv", [read_rows("starts.csv")[0] | {"mae": "0.9"}])
    assert run(job, "--csv wrong.csv --resume").stdout.splitlines()[:3] == run(job).stdout.splitlines()[:3]


def test_a_row_of_1_0_is_judged_by_its_own_circuit_whatever_the_command_asks_for():
    shutil.copy(ROOT / "tests/apps/format-1/eval.csv", "old.csv")
    run("sweep eval mul --in a=0.3 --grid 4 --length 16 --csv old.csv --resume")
    table = read_rows("old.csv")
    assert len(table) == 6 and all(bool(row["superseded"]) == (row["source"] == "lfsr") for row in table)
    assert {(row["protect"], row["fault_scope"]) for row in table} == {("none", "lane")}


def test_a_row_of_1_0_with_a_narrow_adder_counts_only_if_that_depth_is_asked_for():
    later = ("lfsr_starts", "adder_depths", "protect", "fault_scope", "warning")
    stored = [
        {name: cell for name, cell in row.items() if name not in later} | {"version": "1.0.0"}
        for row in read_rows("depths.csv")
    ]
    for flags, reason in [("", "nonscaled"), ("--set depth=8", "")]:
        write_rows("old.csv", stored)
        assert_resumes(f"{STORED['depths'][0]} {flags}", "old.csv", stored, ["", reason])


def test_rows_of_frames_from_1_0_are_kept_but_have_no_digest_to_vouch_for_them():
    later = ("lfsr_starts", "protect", "fault_scope", "origin_digest", "picture_digest", "trivial_f1")
    stored = [
        {name: cell for name, cell in row.items() if name not in later} | {"version": "1.0.0", "source": "random"}
        for row in read_rows("segment-png.csv")
    ]
    write_rows("old.csv", stored)
    assert "other frames, settings" in refusal(f"segment {PNG} --length 17 --csv old.csv --resume")
    assert_resumes(f"segment {PNG} --length 16", "old.csv", stored, ["no digest"] * 3)


def test_a_hidden_row_file_of_1_1_is_found():
    Path("out").mkdir()
    shutil.copy("segment-jpeg.csv", "out/.stochsim-x16999158f1c2d780.csv")
    assert "rows are superseded" in run(f"segment {JPEG} --length 16 -o out --resume").stderr
    assert sorted(path.name for path in Path("out").iterdir()) == ["f1.png", "f2.png", "f3.png"]


@pytest.mark.parametrize(
    ("name", "job"),
    [
        ("jpeg", "sweep segment f0.jpg f1.jpg f2.jpg --length 16"),
        ("segment-jpeg", f"segment {JPEG} --length 16 --seed 2"),
        ("segment-jpeg", "segment f0.jpg f2.jpg f3.jpg --length 16"),
        ("segment-legacy", f"segment {PNG} --length 17 --source lfsr"),
    ],
)
def test_a_correction_does_not_make_another_runs_file_acceptable(name, job):
    before = Path(f"{name}.csv").read_bytes()
    assert "cannot resume" in refusal(job, f"--csv {name}.csv --resume")
    assert Path(f"{name}.csv").read_bytes() == before


def test_columns_that_were_left_to_the_user_get_todays_names():
    job = "sweep eval sng --inputs labels.csv --length 16 --rows point --csv names.csv --resume"
    for _ in range(2):
        assert "of which 2 were there" in run(job).stdout
    run(job, "--seed 1,2")
    names = ["in_warning", "in_protect", "in_superseded", "lfsr_starts", "warning", "protect", "superseded"]
    assert [[row[name] for name in names] for row in read_rows("names.csv")] == [
        ["w1", "p1", "s1", "l1", "", "none", ""],
        ["w2", "p2", "s2", "l2", "", "none", ""],
    ] * 2
