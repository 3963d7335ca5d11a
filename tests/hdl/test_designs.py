"""Designs as people keep them: with arrays, in several files, on cell libraries, and as netlists of other formats."""

import gzip
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
from bench import outputs_of
from conftest import ROOT, attempt, read_rows, refusal, rows, run, shell

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)


def mean_of(*job):
    return float(rows("eval", *job)[0]["mean"])


def test_an_array_port_is_an_input_for_each_element():
    text = """module m(input logic [3:0] level [1:0], input logic signed [2:0] grid [2][1:2], input logic s,
        output logic [3:0] y, output logic [3:0] both [0:1]);
        assign y = s ? level[1] : level[0];
        assign both[0] = grid[1][2], both[1] = level[0];
    endmodule"""
    inputs = {"level[0]": [3, 3], "level[1]": [8, 8], "s": [1, 0], "grid[1][2]": [2, 7]}
    inputs |= {name: [1, 1] for name in ("grid[0][1]", "grid[0][2]", "grid[1][1]")}
    assert outputs_of("m.sv", text, **inputs) == {"y": [8, 3], "both[0]": [2, 15], "both[1]": [3, 3]}
    assert mean_of("m.sv --length 1 --in level[*]=0.5,grid*=0,level[1]=0.25,s=1") == 4


def test_a_glob_sets_many_inputs():
    write({"m.v": "module m(input a1, a2, a3, b, output y); assign y = a1 & a2 & a3 & ~b; endmodule"})
    assert [mean_of("m.v --in", given) for given in ("b=0,*=1", "*=0,a?=1", "a[12]=1,a3=1,b=0", "*=1")] == [1, 1, 1, 0]
    assert "has no input 'c*'" in refusal("eval m.v --in c*=1")


def test_a_net_keeps_its_name_as_a_site():
    write(
        {"m.v": "module m(input a, b, output y); wire product = a & b; wire copy = product; assign y = copy; endmodule"}
    )
    assert sc.load("m.v").sites("wire").keys() == {"product", "copy", "y"}
    assert mean_of("m.v --in *=0 --fault-sites product --fault-model stuck1 --fault-rate 1") == 1


FOLDERS = {
    "rtl/gate.sv": """module gate import widths::*; (input a, input b, output y);
        wire [N-1:0] n; link l(); assign l.x = b;
        flip f(.port(l), .y(n[N-1])); assign y = a & n[`TOP];
    endmodule""",
    "common/parts.sv": """interface link; logic x; endinterface
        module flip(link port, output y); assign y = ~port.x; endmodule""",
    "common/package.sv": "package widths; localparam N = 3; endpackage",
    "macros/all.vh": "`define TOP 2\n",
}


def test_a_design_may_lie_in_several_folders():
    write(FOLDERS)
    assert "--include" in refusal("eval rtl/gate.sv --include macros/all.vh")
    for includes in (["macros/all.vh", "common"], ["macros/all.vh", "common/package.sv", "common/parts.sv"]):
        flags = [f"--include {path}" for path in includes]
        assert [mean_of("rtl/gate.sv --in", f"a=1,b={b}", *flags) for b in (0, 1)] == [1, 0]
        loaded = pickle.loads(pickle.dumps(sc.load("rtl/gate.sv", include=includes)))
        assert loaded.run({"a": 1, "b": [0, 1]}, length=4)["y"].value.tolist() == [1, 0]
    write(
        {"rtl/m.lua": 'output("y", module("gate.sv", {include = {"../macros/all.vh", "../common"}}){a = 1, b = 0}.y)'}
    )
    assert mean_of("rtl/m.lua") == 1


def test_a_module_that_two_files_declare_is_refused():
    part = "module part(output y); assign y = %d; endmodule"
    write({"m.v": "module m(output y); part p(y); endmodule", "old.v": part % 0, "new.v": part % 1})
    assert "both new.v and old.v declare part" in refusal("eval m.v")
    assert mean_of("m.v --include new.v") == 1


CELLS = """library(tiny) {
  cell(ND2) { pin(A) { direction : input; } pin(B) { direction : input; }
    pin(Y) { direction : output; function : "!(A&B)"; } }
  cell(FF) { ff(IQ, IQN) { next_state : "D"; clocked_on : "CK"; }
    pin(CK) { direction : input; } pin(D) { direction : input; } pin(QN) { direction : output; function : "IQN"; } }
}"""


def test_a_netlist_of_library_cells():
    netlist = "module \\net.1 (input clk, a, b, output y); wire \\n/1 ; ND2 \\g/0 (.A(a), .B(b), .Y(\\n/1 ));"
    write({"net.v": netlist + " FF g1(.CK(clk), .D(\\n/1 ), .QN(y)); endmodule", "cells.lib": CELLS})
    Path("cells.lib.gz").write_bytes(gzip.compress(CELLS.encode()))
    assert "--liberty" in refusal("eval net.v")
    for library in ("cells.lib", "cells.lib.gz"):
        bits = {"a": np.array([0, 1, 1, 0], bool), "b": np.array([1, 1, 0, 0], bool)}
        assert sc.load("net.v", liberty=library).streams(bits)["y"].tolist() == [1, 0, 1, 0]
        assert mean_of("net.v --in a=1,b=0 --length 4 --liberty", library) == 0.25


BENCH = """# A comment.\r
INPUT(a)
 input( b )
INPUT(1c)
OUTPUT(y)
OUTPUT(z)
y = XNOR(n, m, q)   # n is used before it is driven.
n = NAND(a, b, 1c)
m = nor(a, t)
t = LUT 0xd (b, 1c)
q = DFF(y)
z = vdd
"""


def test_bench_and_aiger_files():
    a, b, c = np.random.default_rng(1).integers(0, 2, (3, 50))
    y = 1 ^ np.bitwise_xor.accumulate((1 - a * b * c) ^ (1 - (a | (1 - b * (1 - c)))) ^ 1) ^ 1
    assert outputs_of("m.bench", BENCH, a=a, b=b, **{"1c": c}) == {"y": list(y), "z": [1] * 50}
    toggle = "aag 4 2 1 1 1\n2\n4\n6 8 1\n6\n8 2 5\ni0 a\ni1 b\no0 y\n"
    assert outputs_of("m.aag", toggle, a=a, b=b) == {"y": [1, *(a * (1 - b))[:-1]]}
    for saved in (toggle.replace("\n", " \r\n") + "\n\n", toggle.replace("\n", "\r")):
        assert outputs_of("m.aag", saved, a=a, b=b) == {"y": [1, *(a * (1 - b))[:-1]]}
    assert outputs_of("m.bench", BENCH.replace("\n", "\r"), a=a, b=b, **{"1c": c})["y"] == list(y)
    write({"all.v": "module all(input [69:0] a, output y); assign y = &a; endmodule"})
    shell("yosys -q -p 'read_verilog all.v; synth; aigmap; write_aiger -symbols all.aig'")
    assert [mean_of("all.aig --length 1 --in", given) for given in ("*=1", "*=1,a[69]=0")] == [1, 0]
    for line, cause in [("y = MUX(a, a)", "line 2: there is no gate MUX"), ("y = AND(a, b)", "b has no driver")]:
        write({"bad.bench": f"INPUT(a)\n{line}\nOUTPUT(y)"})
        assert cause in refusal("eval bad.bench")


def test_a_remainder_is_no_wider_than_its_operands():
    write({"m.v": "module m(input [7:0] n, output [1:0] y, z); assign y = n % 4, z = n % 3; endmodule"})
    assert sc.load("m.v").cost(length=1)["gates"] < 1000


def test_an_older_yosys_reads_blif_and_says_how_to_get_one_for_verilog():
    if "no such command" not in shell("yosys -p 'help read_slang'").lower():
        pytest.skip("this system's Yosys has slang")
    Path("old").mkdir()
    Path("old/yosys").symlink_to(shutil.which("yosys"))
    write({"m.v": "module m(output y); endmodule", "m.blif": ".model m\n.inputs a\n.outputs y\n.names a y\n0 1\n"})
    only_old = os.environ | {"PATH": os.path.abspath("old")}
    assert "pip install '.[verilog]'" in refusal("eval m.v", env=only_old)
    assert attempt("eval m.blif", env=only_old).returncode == 0


def test_rows_name_yosys_and_a_sweep_of_1_1_resumes():
    """Release 1.1.0 wrote the CSV files, with Yosys 0.23."""
    shutil.copytree(ROOT / "tests/hdl/stored-by-1.1", ".", dirs_exist_ok=True)
    for name, circuits, n_superseded in [
        ("verilog", "thin.v --set BITS=1,2", 4),
        ("lua", "thinned.lua,mul", 2),
        ("json", "thin.json", 0),
    ]:
        job = f"sweep eval {circuits} --in a=0.75 --grid 1 --length 32,64 --rows summary --csv {name}.csv --resume"
        stored = read_rows(f"{name}.csv")
        run(job)
        table = read_rows(f"{name}.csv")
        assert all(old.items() <= new.items() for old, new in zip(stored, table, strict=False))
        assert sum(bool(row.get("superseded")) for row in table) == n_superseded == len(table) - len(stored)
        assert all(row["yosys_version"].startswith("0.") for row in table[len(stored) :])
        run(job)
        assert read_rows(f"{name}.csv") == table
