"""What the host does to a result is hardware too, and the rows count it."""

from pathlib import Path

from conftest import ROOT, rows, run

FRAMES = ROOT / "images/demo/frames"


def test_a_mask_costs_the_same_whether_or_not_it_states_its_threshold():
    circuit = 'output("y", sng(input("current")) ~ sng(input("previous"))%s)'
    Path("stated.lua").write_text(circuit % ", { above = 1 / 2 }")
    Path("plain.lua").write_text(circuit % "")
    table = rows(f"sweep segment {FRAMES} --circuit stated.lua,plain.lua --length 16 --cost")
    stated, plain = (rows(f"cost {name}.lua --length 16")[0]["gates"] for name in ("stated", "plain"))
    assert {row["gates"] for row in table} == {stated}
    # The mask needs 9 ones, and 9 is odd, so each of the counter's five bits but the lowest takes a gate.
    assert int(stated) == int(plain) + 4


def test_cost_prints_one_account():
    flags = "cost fsm --source halton --length 64 --lanes 4"
    (row,) = rows(flags)
    (line,) = (line for line in run(flags).stdout.splitlines() if line.startswith("gates"))
    total, sources, rest, per_lane = map(float, line.split()[1:])
    assert (total, sources) == (int(row["gates"]), int(row["shared_gates"]))
    assert total == sources + rest and per_lane == rest + sources / 4 == float(row["gates_per_lane"])
