"""A sweep's file that another program has saved again resumes to the same rows, or is refused."""

import csv
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
from conftest import command, heed_ctrl_c, make_frames, read_rows, refusal, rows, run, without_timing

CIRCUIT = """
param("flag", false) param("label", "x") param("gain", 0.1)
output("007", sng(input("x"))) output("NA", sng(0.5))
"""


@pytest.fixture(autouse=True)
def circuit(empty_folder):
    Path("c.lua").write_text(CIRCUIT)


def rewrite(change=lambda name, cell: cell, **options):
    table = read_rows("out.csv")
    with open("out.csv", "w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        writer = csv.writer(file, **options)
        writer.writerow(table[0])
        writer.writerows([change(name, cell) for name, cell in row.items()] for row in table)


def as_excel(name, cell):
    try:
        return f"{float(cell):.15G}"
    except ValueError:
        return {"false": "FALSE", "true": "TRUE"}.get(cell, cell)


def by_pandas(change=lambda table: table, **options):
    change(pd.read_csv("out.csv")).to_csv("out.csv", **{"index": False} | options)


def edit_lines(change):
    Path("out.csv").write_text("\n".join([*change(Path("out.csv").read_text().splitlines()), ""]))


SAVERS = {
    "pandas": by_pandas,
    "excel": lambda: rewrite(as_excel, encoding="utf-8-sig"),
    "r": lambda: rewrite(lambda name, cell: as_excel(name, cell) or "NA", quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "sorted": lambda: by_pandas(lambda table: table[sorted(table.columns)][::-1]),
    "fewer columns": lambda: by_pandas(lambda table: table.drop(columns=["sites", "warning", "burst_length"])),
    "no last line end": lambda: (by_pandas(), Path("out.csv").write_text(Path("out.csv").read_text().rstrip())),
    "semicolons": lambda: by_pandas(sep=";", decimal=","),
    "quoted decimal commas": lambda: by_pandas(decimal=","),
    "tabs": lambda: rewrite(delimiter="\t"),
    "carriage returns": lambda: rewrite(lineterminator="\r"),
    "empty rows": lambda: edit_lines(lambda lines: ["", lines[0], "," * lines[0].count(","), "", *lines[1:], ",,"]),
    "empty columns": lambda: edit_lines(lambda lines: [f",{line},," for line in lines]),
    "capitals": lambda: edit_lines(lambda lines: [lines[0].upper(), *lines[1:]]),
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("flags", ["--set flag=false,true,label=007", "--set label=NA --rows trial --grid 3"])
def test_a_resaved_file_gains_only_the_missing_rows(saver, flags):
    job = f"sweep eval c.lua --length 8,16 --fault-rate 0,0.001..0.01:log3 --trials 2 {flags}"
    whole = rows(job)
    run(job, "--csv out.csv")
    lines = Path("out.csv").read_bytes().splitlines(keepends=True)
    Path("out.csv").write_bytes(b"".join(lines[: len(lines) // 2 | 1][:-1]))
    n_stored = len(read_rows("out.csv"))
    SAVERS[saver]()
    for _ in range(2):
        run(job, "--csv out.csv --resume")
        added = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))[n_stored:]
        assert [{**row, "seconds": 0} for row in added] == [{**row, "seconds": 0} for row in whole[n_stored:]]


@pytest.mark.parametrize(
    ("flags", "saver", "phrase"),
    [
        ("--fault-rate 0.00316228", lambda: by_pandas(float_format="%.4f"), "may be '0.00316228'"),
        ("--fault-rate 0.00316228", lambda: rewrite(lambda n, c: "0.00316" if n == "fault_rate" else c), "may be"),
        ("--fault-rate 0,0.0001", lambda: by_pandas(float_format="%.3f"), "rounded"),
        ("--seed 18446744073709551615", lambda: rewrite(as_excel), "the seed '1.84467440737096E+19'"),
        ("--set label=007,7", by_pandas, "may be '007'"),
        ("", lambda: by_pandas(index=True), "index=False"),
        ("", lambda: edit_lines(lambda lines: ["My study", *lines]), "remove the title"),
        ("--length 1024", lambda: rewrite(lambda n, c: "1,024" if n == "length" else c), "thousands"),
        ("--seed 1..3", lambda: edit_lines(lambda lines: [lines[0], '"' + lines[1], *lines[2:]]), "line 2"),
        ("", lambda: by_pandas(lambda table: table.assign(mine=1)), "no column 'mine'"),
        ("", lambda: by_pandas(lambda table: table.drop(columns="seed")), "no column 'seed'"),
        ("", lambda: by_pandas(encoding="utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_has_lost_information_is_refused_and_left_alone(flags, saver, phrase):
    job = f"sweep eval c.lua --length 8 --csv out.csv {flags}"
    run(job)
    saver()
    before = Path("out.csv").read_bytes()
    assert phrase in refusal(job, "--resume --trials 2")
    assert Path("out.csv").read_bytes() == before


def test_near_values_of_a_pristine_file_are_values_of_their_own():
    for rate in ("0", "0.01", "0.012", "0.00316228"):
        run("sweep eval mul --length 8 --csv out.csv --resume --fault-rate", rate)
    assert len(read_rows("out.csv")) == 4


def test_a_pristine_file_resumes_whatever_its_parameters_look_like():
    for flags in ("label=007,7,NA,None", "label=007,7,NA,None", "label=007,gain=0.12"):
        run("sweep eval c.lua --length 8 --csv out.csv --resume --set", flags)
    assert len(read_rows("out.csv")) == 2 * 5


def test_two_spellings_are_one_setting():
    job = "sweep eval mul --length 8 --csv out.csv --resume --fault-rate 0.1"
    run(job, "--source lfsr,lfsr:width=16,lfsr:steps=1:taps=4+13+15+16,lfsr:zero:width=8 --fault-sites a+y,y+a")
    run(job, "--source lfsr:zero=false,lfsr:width=08:zero=1,vdc,vdc:base=2 --fault-sites y+a")
    assert [row["source"] for row in read_rows("out.csv")] == ["lfsr", "lfsr:zero:width=8", "vdc"]


@pytest.mark.parametrize("saver", ["excel", "semicolons", "carriage returns", "empty rows", "capitals"])
def test_a_resaved_file_of_frames_resumes(saver):
    make_frames(n_frames=5)
    job = "filter edges frames --length 8 --fault-rate 0.01 --csv out.csv"
    summary = run(job).stdout.splitlines()
    whole = without_timing(read_rows("out.csv"))
    edit_lines(lambda lines: lines[:3])
    SAVERS[saver]()
    resumed = run(job, "--resume").stdout.splitlines()
    assert "of which 2 had been done" in resumed[1] and resumed[2] == summary[2]
    assert without_timing(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))[2:] == whole[2:]


@pytest.mark.parametrize("has_partial", [False, True])
def test_a_job_that_is_stopped_before_its_first_row_starts_at_the_first_frame(has_partial):
    make_frames()
    run("segment frames --length 4 --csv out.csv")
    older, partial = Path("out.csv").read_bytes(), Path("out.csv.partial")
    if has_partial:
        partial.write_bytes(older)
    job = "segment - --length 8 --csv out.csv"
    with subprocess.Popen(command(job), stdin=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        deadline = time.monotonic() + 60
        while not partial.exists() or partial.stat().st_size:
            assert time.monotonic() < deadline
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        process.wait()
    assert Path("out.csv").read_bytes() == older
    run(job, "--resume", input="P2 1 1 9 0\n" * 3)
    assert [row["length"] for row in read_rows("out.csv")] == ["8", "8"] and not partial.exists()


@pytest.mark.parametrize("job", ["sweep segment frames", "segment frames"])
@pytest.mark.parametrize("flag", ["--resume", "--overwrite"])
def test_no_row_file_takes_the_place_of_a_sweep_of_pythons(job, flag):
    make_frames()
    Path("out.csv").write_text("job,seed,sweep_key,sweep_rows\nmine,1,k,1\n")
    refusal(job, flag, "--length 4 --csv out.csv")
    assert Path("out.csv").read_text() == "job,seed,sweep_key,sweep_rows\nmine,1,k,1\n"


def test_a_row_that_the_user_marks_is_computed_again():
    job = "sweep eval mul --length 8 --seed 1,2 --csv out.csv --resume"
    run(job)
    by_pandas(lambda table: table.assign(superseded=["a doubt", ""]))
    assert "1 row is superseded (a doubt)" in run(job).stderr
    assert [(row["seed"], row["superseded"]) for row in read_rows("out.csv")] == [
        ("1", "a doubt"),
        ("2", ""),
        ("1", ""),
    ]
