"""Half-finished sweeps of earlier releases resume: every stored cell stays, and the rows that count are today's."""

import re
import shutil
from pathlib import Path

import pytest
from builds import NOT_RESULTS, Builds, needs_release, python
from changed import assert_listed
from conftest import read_rows
from sweeps import OF_BOTH_RELEASES, OF_THE_LAST_RELEASE

pytestmark = needs_release
PYTHON_SWEEPS = {
    "circuit": """
@sc.circuit
def half(bits=8):
    sc.output("y", sc.sng(sc.input("a", bits=bits)) & sc.sng(0.5))
    sc.exact(lambda a: a / 2)
function = lambda circuit, **s: circuit.run({"a": np.linspace(0, 1, 9)}, **s)
grid = {"circuit": half, "length": [16, 64], "params": [{"bits": 2}, {"bits": 8}], "fault_rate": [0, 0.01]}""",
    "frames": """
function = lambda **s: sc.segment("images/demo/frames", **s)
grid = {"circuit": ["fsm", "binary"], "length": [8, 16], "trials": 2}""",
    "network": """
function = lambda net, **s: net.run([[0.5, 0.25], [-1, 1]], **s)
designs = sc.nn.Hybrid(), sc.nn.UGemm()
grid = {"net": [sc.nn.Network([sc.nn.Dense([[0.5, -0.3]])], d) for d in designs], "trials": 3}""",
    "cost": """
function = lambda circuit, trial: sc.load(circuit).cost(source="sobol")
grid = {"circuit": ["xor", "mul", "fsm", "binary"]}""",
}


def cut_short(whole, half):
    data = whole.read_bytes()
    half.write_bytes(data[: len(data) * 7 // 10])


def cells_of(rows, names):
    """In any order of the rows, and without the digest that Python now writes after a circuit's or network's name."""
    return sorted([re.sub(r" [0-9a-f]{12}$", "", row[name]) for name in names] for row in rows)


def assert_resumes(build, script):
    """The script writes or resumes the file $CSV. The build's folder has half.csv, whose last row may be cut.

    The result is {"superseded"} if any row was.
    """
    stored = read_rows(build.folder / "half.csv")[:-1]
    build.run(f"export CSV=fresh.csv\n{script}export CSV=half.csv\n{script}")
    fresh, resumed = (read_rows(build.folder / name) for name in ("fresh.csv", "half.csv"))
    assert 0 < len(stored) < len(fresh)
    # Python's key may now hold another digest of the same circuit, and a row may gain a warning.
    kept = [name for name in stored[0] if name not in ("sweep_key", "warning")]
    assert [[row[name] for name in kept] for row in resumed[: len(stored)]] == [[r[n] for n in kept] for r in stored]
    compared = [name for name in kept if name in fresh[0] and name not in NOT_RESULTS]
    counted = [row for row in resumed if not row.get("superseded")]
    assert cells_of(counted, compared) == cells_of(fresh, compared)
    finished = (build.folder / "half.csv").read_bytes()
    build.run(f"export CSV=half.csv\n{script}")
    assert (build.folder / "half.csv").read_bytes() == finished
    return {"superseded"} if len(counted) < len(resumed) else set()


def sweep_script(job):
    return f"stochsim sweep {job} --csv $CSV --resume\n"


@pytest.mark.parametrize("name", OF_BOTH_RELEASES)
def test_a_sweep_of_the_first_release(name):
    build, script = Builds().new, sweep_script(OF_BOTH_RELEASES[name])
    shutil.copy(Path(__file__).parent / f"release-1.0.0/{name}.csv", build.folder / "half.csv")
    # Release 1.1.0 corrected LFSRs' start states and wide adders.
    corrected = {"superseded"} if name in ("registers", "adders") else set()
    superseded = assert_resumes(build, script)
    assert corrected <= superseded
    assert_listed(script, superseded - corrected)


SCRIPTS = {name: sweep_script(job) for name, job in OF_THE_LAST_RELEASE.items()}
SCRIPTS["segment"] = "stochsim segment images/demo/frames --length 32 --fault-rate 0.01 --csv $CSV --resume\n"
SCRIPTS |= {
    f"python {name}": python(f"import os{code}\nsc.sweep(function, **grid, resume=os.environ['CSV'])")
    for name, code in PYTHON_SWEEPS.items()
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_sweep_of_the_last_release(name):
    builds = Builds()
    builds.old.run(f"export CSV=whole.csv\n{SCRIPTS[name]}")
    cut_short(builds.old.folder / "whole.csv", builds.new.folder / "half.csv")
    assert_listed(SCRIPTS[name], assert_resumes(builds.new, SCRIPTS[name]))
