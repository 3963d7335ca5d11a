import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    DEMO,
    ROOT,
    command,
    grey,
    heed_ctrl_c,
    limited,
    make_frames,
    read_rows,
    refusal,
    rows,
    run,
    save,
    without_timing,
)

SWEEP = "sweep segment frames --circuit fsm,xor,binary --length 16..64 --fault-rate 0,0.05 --trials 3"


def test_rows_equal_single_runs():
    make_frames()
    table = rows(SWEEP, "--states 8,16")
    assert len(table) == (2 + 1) * 3 * 2 * 3 + 2 * 3
    assert {
        (row["length"], row["source"], row["param_states"], row["sites"]) for row in table if row["circuit"] == "binary"
    } == {("1", "", "", "42")}
    for row in table[::5]:
        flags = "--circuit {circuit} --length {length} --fault-rate {fault_rate} --trial {trial}".format(**row)
        flags += f" --states {row['param_states']}" if row["param_states"] else ""
        frames = rows("segment frames", flags)
        for name in ("pixels", "ones", "tp", "fp", "fn", "tn"):
            assert int(row[name]) == sum(int(frame[name]) for frame in frames)
    assert without_timing(rows(SWEEP, "--states 8,16 --memory 0 --engine reference")) == without_timing(table)


def test_eval_rows_equal_single_runs():
    table = rows("sweep eval mul,add --grid 7 --source random,lfsr,ramp --length 10,50 --trials 2")
    assert len(table) == 24
    for row in table:
        (alone,) = rows(
            "eval {circuit} --grid 7 --source {source} --length {length} --trial {trial} --rows summary".format(**row)
        )
        assert (alone["mae"], alone["rmse"], alone["bias"]) == (row["mae"], row["rmse"], row["bias"])


def test_filters_sweep_with_their_conventional_forms_and_costs():
    make_frames()
    table = rows("sweep filter edges,gamma frames --circuit stochastic,binary --length 8,16 --cost")
    assert [(row["filter"], row["circuit"], row["cycles"]) for row in table] == [
        ("edges", "fsm", "8"),
        ("edges", "fsm", "16"),
        ("edges", "binary", "1"),
        ("gamma", "resc", "8"),
        ("gamma", "resc", "16"),
        ("gamma", "binary", "1"),
    ]
    assert table[1]["gates"] == rows("cost edges --length 16")[0]["gates"]


@pytest.mark.parametrize(
    ("flags", "column", "values"),
    [
        ("--length 3..20,100", "length", "3 6 12 100"),
        ("--length 10..30:10", "length", "10 20 30"),
        ("--seed 8..10,9", "seed", "8 9 10"),
        ("--fault-rate 0..0.3:0.1", "fault_rate", "0 0.1 0.2 0.3"),
        ("--fault-rate 1e-9..1e-7:x10", "fault_rate", "1e-09 1e-08 1e-07"),
        ("--fault-rate 0.001..0.01:log3", "fault_rate", "0.001 0.00316228 0.01"),
        ("--set bits=2..3", "param_bits", "2 3"),
        ("--source lfsr:seed=1..2:width=8", "source", "lfsr:seed=1:width=8 lfsr:seed=2:width=8"),
        ("--trial 5,2", "trial", "5 2"),
    ],
)
def test_lists_and_ranges(flags, column, values):
    assert [row[column] for row in rows("sweep eval mul --grid 2 --length 4", flags)] == values.split()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--length 64..16", "backwards"),
        ("--fault-rate 0..0.1", "needs a step"),
        ("--seed 1,,2", "empty item"),
        ("--fault-rate 0..1:x10", "above 0"),
        ("--fault-rate 0,2", "--fault-rate"),
        ("--set bit=1,2", "did you mean 'bits'"),
        ("--seed 1..1000000000000 --trials 3", "3000000000000 rows"),
        ("--grid 2048 --rows trial --trials 3", "12582912 rows"),
    ],
)
def test_mistakes_are_found_before_any_file_is_made(flags, phrase):
    assert phrase in refusal("sweep eval mul --csv out.csv", flags)
    assert not Path("out.csv").exists()


def test_points_file_gives_explicit_combinations():
    make_frames()
    Path("points.csv").write_text("Study 1\ncircuit;Length;fault_rate;threshold\nfsm;16;0,05;10\nxor;32;;20\n")
    table = rows("sweep segment frames --points points.csv --seed 1,2")
    assert [
        (row["circuit"], row["length"], row["fault_rate"], row["param_threshold"], row["seed"]) for row in table
    ] == [
        ("fsm", "16", "0.05", "10", "1"),
        ("fsm", "16", "0.05", "10", "2"),
        ("xor", "32", "0", "20", "1"),
        ("xor", "32", "0", "20", "2"),
    ]
    assert "twice" in refusal("sweep segment frames --points points.csv --length 8")


def test_the_terminal_shows_students_interval():
    result = run("sweep eval mul --grid 8 --length 16 --trials 6 --csv out.csv")
    errors = np.array([float(row["mae"]) for row in read_rows("out.csv")])
    assert f"{errors.mean():.4g} +- {2.5706 * errors.std(ddof=1) / np.sqrt(6):.2g}" in result.stdout


@pytest.mark.parametrize(
    "job",
    [
        SWEEP,
        "sweep eval synchronizer --grid 2 --length 8,16 --trials 2 --rows trial",
        "sweep eval mul --grid 3 --seed 1,2 --trials 2 --rows point",
    ],
)
def test_resume_from_any_cut(job):
    make_frames()
    run(job, "--csv whole.csv")
    whole = Path("whole.csv").read_bytes()
    assert whole.count(b"\r\n") == whole.count(b"\n")
    for size in [0, 5, whole.index(b"\n"), len(whole) - 1, len(whole), *range(400, len(whole), len(whole) // 7)]:
        Path("cut.csv").write_bytes(whole[:size])
        run(job, "--csv cut.csv --resume")
        assert without_timing(read_rows("cut.csv")) == without_timing(read_rows("whole.csv"))
        assert Path("cut.csv").read_bytes().startswith(whole[: whole.rfind(b"\n", 0, size) + 1])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_resume_after_a_signal(ending):
    job, path = "sweep eval mul --grid 64 --length 4096 --seed 1..150 --engine single", Path("cut.csv")
    with subprocess.Popen(
        command(job, "--csv cut.csv"),
        stderr=subprocess.PIPE,
        preexec_fn=heed_ctrl_c,
    ) as process:
        while process.poll() is None and (not path.exists() or path.stat().st_size < 1000):
            time.sleep(0.001)
        process.send_signal(ending)
        assert process.wait() == -ending and (ending == signal.SIGKILL or b"interrupted" in process.stderr.read())
    assert 0 < len(read_rows(path)) < 150
    run(job, "--csv cut.csv --resume")
    assert without_timing(read_rows(path)) == without_timing(rows(job))


def test_a_full_disk_keeps_whole_rows():
    make_frames()
    assert "--resume" in refusal(SWEEP, "--csv out.csv", preexec_fn=limited(resource.RLIMIT_FSIZE, 5000))
    assert Path("out.csv").read_bytes().endswith(b"\r\n") and len(read_rows("out.csv")) > 5


def test_other_files_are_left_alone():
    make_frames()
    Path("mine.lua").write_text(run("show fsm").stdout)
    job = "sweep segment frames --circuit mine.lua --length 8 --csv out.csv"
    run(job)
    before = Path("out.csv").read_bytes()
    assert "--resume" in refusal(job)
    assert "cannot resume" in refusal(job, "--resume --circuit fsm")
    assert "cannot resume" in refusal(job, "--resume --first-frame 3")
    assert "cannot resume" in refusal("sweep eval mul --csv out.csv --resume")
    Path("mine.txt").write_text("notes")
    assert "cannot resume" in refusal(job, "--resume --csv mine.txt")
    save("frames/f2.png", np.zeros((13, 21)))
    assert "other inputs" in refusal(job, "--resume")
    make_frames()
    Path("mine.lua").write_text(run("show fsm").stdout.replace("sub(current, previous", "sub(previous, current"))
    assert "another circuit" in refusal(job, "--resume")
    assert Path("out.csv").read_bytes() == before and Path("mine.txt").read_text() == "notes"
    run(job, "--overwrite --length 9")
    assert [row["length"] for row in read_rows("out.csv")] == ["9"]


@pytest.mark.parametrize(
    "job",
    [
        ("segment", DEMO / "frames", "--circuit fsm,binary --length 16,32 --fault-rate 0,0.01"),
        ("filter", "edges", DEMO / "photo.png", "--circuit fsm,xor,binary --length 16 --fault-rate 0,0.01"),
        ("eval", "mul --in a=0.3 --grid 4 --source random,lfsr,sobol --length 16,32"),
    ],
    ids=lambda job: job[0],
)
def test_a_file_of_format_1_resumes_and_its_rows_are_reproduced(job):
    shutil.copy(ROOT / f"tests/apps/format-1/{job[0]}.csv", "old.csv")
    job = ("sweep", *job)
    stored = without_timing(read_rows("old.csv"))
    n_done = sum(row["source"] != "lfsr" for row in stored)
    assert f"{n_done} were there already" in run(*job, "--trials 2 --csv old.csv --resume").stdout
    assert stored == [{key: row[key] for key in stored[0]} for row in read_rows("old.csv")[:6]]
    stored = [{**row, "version": ""} for row in stored]
    assert stored == [{key: row[key] for key in stored[0]} | {"version": ""} for row in rows(*job)]


def test_pictures_and_the_sheet_show_what_the_rows_count():
    make_frames()
    run("sweep segment frames --length 16,32 --fault-rate 0,0.1 -o out --sheet sheet.png --sheet-frame 2")
    run("segment frames --length 32 --fault-rate 0.1 -o alone")
    (folder,) = Path("out").glob("*length=32,*fault_rate=0.1,*")
    mask, sheet = grey("alone/f2.png"), grey("sheet.png")
    assert len(list(Path("out").iterdir())) == 4 and (grey(folder / "f2.png") == mask).all()
    assert (np.lib.stride_tricks.sliding_window_view(sheet, mask.shape) == mask).all((2, 3)).sum() == 1


def test_sensitivity_ranks_sites_as_theory_does():
    """With a = 1 and b = 0, a flip on b or on y makes a wrong 1, and a flip on a changes nothing."""
    table = rows("sensitivity eval mul --in a=1,b=0 --fault-rate 0.1 --trials 50")
    assert [row["site"] for row in table][2] == "a"
    assert [float(row["increase"]) for row in table] == pytest.approx([0.1, 0.1, 0], abs=0.003)
    make_frames()
    ranked = rows("sensitivity segment frames --circuit binary --fault-rate 0.3 --fault-sites current_* --trials 20")
    assert ranked[0]["site"] in ("current_7", "current_6") and ranked[-1]["site"] == "current_0"


@pytest.mark.parametrize("kind", ["summary", "point", "trial"])
def test_resume_restores_rows_that_were_deleted(kind):
    Path("in.csv").write_bytes(b'a,b,note\n0.5,0.25,"one\r\ntwo\r\nthree"\n0.5,0.75,x\n1,0.5,y\n')
    job = f"sweep eval synchronizer --inputs in.csv --length 8,16 --trials 2 --rows {kind} --csv out.csv"
    run(job)
    whole, wanted = Path("out.csv").read_bytes(), without_timing(read_rows("out.csv"))
    header, *records = whole.split(b"\neval,")
    Path("out.csv").write_bytes(b"\neval,".join([header, *records[1:4], *records[5:]]))
    run(job, "--resume")
    assert sorted(without_timing(read_rows("out.csv")), key=str) == sorted(wanted, key=str)
    Path("out.csv").write_bytes(whole.partition(b"three")[0])
    run(job, "--resume")
    assert without_timing(read_rows("out.csv")) == wanted


def test_points_files_of_other_shapes():
    Path("p.csv").write_text("circuit,Length\nmul,8\nadd,16\n")
    assert [(row["circuit"], row["length"]) for row in rows("sweep eval --points p.csv")] == [
        ("mul", "8"),
        ("add", "16"),
    ]
    Path("p.csv").write_text("States\n8\n")
    assert rows("sweep eval stanh --points p.csv")[0]["param_states"] == "8"
    for text, phrase in [
        ("length\n1.000\n", "no separator"),
        ("trial\n0\n1\n", "--trials"),
        ("param_K\n1\n", "parameter 'K'"),
    ]:
        Path("p.csv").write_text(text)
        assert phrase in refusal("sweep eval mul --points p.csv --trials 2")


def test_the_terminal_shows_the_score_against_a_truth():
    job = f"sweep segment {DEMO}/frames --circuit binary --truth {DEMO}/truth"
    header, line = run(job).stdout.splitlines()[:2]
    assert header.split()[-2:] == ["truth_f1", "trivial_error_rate"]
    assert float(line.split()[-2]) == pytest.approx(float(rows(job)[0]["truth_f1"]), abs=1e-4)


def test_other_commands_leave_a_sweeps_file_alone():
    run("sweep eval mul --in a=0.25 --in b=0.5 --length 4 --csv out.csv")
    assert "holds a sweep's results" in refusal("eval mul --csv out.csv")
    assert read_rows("out.csv")[0]["fixed_inputs"] == "a=0.25,b=0.5"


def test_slips_are_caught_before_the_work():
    make_frames()
    assert "cannot write" in refusal("sweep segment frames --sheet nowhere/x.png --csv out.csv")
    assert not Path("out.csv").exists()
    assert "only the last --length" in run("sweep eval mul --length 4 --length 8").stderr
    assert rows("sweep eval mul --length 1 --seed 1..1000000:log7")[-1]["seed"] == "1000000"


def test_a_row_records_its_own_warning():
    result = run("sweep eval mul --grid 2 --source clockdiv,sobol --length 4096,65536 --seed 1,2 --csv out.csv")
    warned = [(row["source"], row["length"]) for row in read_rows("out.csv") if "far from uniform" in row["warning"]]
    assert warned == [("clockdiv", "4096")] * 2 and result.stderr.count("warning:") == 1
    assert not run("sweep eval mul --grid 2 --source clockdiv --length 65536").stderr


def test_csv_files_are_utf8_whatever_bytes_a_name_has():
    make_frames()
    Path(os.fsdecode(b"frames/f1.png")).rename(os.fsdecode(b"frames/f1\xe9.png"))
    circuit = Path(os.fsdecode(b"caf\xe9\xf4\x90\x80\x80.lua"))
    circuit.write_text("param('p\\xff', 'v\\xfe') output('y\\xc3', sng(pixel()))")
    run("segment frames --length 4 --csv frames.csv")
    assert "f1\\xe9.png" in [row["frame"] for row in read_rows("frames.csv")]
    for flags in ("", "--trials 2 --resume"):
        run("sweep eval", circuit, "--length 4 --csv out.csv", flags, errors="replace")
    assert [(row["circuit"], row["param_p\\xff"], row["output"]) for row in read_rows("out.csv")] == [
        ("caf\\xe9\\xf4\\x90\\x80\\x80.lua", "v\\xfe", "y\\xc3")
    ] * 2


def test_a_class_that_one_circuit_lacks_is_empty_there():
    make_frames()
    job = "sweep segment frames --length 8 --fault-rate 0.1 --fault-sites default+state,state,current --circuit"
    assert [int(row["sites"]) for row in rows(job, "binary,fsm")] == [42, 0, 8, 19, 10, 1]
    assert "'state' matches nothing" in refusal(job, "binary,xor")
    assert len(rows("trace binary --wires magnitude")[0]) == 1 + 2 * 8


@pytest.mark.parametrize(
    ("job", "flags"),
    [("eval abs --grid 3", "--sample 500"), ("segment frames", "--stuck-at"), ("filter edges frames", "--sample 99")],
)
def test_a_row_of_upsets_has_the_totals_of_that_study(job, flags):
    make_frames(shape=(3, 4))
    table = rows("sweep", job, flags, "--upsets --length 4,9 --protect none,tmr --fault-sites all --trials 2 --cost")
    assert len(table) == 8 and all(row["gates"] for row in table)
    for row in table[::3]:
        own = f"--length {row['length']} --protect {row['protect']} --trial {row['trial']} --fault-sites all"
        sites = rows("upsets", job, flags, own)
        assert int(row["sites"]) == len({site["site"] for site in sites})
        assert (row["coverage"], row["sample"]) == (sites[0]["coverage"], sites[0]["sample"])
        for name in ("upsets", "masked"):
            assert int(row[name]) == sum(int(site[name]) for site in sites)
        total = sum(float(site["mean_error"] or 0) * int(site["upsets"]) for site in sites)
        assert float(row["mean_error"]) == pytest.approx(total / int(row["upsets"]))


def test_a_file_has_costs_for_one_number_of_lanes():
    job = "sweep eval mul --source lfsr --cost --csv out.csv --resume"
    run(job, "--length 4")
    run(job, "--length 4,8 --lanes 16")
    assert "has the lanes '16'" in refusal(job, "--length 4,8,16 --lanes 64")
    run(job, "--length 4,8,16 --lanes 16")
    assert [row["lanes"] for row in read_rows("out.csv")] == ["", "16", "16"]


def test_a_sweep_of_upsets_resumes():
    job = "sweep eval mul,abs --grid 2 --upsets --fault-sites default,state"
    run(job, "--length 8 --csv out.csv")
    run(job, "--length 4,8 --trials 2 --csv out.csv --resume")
    whole = without_timing(rows(job, "--length 4,8 --trials 2"))
    assert sorted(map(str, without_timing(read_rows("out.csv")))) == sorted(map(str, whole))
    assert {(row["circuit"], row["fault_sites"]) for row in whole if row["upsets"] == "0"} == {("mul", "state")}
    for flags in ("--sample 5", "--stuck-at", "--stuck-at"):
        run(job, "--length 8 --csv out.csv --resume", flags)
    assert len(read_rows("out.csv")) == len(whole) + 4 + 4
    assert "cannot resume" in refusal(job.replace("--upsets", "--csv out.csv --resume"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--upsets --fault-rate 0,0.1", "no fault-rate"),
        ("--upsets --fault-model flip,burst", "no bursts"),
        ("--upsets --rows trial", "totals"),
        ("--sample 5", "need --upsets"),
    ],
)
def test_a_sweep_of_upsets_is_checked_before_any_work(flags, cause):
    assert cause in refusal("sweep eval mul --length 8 --csv out.csv", flags)
    assert not Path("out.csv").exists()
