"""What Yosys alone would read otherwise than a simulator."""

from pathlib import Path

import pytest
from bench import outputs_of
from conftest import run

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

CASES = {
    "m.v": "case (1'b1) s[0]: y = 1; s[1]: y = 2; s[2]: y = 0; default y = 3; endcase",
    "note.v": "y = 3; case (1'b1) // synopsys full_case parallel_case\n s[0]: y = 1; s[1]: y = 2; s[2]: y = 0; endcase",
    "attribute.v": "y = 3; (* parallel_case, full_case *) case (1'b1) s[0]: y = 1; s[1]: y = 2; s[2]: y = 0; endcase",
    "unique.sv": "y = 3; unique casez (s) 3'b??1: y = 1; 3'b?1?: y = 2; 3'b1??: y = 0; endcase",
    "priority.sv": "y = 3; priority case (1'b1) s[0]: y = 1; s[1]: y = 2; s[2]: y = 0; endcase",
}


@pytest.mark.parametrize("path", CASES)
def test_a_case_takes_its_first_match_or_its_default(path):
    text = f"module part(input [2:0] s, output reg [1:0] y); always @(*) begin {CASES[path]} end endmodule\n"
    assert outputs_of(path, text, s=range(8)) == {"y": [3, 1, 2, 1, 0, 1, 2, 1]}
    Path("rtl").mkdir()
    Path("rtl/part" + Path(path).suffix).write_text(text.replace("begin", "begin y = 0;"))
    Path("rtl/top.v").write_text("module top(input [2:0] s, output [1:0] y); part p(s, y); endmodule")
    assert "has a case with unique" in run("eval rtl/top.v --length 1").stderr
    Path("rtl/the body.txt").write_text(CASES[path])
    Path("rtl", path).write_text(text.replace(CASES[path], 'y = 0;\n`include "the body.txt"\n'))
    assert "the body.txt has a case with unique" in run(f"eval rtl/{path} --length 1").stderr


def test_words_like_those_of_a_case_are_left_alone():
    Path("default.hex").write_text("1 0")
    text = """`default_nettype none
    module m(input wire unique, input wire full_case, output reg \\default , output reg y);
    reg words [0:1];
    initial $readmemh("default.hex", words); // default
    always @( * ) case (unique) 1: y = full_case; default /* else */ : y = 0; endcase
    always @(*) \\default = words[full_case];
    endmodule"""
    assert outputs_of("m.v", text, unique=[0, 1, 1], full_case=[1, 1, 0]) == {"default": [0, 0, 1], "y": [0, 1, 0]}
