"""Traces, and through them the bit-for-bit comparison with other simulators."""

from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, needs_shared, read_rows, refusal, rows, run


def bits(*parts):
    table = rows("trace", *parts)
    return {name: "".join(row[name] for row in table) for name in table[0]}


def peer(name):
    table = read_rows(SHARED / "reference/peer-traces" / name)
    assert table
    return table


def test_a_state_machine_on_paper():
    """Four states from 2: the states before each bit are 2 1 0 0 1 2 3 3 2."""
    assert bits("stanh --set states=4 --bits x=000111100")["y"] == "100001111"
    assert bits("abs --set states=4 --bits x=000111100")["y"] == "001100110"


def test_text_csv_vcd_and_statistics_agree():
    job = "mul --bits a=1100,b=1010 --length 6"
    assert "y     100010\n" in run("trace", job).stdout
    assert [float(row["y_error"]) for row in rows("trace", job)] == pytest.approx([0.75, 0.25, 1 / 12, 0, 0.15, 1 / 12])
    run("trace", job, "--vcd t.vcd --wires y")
    assert Path("t.vcd").read_text().endswith("#0\n1w0\n#1\n0w0\n#2\n#3\n#4\n1w0\n#5\n0w0\n#6\n")
    run("trace mul --bits a=1100,b=1010 --length 400 --stats s.csv")
    pairs = {(row["wire"], row["other"]): row for row in read_rows("s.csv")}
    assert (pairs["a", "b"]["scc"], pairs["a", "y"]["scc"], pairs["a", "y"]["zce"]) == ("0", "1", "0.125")
    assert (pairs["b", "b"]["autocorrelation"], pairs["y", "y"]["value"]) == ("-1", "0.25")
    assert "0s and 1s" in refusal("trace mul --bits a=012,b=1")


@pytest.mark.parametrize("source", ["random", "shared"])
@pytest.mark.parametrize("trial", [0, 3, 77])
def test_a_trace_is_that_trial_of_an_evaluation(source, trial):
    job = f"compare --in a=0.5,b=0.45 --length 500 --seed 3 --fault-rate 0.02 --source {source} --trial {trial}"
    assert str(bits(job)["y"].count("1")) == rows("eval", job, "--rows trial")[0]["count"]


@needs_shared
@pytest.mark.parametrize(
    ("file", "circuit", "outputs"),
    [
        ("fsm_tanh.csv", "stanh --set states={states} --bits x={in}", {"y": "out"}),
        ("fsm_exp.csv", "sexp --set states={states},gain={gain} --bits x={in}", {"y": "out"}),
        (
            "cordiv.csv",
            "cordiv --set entries={entries},order={index_seq} --bits a={dividend},b={divisor}",
            {"y": "quotient"},
        ),
        (
            "skewed_sync.csv",
            "skewed_synchronizer --set depth={depth} --bits a={a},b={b}",
            {"out_a": "out_a", "out_b": "out_b"},
        ),
        (
            "sync_hoffend.csv",
            "synchronizer --set depth={depth} --bits a={a},b={b}",
            {"out_a": "out_a", "out_b": "out_b"},
        ),
    ],
)
def test_elements_match_peer_traces(file, circuit, outputs):
    for row in peer(file):
        found = bits(circuit.format(**{key: cell.replace(" ", "+") for key, cell in row.items()}))
        assert {name: found[name] for name in outputs} == {name: row[column] for name, column in outputs.items()}, row[
            "case"
        ]


def peer_sources():
    sources = {f"sobol{d}": f"sobol:dimension={d}" for d in range(1, 5)} | {"ramp": "ramp"}
    for row in peer("lfsr_w8.csv"):
        sources[row["name"]] = f"lfsr:width=8:taps={row['taps'].replace(' ', '+')}:seed={row['values'].split()[0]}"
    return sources


@needs_shared
def test_sources_match_peer_numbers():
    wanted = {f"sobol{d}": [row[f"dim{d}"] for row in peer("sobol_w8.csv")] for d in range(1, 5)}
    wanted |= {row["name"]: row["values"].split() for row in peer("lfsr_w8.csv")}
    Path("levels.lua").write_text("local r = source() for k = 1, 255 do output('k' .. k, sng(k / 256, r)) end")
    for name, numbers in wanted.items():
        table = rows("trace levels.lua --length 256 --wires k* --source", peer_sources()[name])
        assert [str(sum(row[f"k{k}"] == "0" for k in range(1, 256))) for row in table] == numbers


@needs_shared
def test_generators_match_peer_streams():
    sources = peer_sources()
    for row in peer("bitstreams.csv"):
        assert (
            bits(
                f"sng --set bits=8,coding={row['mode']} --in x={row['value']} --length 256 --source",
                sources[row["source"]],
            )["y"]
            == row["bits"]
        )


@needs_shared
def test_products_and_correlations_match_peers():
    products = peer("and_sobol1x2.csv")
    Path("in.csv").write_text("a,b\n" + "".join(f"{int(row['ka']) / 256},{int(row['kb']) / 256}\n" for row in products))
    for length in (16, 64, 100, 256):
        found = rows(f"eval mul --inputs in.csv --source sobol --length {length} --rows trial")
        assert [row["count"] for row in found] == [row[f"ones_{length}"] for row in products]
    for row in peer("scc.csv"):
        run(f"trace mul --bits a={row['a']},b={row['b']} --wires a,b --stats s.csv")
        assert float(read_rows("s.csv")[1]["scc"]) == pytest.approx(float(row["scc"]), abs=1e-6)


def bits_of(words):
    table = rows("trace", words, "--length 400")
    return {name: np.array([int(row[name]) for row in table]) for name in table[0] if not name.endswith("_error")}


def test_btanh_can_read_its_state_after_the_step():
    wires, state = bits_of("btanh --set states=8,read_after=1"), 4
    for cycle, ones in enumerate(sum(wires[f"x{i}"] for i in range(1, 5))):
        state = min(max(state + 2 * ones - 4, 0), 7)
        assert wires["y"][cycle] == (state >= 4)


@pytest.mark.parametrize("depth", [1, 3])
def test_the_desynchronizer_can_hold_each_streams_ones_in_turn(depth):
    wires, held, side = bits_of(f"desynchronizer --set alternate=1,depth={depth}"), 0, 0
    for cycle, pair in enumerate(np.stack([wires["a"], wires["b"]], 1)):
        if pair.all() and held < depth:
            pair[side], held = 0, held + 1
        elif not pair.any() and held:
            pair[side], held = 1, held - 1
            side ^= held == 0
        assert [wires["out_a"][cycle], wires["out_b"][cycle]] == pair.tolist()


def test_the_decorrelator_can_let_its_last_address_pass():
    wires, cells = bits_of("decorrelator --set pass_through=1"), [0, 1, 0]
    low, high = [bits for name, bits in wires.items() if name.startswith("select")][:2]
    for cycle, address in enumerate(low + 2 * high):
        bit = wires["a"][cycle]
        if address < 3:
            bit, cells[address] = cells[address], bit
        assert wires["out_a"][cycle] == bit


def test_distinct_wires_get_distinct_vcd_names():
    Path("c.lua").write_text(
        "for _, name in ipairs({'a b', 'a$b', 'a_b', 'a_b_', 'a[b'}) do output(name, sng(0.5)) end"
    )
    names = [line.split()[4] for line in run("trace c.lua --vcd -").stdout.splitlines() if line.startswith("$var")]
    assert len(set(names)) == 5 and names[2:4] == ["a_b", "a_b_"]
