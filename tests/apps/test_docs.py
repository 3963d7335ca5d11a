"""The manual is true: its commands run, and what it shows is what they give. `make docs` sets REWRITE."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import DEMO, PROGRAM, ROOT, grey, listed, refusal, rows, run, shell

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
REWRITE = "STOCHSIM_REWRITE_DOCS" in os.environ
ON_PATH = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_run_and_give_what_the_page_shows(page):
    for name in ("images", "apps"):
        os.symlink(ROOT / name, name)
    printed = ""
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "lua":
            Path(re.match(r"-- (\w+\.lua)", block)[1]).write_text(block)
        elif language == "sh":
            printed = shell(block, env=ON_PATH)
        elif language == "text":
            assert block in printed
        elif language == "bash":
            for line in re.findall(r"\bstochsim ([^|>#\n]*)", block.replace("\\\n", "")):
                run(*map(Path, shlex.split(line)), "--help")
    for picture in Path().glob("*.png"):
        if REWRITE:
            shutil.copy(picture, DOCS / "figures")
        assert grey(picture).tolist() == grey(DOCS / "figures" / picture).tolist(), "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            assert f"# {anchor}\n".replace("-", " ") in target.read_text().lower().replace("-", " ").replace("`", "")
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_element_reference_is_current():
    introduction, mark, _ = (DOCS / "elements.md").read_text().partition("<!-- make docs writes the rest. -->\n")
    page = introduction + mark + "".join("\n" + run("show", name).stdout for name in listed("elements"))
    if REWRITE:
        (DOCS / "elements.md").write_text(page)
    assert (DOCS / "elements.md").read_text() == page, "run make docs"


@pytest.mark.parametrize("name", re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M))
def test_each_commands_example_runs(name):
    for index in range(2):
        Path("frames").mkdir(exist_ok=True)
        shutil.copy(DEMO / f"frames/frame{index}.png", "frames")
    shutil.copy(DEMO / "photo.png", ".")
    example = run(name, "--help").stdout.partition("Example:")[2].strip()
    assert example.startswith(f"stochsim {name}")
    shell(example, env=ON_PATH)


@pytest.mark.parametrize(
    "job",
    [
        f"segment {DEMO}/frames --truth {DEMO}/truth",
        f"filter edges {DEMO}/photo.png --truth {DEMO}/photo.png",
        f"sweep segment {DEMO}/frames --cost",
        "eval mul",
        "eval mul --rows trial",
        "sweep eval mul",
        "sensitivity eval mul",
        "upsets eval mul",
        "upsets eval mul --stuck-at",
        "cost mul --protect tmr",
        "search eval mul --candidates 3",
        "approximate x*x",
        f"eval fir --signal --rows summary --inputs {ROOT}/apps/circuits/examples/two-tones.csv",
        "bench --case mul --engine single --size 8x8",
    ],
    ids=lambda job: job.split(" /")[0],
)
def test_every_column_is_explained(job):
    explained = re.findall(r"`(\w+)`", (DOCS / "csv.md").read_text()) + ["a", "b", "param_NAME"]
    assert {re.sub("^param_.*", "param_NAME", name) for name in rows(job, "--length 4")[0]} <= set(explained)


def test_the_benchmark_gives_ratios_to_fair_baselines():
    found = rows("bench --case mul,fsm --engine reference,single --size 64x32 --length 64 --repeats 1")
    reference, single = found[2:]
    assert float(single["to_single"]) == float(reference["speed_up"]) == 1
    assert float(reference["to_single"]) == pytest.approx(1 / float(single["speed_up"]))
    assert [row["to_scalar_loop"] for row in found[:2]] == ["", ""]
    to_loop = float(single["to_scalar_loop"]) / float(reference["to_scalar_loop"])
    assert to_loop == pytest.approx(float(single["speed_up"]))


def test_the_benchmark_times_layers():
    found = rows("bench --layer apc,ugemm --engine single --frames 3 --repeats 1")
    assert [(row["case"], row["samples"]) for row in found] == [("apc", "3"), ("ugemm", "3")]
    assert set(found[0]) <= set(re.findall(r"`(\w+)`", (DOCS / "csv.md").read_text()))
    assert "did you mean 'ugemm'" in refusal("bench --layer ugem")


def test_every_setting_and_source_is_explained():
    table = (ROOT / "sim/settings/table.inc").read_text()
    columns = re.findall(r'(?:SWEPT\w*\(|COLUMN\(|column = )"(\w+)"', table)
    assert len(columns) > 12
    assert [name for name in columns if f"`{name}`" not in (DOCS / "csv.md").read_text()] == []
    swept = [name.replace("_", "-") for name in re.findall(r'SWEPT\w*\("(\w+)"', table)]
    assert [name for name in swept if f"`--{name}`" not in (DOCS / "sweeps.md").read_text()] == []
    assert [name for name in listed("sources") if f"`{name}`" not in (DOCS / "sources.md").read_text()] == []


def test_the_citation_and_the_changes_name_this_version():
    version = run("--version").stdout.split()[1]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"\n## {version}\n" in (ROOT / "docs/changes.md").read_text()
