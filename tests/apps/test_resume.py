"""A sweep's file that another program has saved again resumes to the same rows, or is refused."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from conftest import read_rows, refusal, rows, run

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


SAVERS = {
    "pandas": by_pandas,
    "excel": lambda: rewrite(as_excel, encoding="utf-8-sig"),
    "r": lambda: rewrite(lambda name, cell: as_excel(name, cell) or "NA", quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "sorted": lambda: by_pandas(lambda table: table[sorted(table.columns)][::-1]),
    "fewer columns": lambda: by_pandas(lambda table: table.drop(columns=["sites", "warning", "burst_length"])),
    "no last line end": lambda: (by_pandas(), Path("out.csv").write_text(Path("out.csv").read_text().rstrip())),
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
        ("", lambda: by_pandas(sep=";"), "commas"),
        ("", lambda: by_pandas(lambda table: table.assign(mine=1)), "no column 'mine'"),
        ("", lambda: by_pandas(lambda table: table.drop(columns="seed")), "no column 'seed'"),
        ("", lambda: by_pandas(encoding="utf-16"), "cannot resume"),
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
