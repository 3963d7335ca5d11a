"""What Yosys alone would read otherwise than a simulator."""

from pathlib import Path

import pytest
from bench import outputs_of
from conftest import refusal, run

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


ROM = """module m(input [1:0] a, output [7:0] y);
reg [7:0] rom [0:3]; integer i;
initial begin {} end
assign y = rom[a];
endmodule"""
LOAD = '$readmemh("words.hex", rom);'
WORDS = {"y": [0x11, 0x22, 0x33, 0x44]}


@pytest.mark.parametrize(
    "words",
    [
        "11\r\n22\r\n33\r\n44\r\n",
        "\ufeff11 22\t3_3 44",
        "// it's; a /* closed */ one\n11 /* two\nlines */ 22 // 55\n33/**/44",
        "@0 11 22\n@2\n33\n@3 44\n",
    ],
)
def test_a_memorys_file_may_have_comments_and_addresses(words):
    Path("words.hex").write_bytes(words.encode())
    assert outputs_of("m.v", ROM.format(LOAD), a=range(4)) == WORDS
    assert not run("eval m.v --length 1").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (b"11\n22//two\n33\n44", "words.hex, line 2: Yosys would read this comment as part"),
        (b"//*****\n11 22 33 44", "line 1: Yosys would take the /*"),
        (b"11,22,33,44", "only digits"),
        (b"11 22\n33\n-4", "line 3: a memory's file may hold only digits"),
        ("\ufeff// words\n11 22 33 44".encode(), "byte order mark"),
        ("11 22 33 44".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_memorys_file_that_would_be_misread_is_refused(words, cause):
    Path("words.hex").write_bytes(words)
    Path("m.v").write_text(ROM.format(LOAD))
    assert cause in refusal("eval m.v")


def test_addresses_out_of_order_get_a_warning():
    Path("words.hex").write_text("@2 33 44 @0 11 22")
    Path("m.v").write_text(ROM.format(LOAD))
    assert "words.hex goes back to a lower address" in run("eval m.v --length 1").stderr


CLEAR = "for (i = 0; i < 4; i = i + 1) rom[i] = 0;"


@pytest.mark.parametrize(
    "steps",
    [
        f"{CLEAR} {LOAD}",
        f"{CLEAR} if (1) {LOAD}",
        f"{CLEAR} if (0) i = 0; else {LOAD}",
        'rom[2][3:0] = 0; $readmemh({"words", ".hex"}, rom, 0, 3);',
        f"{CLEAR} end initial begin {LOAD}",
    ],
)
def test_a_memory_that_is_filled_before_its_file_is_read_is_refused(steps):
    Path("words.hex").write_text("11 22 33 44")
    Path("m.v").write_text(ROM.format(steps))
    Path("top.v").write_text("module top(input [1:0] a, output [7:0] y); m inner(a, y); endmodule")
    for path in ("m.v", "top.v"):
        assert "line 3: Yosys would let this assignment to rom override" in refusal("eval", path)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        (f"{LOAD} rom[1] = 7;", [0x11, 7, 0x33, 0x44]),
        (f"if (0) {CLEAR} else {LOAD}", WORDS["y"]),
        (f"{CLEAR} if (0) {LOAD}", [0, 0, 0, 0]),
        (f"i[0] = 1; /* rom[0] = 1; */ {LOAD}", WORDS["y"]),
    ],
)
def test_a_memory_may_be_filled_otherwise(steps, words):
    Path("words.hex").write_text("11 22 33 44")
    assert outputs_of("m.v", ROM.format(steps), a=range(4)) == {"y": words}


def test_a_constant_of_all_ones_fills_its_width():
    text = """module m #(parameter logic [5:0] P = '1) (output [7:0] p, a, b, bare, e, port);
    localparam logic [7:0] A = '1, B = '1 - 8'd1;
    localparam BARE = '1;
    typedef enum logic [3:0] {FIRST = '0, LAST = '1} state;
    assign p = P, a = A, b = B, bare = BARE, e = LAST;
    pass inner(.x('1), .y(port));
    endmodule
    module pass(input [7:0] x, output [7:0] y); assign y = x; endmodule"""
    assert outputs_of("m.sv", text) == {"p": [63], "a": [255], "b": [254], "bare": [1], "e": [15], "port": [255]}
    assert not run("eval m.sv --length 1").stderr


@pytest.mark.parametrize("use", ["part #(.P('1)) inner(y);", "part #('1) inner(y);", "assign y = same('1);"])
def test_all_ones_as_an_argument_get_a_warning(use):
    Path("part.sv").write_text("module part #(parameter [7:0] P = 0) (output [7:0] y); assign y = P; endmodule")
    Path("m.sv").write_text(
        f"module m(output [7:0] y); function [7:0] same(input [7:0] x); same = x; endfunction\n{use} endmodule"
    )
    assert "line 2: some versions of Yosys take '1 for 1" in run("eval m.sv --length 1").stderr


@pytest.mark.parametrize(
    ("bits", "part", "warns"),
    [("0:7", "[0:3]", True), ("0:7", "", False), ("7:0", "[7:4]", False), ("1:0", "[1]", False)],
)
def test_a_write_to_part_of_an_ascending_word_gets_a_warning(bits, part, warns):
    Path("m.v").write_text(f"""module m(input clk, input [1:0] a, output [7:0] y); reg [{bits}] ram [0:3]; integer i;
    initial for (i = 0; i < 4; i = i + 1) ram[i] = 0;
    always @(posedge clk) ram[a]{part} <= 3;
    assign y = ram[a]; endmodule""")
    assert ("line 3: Yosys may count the bits of ram's words" in run("eval m.v --length 1").stderr) == warns


def test_a_flip_flop_with_an_asynchronous_set_and_clear_gets_a_warning():
    Path("m.v").write_text("""module m(input clk, input set, input clear, input d, output reg y);
    always @(posedge clk or posedge set or posedge clear) if (clear) y <= 0; else if (set) y <= 1; else y <= d;
    endmodule""")
    assert "m.v: y has several asynchronous controls" in run("eval m.v --reset none --grid 1 --length 1").stderr


def test_a_real_parameter_of_an_instance_gets_a_warning():
    Path(
        "m.v"
    ).write_text("""module part #(parameter real GAIN = 0.5) (output [31:0] y); assign y = GAIN * 1e9; endmodule
    module m(output [31:0] y); part #(.GAIN(0.123456789)) inner(y); endmodule""")
    assert "rounds the real parameter inner.GAIN" in run("eval m.v --length 1").stderr
