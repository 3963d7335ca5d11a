"""Forms that some version of Yosys has misread. Each gives the bits of Icarus, or is refused, or is warned of."""

from pathlib import Path

import numpy as np
import pytest
from bench import outputs_of
from conftest import refusal, run, shell

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

PORTS = "input clk, input [3:0] a, input [3:0] b, output [7:0] y"
FIRST_MATCH = "(1'b1) a[0]: r = 1; a[1]: r = 2; a[2]: r = 0;"
ROM = "reg [7:0] r [0:3]; integer i; assign y = r[a[1:0]];"
LOAD = '$readmemh("words.hex", r);'
CLEAR = "for (i = 0; i < 4; i = i + 1) r[i] = 0;"
RAM = "integer i; initial for (i = 0; i < 3; i = i + 1) r[i] = 0; assign y = r[b % 3];"


def logic(steps):
    return f"reg [7:0] r; assign y = r; always @* begin {steps} end"


def register(steps, edges=""):
    return f"reg [7:0] r = 0; assign y = r; always @(posedge clk{edges}) begin {steps} end"


# Each is the body of a module in SystemVerilog.
SAME = {
    "a default with no colon": logic(f"case {FIRST_MATCH} default r = 3; endcase"),
    "a comment on a case": logic("r = 3; case (1'b1) // synopsys full_case parallel_case\n"
        " a[0]: r = 1; a[1]: r = 2; endcase"),
    "an attribute on a case": logic(f"r = 3; (* parallel_case, full_case *) case {FIRST_MATCH} endcase"),
    "unique": logic("r = 3; unique casez (a) 4'b???1: r = 1; 4'b??1?: r = 2; 4'b?1??: r = 0; endcase"),
    "priority": logic(f"r = 3; priority case {FIRST_MATCH} endcase"),
    "x in a plain case": logic("case (a[1:0]) 2'b1x: r = 1; 2'bz1: r = 2; default: r = 3; endcase"),
    "x in casex": logic("casex (a[1:0]) 2'b1x: r = 1; 2'bz1: r = 2; default: r = 3; endcase"),
    "x in an identity": "assign y = {a[0] !== 1'bx, a === 4'b1x00, 4'bzzzz !== a, a === b, a !== 4'd3};",
    "x in a condition": logic("r = 0; if (a == 4'b000x) r = 1; if (a[1:0] != 2'bx1) r = r + 2;"),
    "an index in a concatenation": "reg s = 0; " + register("{r[a[2:0]], s} <= b;"),
    "a part that reaches below bit 0": register("r[a[2:0] -: 3] <= b;"),
    "a part that reaches past the top": register("r[a +: 3] <= b;"),
    "a write to an ascending word": f"reg [0:7] r [0:2]; {RAM} always @(posedge clk) r[a % 3][0:3] <= b;",
    "a write past a memory's end": f"reg [7:0] r [0:2]; {RAM} always @(posedge clk) r[a] <= b;",
    "two writes to one word": f"reg [7:0] r [0:2]; {RAM} always @(posedge clk) begin r[a % 3] <= a; r[b[0]] <= b; end",
    "a memory with a style": f'(* ram_style = "block" *) reg [7:0] r [0:2]; {RAM} always @(posedge clk) r[b[0]] <= b;',
    "a memory that is filled and then read": f"{ROM} initial begin {CLEAR} {LOAD} end",
    "a memory that is read and then filled": f"{ROM} initial begin {LOAD} r[1] = 7; end",
    "all ones in a parameter": "localparam logic [7:0] P = '1 - 8'd1; assign y = P ^ a;",
    "all ones given to a function": "function [7:0] f(input [7:0] x); f = x; endfunction assign y = f('1) ^ a;",
    "all ones given to an instance": "part #(.P('1)) inner(y); endmodule "
    "module part #(parameter [7:0] P = 0) (output [7:0] y); assign y = P;",
    "a real parameter": "part #(0.123456789) inner(y); endmodule "
    "module part #(parameter real G = 0.5) (output [7:0] y); localparam integer N = G * 1e9; assign y = N;",
    "signed division": "wire signed [3:0] s = a; wire signed [3:0] q = s / 4, m = s % 4; assign y = {q, m};",
    "powers and remainders": "assign y = 2 ** a[1:0] + b % 4 * 16 + a / 8 * 64;",
    "a delay": register("r <= #1 r + a;"),
    "a whole list": "reg [7:0] r, t; localparam K = 3; assign y = r; always @(a or b) begin t = a + K; r = t * b; end",
}  # fmt: skip
REFUSED = {
    "both edges": ("reg [7:0] r = 0; assign y = r;\nalways @(clk) r <= a;", "line 2: this block takes a whenever clk"),
    "both kinds of assignment": ("\n" + register("r <= a; r = b;"), "line 2: .*blocking assignment"),
    "a wait inside a block": (register("r <= a; @(posedge clk) r <= b;"), "event"),
    "an initial block that waits": ("reg [7:0] r; assign y = r; initial begin r = 0; #10 r = 1; end", "initial block"),
    "an asynchronous set and clear": (
        register("if (a[0]) r <= 0; else if (a[1]) r <= 9; else r <= b;", ", posedge a[0], posedge a[1]"),
        "make one of the two synchronous",
    ),
    "a full case that is not": (logic(f"(* full_case *) case {FIRST_MATCH} endcase"), "latch"),
    "unique from a macro": ("\n`define ONLY unique\n" + logic(f"r = 3; `ONLY case {FIRST_MATCH} endcase"), "macro"),
    "random numbers": ("\n" + register("r <= $urandom;"), r"line 2: .*\$urandom.*LFSR"),
}


def design(body):
    Path("words.hex").write_text("11 22 33 44")
    Path("dut.sv").write_text(f"module dut({PORTS}); {body} endmodule")
    return Path("dut.sv").read_text()


def icarus(a, b):
    steps = "".join(f"a = {x}; b = {z}; #2 $display(y); clk = 1; #2 clk = 0;\n" for x, z in zip(a, b, strict=True))
    Path("bench.sv").write_text(
        f"module bench; reg clk = 0; reg [3:0] a, b; wire [7:0] y; dut d(clk, a, b, y); "
        f"initial begin #1 {steps} end endmodule"
    )
    lines = shell("iverilog -g2012 -o bench bench.sv dut.sv && vvp bench").splitlines()
    return [int(line) for line in lines if line.strip().isdigit()]


@pytest.mark.parametrize("form", SAME)
def test_it_gives_the_bits_of_icarus(form):
    a, b = np.random.default_rng(1).integers(0, 16, (2, 100))
    assert outputs_of("dut.sv", design(SAME[form]), a=a, b=b)["y"] == icarus(a, b)


@pytest.mark.parametrize("form", REFUSED)
def test_it_is_refused_with_the_cause(form):
    body, cause = REFUSED[form]
    with pytest.raises(ValueError, match=cause):
        outputs_of("dut.sv", design(body))


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("reg [7:0] r; assign y = r;\nalways @(a) r = a & b;", "line 2: the sensitivity list lacks b"),
        ("reg [7:0] r; assign y = r;\nalways @(a[0], b) r = a & b;", "the sensitivity list lacks a"),
        ("reg [7:0] t; " + logic("r = t; t = a;"), "reads t before it assigns it"),
        (SAME["a whole list"], ""),
    ],
)
def test_a_block_that_a_simulator_would_run_otherwise_gets_a_warning(body, warning):
    design(body)
    said = run("eval dut.sv --in *=0.5 --length 1").stderr
    assert warning in said if warning else not said


def test_a_case_in_another_file_takes_its_first_match_too():
    Path("the body.txt").write_text(f"r = 3; unique case {FIRST_MATCH} endcase")
    Path("part.sv").write_text(f"module part({PORTS}); " + logic('\n`include "the body.txt"\n') + " endmodule")
    found = outputs_of("dut.sv", design("part p(.*);"), a=range(8), b=[0] * 8)
    assert found == {"y": [3, 1, 2, 1, 0, 1, 2, 1]}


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


@pytest.mark.parametrize(
    "words",
    [
        "11\r\n22\r\n33\r\n44\r\n",
        "\ufeff// words\n11 22\t3_3 44",
        "// it's; a /* closed */ one\n11 /* two\nlines */ 22 // 55\n33/**/44",
        "//*****\n11\n22//two\n33\n44",
        "@0 11 22\n@2\n33\n@3 44\n",
        "@2 33 44 @0 99 22 @0 11",
    ],
)
def test_a_memorys_file_may_have_comments_and_addresses(words):
    text = design(f"{ROM} initial {LOAD}")
    Path("words.hex").write_bytes(words.encode())
    assert outputs_of("dut.sv", text, a=range(4), b=range(4)) == {"y": [0x11, 0x22, 0x33, 0x44]}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (b"11,22,33,44", "only digits"),
        (b"11 22\n33\n-4", "line 3: a memory's file may hold only digits"),
        ("11 22 33 44".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_memorys_file_that_a_simulator_would_not_read_is_refused(words, cause):
    design(f"{ROM} initial {LOAD}")
    Path("words.hex").write_bytes(words)
    assert cause in refusal("eval dut.sv")
