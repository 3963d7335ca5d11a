"""A register that the reset loads from an input gets that input's value, as it does in Icarus."""

from pathlib import Path

import pytest
from bench import outputs_of
from conftest import attempt, rows, shell

LFSR = """module dut(input clk, input rst, input [7:0] seed, output reg [7:0] y);
    wire [7:0] first = %s;
    reg [7:0] late = 5; // It has no reset, and sees the seed at the same edge.
    always @(posedge clk) late <= late + seed;
    always @(posedge clk%s) if (rst) y <= first; else y <= {y[6:0], ^(y & 8'hb8)} ^ late;
endmodule"""
BENCH = """module bench; reg clk = 0, rst = 1; wire [7:0] y; dut d(clk, rst, 8'd%d, y);
    initial begin #1 clk = 1; #1 clk = 0; rst = 0; repeat (20) begin #1 $display(y); clk = 1; #1 clk = 0; end end
endmodule"""


@pytest.mark.parametrize("edge", ["", " or posedge rst"])
@pytest.mark.parametrize("first", ["seed", "seed ? seed + 8'd3 : 8'd1", "{~seed[3:0], 4'b0110}"])
def test_the_reset_loads_a_seed(first, edge):
    for seed in 0, 77:
        found = outputs_of("dut.v", LFSR % (first, edge), seed=[seed] * 20)["y"]
        Path("bench.v").write_text(BENCH % seed)
        wanted = list(map(int, shell("iverilog -o bench bench.v dut.v && vvp bench").split()))
        assert found == wanted
    shell("yosys -q -p 'read_verilog dut.v; synth; async2sync; techmap; dffunmap; write_blif dut.blif'")
    assert outputs_of("dut.blif", Path("dut.blif").read_text(), seed=[77] * 20)["y"] == wanted
    job = f"eval dut.v --in seed={77 / 256} --length 20 --rows trial"
    assert rows(job)[0]["count"] == str(sum(wanted)) and "warning" not in attempt(job).stderr
