"""The parameters of imported modules."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
from bench import N_CYCLES, icarus
from conftest import make_frames, read_rows, refusal, rows, run, shell

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

TUNED = """module part #(parameter N = 1) (input clk, input [3:0] d, output reg [N-1:0] q = 0);
always @(posedge clk) q <= q + d;
endmodule
module dut #(parameter WIDTH = 4, STEP = 1, parameter [3:0] MASK = 3, parameter TWICE = 2 * WIDTH)
    (input clk, input rst, input a, input [3:0] b, input [5:0] c, output [5:0] y, output [3:0] z);
reg [TWICE-1:0] total;
wire [39:0] wide = STEP;
always @(posedge clk) total <= rst ? 0 : total + c + STEP;
wire [WIDTH-1:0] sum;
part #(WIDTH) inner(clk, b & MASK, sum);
assign y = total ^ wide[39:34] ^ wide[33:28], z = sum ^ {WIDTH - 5 < 0, STEP < 0, a, 1'b0};
endmodule
"""


@pytest.mark.parametrize(
    "params", [{"WIDTH": 2}, {"WIDTH": 7, "STEP": -3, "MASK": 15}, {"TWICE": 3, "STEP": 0xDEADBEEF}, {"STEP": -(2**35)}]
)
def test_parameters_agree_with_an_instance_in_icarus(params):
    """An untyped parameter takes its value's sign, which the comparisons and `wide` show."""
    Path("tuned.v").write_text(TUNED)
    given = ", ".join(f".{name}({value})" for name, value in params.items())
    Path("dut.v").write_text(
        TUNED.replace("module dut", "module tuned")
        + "module dut(input clk, input rst, input a, input [3:0] b, input [5:0] c, output [5:0] y, output [3:0] z);\n"
        + f"tuned #({given}) t(clk, rst, a, b, c, y, z); endmodule\n"
    )
    wanted = icarus("rst", {"a": [1] * N_CYCLES, "b": [13] * N_CYCLES, "c": [5] * N_CYCLES})[0]
    inputs, lengths = {"a": 1, "b": 13 / 16, "c": 5 / 64}, range(1, N_CYCLES + 1)
    found = sc.load("tuned.v").run(inputs, length=lengths, params=params)
    assert np.array_equal(np.stack([found["y"].count, found["z"].count], 1), wanted.cumsum(0))
    flags = " ".join(f"--set {name}={value}" for name, value in params.items())
    table = rows(f"eval tuned.v --in a=1,b={13 / 16},c={5 / 64} --length {N_CYCLES} --rows trial", flags)
    assert [int(row["count"]) for row in table] == wanted.sum(0).tolist()


def test_parameters_are_swept_and_resumed(monkeypatch):
    Path("rtl").mkdir()
    Path("rtl/one.vh").write_text("`define ONE 1\n")
    Path("rtl/m.v").write_text("""`include "one.vh"
        module m #(parameter N = 1, threshold = 7) (input clk, input current, input previous, output y);
        reg [N-1:0] seen = 0; always @(posedge clk) seen <= seen + `ONE; assign y = &seen; endmodule""")
    job = "sweep eval rtl/m.v --in current=1,previous=1 --length 64 --rows trial --csv out.csv --set"
    run(job, "N=1,2")
    assert "there already" in run(job, "N=1,2,3 --resume").stdout
    found = [(row["param_N"], row["param_threshold"], row["count"]) for row in read_rows("out.csv")]
    assert found == [("1", "", "32"), ("2", "", "16"), ("3", "", "8")]
    assert "module m: 5 flip-flops" in run("eval rtl/m.v --length 4 --set N=5").stdout
    make_frames()
    assert rows("segment frames --circuit rtl/m.v --length 4")[0]["param_threshold"] == "25"
    loaded = sc.load("rtl/m.v")
    monkeypatch.chdir("frames")
    assert loaded.run({"current": 1, "previous": 1}, length=64, params={"N": 4})["y"].count == 4


THIN = """module thin #(parameter BITS = 1, START = 0) (input clk, input a, output y);
reg [BITS-1:0] seen = START; always @(posedge clk) seen <= seen + a; assign y = a & &seen; endmodule"""


def test_a_module_inside_a_circuit_takes_parameters():
    """Of 63 ones it passes every 2^BITS-th, and one more if it starts at its top."""
    Path("thin.v").write_text(THIN)
    Path("two.lua").write_text("""local given = {BITS = param("bits", 1), START = param("start", 0)}
        output("set", module("thin.v", {params = given}){a = 1}.y)
        output("left", module("thin.v", {params = {}}){a = 1}.y)""")
    table = rows("sweep eval two.lua --length 63 --rows trial --set bits=2,3 --set start=0,-1")
    found = {(row["param_bits"], row["param_start"], row["output"]): int(row["count"]) for row in table}
    assert [found[bits, start, "set"] for bits in "23" for start in ("0", "-1")] == [15, 16, 7, 8]
    assert {count for key, count in found.items() if "left" in key} == {31}

    @sc.circuit
    def thinned(bits=None):
        sc.output("y", sc.module("thin.v", params={"BITS": bits})(a=1)["y"])

    assert [thinned.run(length=63, params={"bits": bits})["y"].count for bits in (None, 2, 3.0)] == [31, 15, 7]
    wide = sc.module("thin.v", params={"BITS": 5})
    assert wide.params == ("BITS", "START")
    assert pickle.loads(pickle.dumps(wide)).digest == wide.digest != sc.module("thin.v").digest


def test_a_module_inside_a_circuit_refuses_other_parameters():
    Path("thin.v").write_text(THIN)
    for given, cause in [
        ("{BIST = 2}", "no parameter 'BIST'; it has BITS START"),
        ("{2}", "no parameter"),
        ("2", "must be a table"),
        ("{BITS = '2'}", "must be a number"),
        ("{BITS = 2.5}", "whole number"),
    ]:
        Path("m.lua").write_text(f"module('thin.v', {{params = {given}}})")
        assert cause in refusal("eval m.lua")
    with pytest.raises(ValueError, match="did you mean 'BITS'"):
        sc.module("thin.v", params={"BIT": 2})
    with pytest.raises(TypeError, match="whole number"):
        sc.module("thin.v", params={"BITS": 2.5})


def test_parameters_that_cannot_be_set_are_refused():
    Path("m.v").write_text(TUNED)
    shell("yosys -q -p 'read_verilog m.v; synth -top dut; write_json m.json'")
    for job, setting, cause in [
        ("m.v", "WIDHT=3", "it has MASK, STEP, TWICE, WIDTH"),
        ("m.v", "N=3", "unknown parameter 'N'"),
        ("m.v", "WIDTH=2.5", "whole number"),
        ("m.v", "WIDTH=3; write_json made", "whole number"),
        ("m.v", "WIDTH 3; write_json made=3", "unknown parameter"),
        ("m.v", "MASK=16", "MASK=16: MASK has only 4 bits"),
        ("m.v", "MASK=-9", "only 4 bits"),
        ("m.json", "WIDTH=3", "give the Verilog"),
    ]:
        assert cause in refusal("eval", job, "--set", Path(setting))
    assert not Path("made").exists()
