"""Imported modules, held to Icarus Verilog and to the circuits that they were exported from."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
from bench import N_CYCLES, fed_with_streams, icarus, outputs_of
from conftest import ROOT, attempt, grey, listed, make_frames, read_rows, refusal, rows, run, shell

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")


@pytest.mark.parametrize("name", listed("circuits")[:19] + ["mul", "stanh", "cordiv"])
def test_an_export_imported_again_gives_the_same_bits(name):
    settings = {"source": "lfsr:steps=5", "length": 100, "params": {"history": 3} if "kde" in name else {}}
    own = sc.load(name)
    own.to_verilog("v", **settings)
    back, (inputs, outputs) = sc.load(f"v/{name}.v"), own.ports(**settings)
    values = {port: np.random.default_rng(i).integers(0, 256, 50) / 256 for i, port in enumerate(inputs)}
    widths = sc.module(f"v/{name}.v").inputs
    # A value that may be exactly 1 has a bit above its 16 of fraction.
    given = {f"{port}_value": x / (2 if widths[f"{port}_value"] == 17 else 1) for port, x in values.items()}
    if name.startswith("mask"):
        values = {port: np.rint(x) for port, x in values.items()}
        given = {f"{port}_value": x for port, x in values.items()}
    if name == "stanh":
        values = {port: 2 * x - 1 for port, x in values.items()}
    wanted = own.streams(values, **settings)
    for output in outputs:
        assert np.array_equal(
            back.streams(given, length=wanted[output].shape[-1])[output + "_" * (output == "edge")], wanted[output]
        )


def random_module(seed):
    """Registers of every kind, arithmetic, a memory and a submodule. Also gives its nets that can be forced."""
    random, nets, lines = np.random.default_rng(seed), {"a": 1, "b": 4, "c": 6}, []
    registers = {f"r{i}": int(random.integers(1, 7)) for i in range(6)}
    nets |= registers
    reset, is_active = ("rst_n", "!rst_n") if seed % 2 else ("rst", "rst")

    def expression():
        x, y, z = random.choice(list(nets), 3)
        forms = ["{} & {}", "{} | ~{}", "{} ^ {}", "{} + {}", "{} - {}", "{} * {}", "{} < {}", "{} == {}", "{} >> {}"]
        return random.choice(
            [*forms, "{} ? {} : {}", "{{{}, {}}}", "^{}", "$signed({}) >>> 1", "store[{} & 3]"]
        ).format(x, y, z)

    for i in range(10):
        width = int(random.integers(1, 7))
        lines.append(f"wire [{width - 1}:0] w{i} = {expression()};")
        nets[f"w{i}"] = width
    for i, name in enumerate(registers):
        edges = f" or {'negedge' if seed % 2 else 'posedge'} {reset}" if i % 3 == 0 else ""
        resetting = f"if ({is_active}) {name} <= {i + seed}; else" if i % 3 < 2 else ""
        enable = f"a ^ |({expression()})" if i % 2 else 1
        lines.append(f"always @(posedge clk{edges}) {resetting} if ({enable}) {name} <= {expression()};")
    declared = "".join(f"reg [{width - 1}:0] {name} = {seed % 2**width};\n" for name, width in registers.items())
    text = f"""module part #(parameter N = 1) (input clk, input [3:0] d, output reg [3:0] q = 0);
always @(posedge clk) q <= q + d + N;
endmodule
module dut(input clk, input {reset}, input a, input [3:0] b, input [5:0] c, output [5:0] y, output [3:0] z);
{declared}reg [3:0] store [0:3];
integer i;
initial for (i = 0; i < 4; i = i + 1) store[i] = 3 * i;
{chr(10).join(lines)}
always @(posedge clk) if (a) store[b[1:0]] <= c;
wire [3:0] late = w9 ^ w8 ^ r0 ^ r1 ^ r2;
part #(3) inner(clk, late, z);
assign y = {" ^ ".join(list(nets)[3:])};
endmodule
"""
    return text, reset, {name: width for name, width in nets.items() if name[0] == "w"}


@pytest.mark.parametrize("seed", range(16))
def test_random_sequential_modules_agree_with_icarus_in_every_cycle(seed):
    text, reset, _ = random_module(seed)
    Path("dut.v").write_text(text)
    inputs = {
        name: np.random.default_rng([seed, n]).integers(0, 2**n, N_CYCLES) for name, n in (("a", 1), ("b", 4), ("c", 6))
    }
    (wanted,) = icarus(reset, inputs)
    # Synthesis brings the flip-flops with enables and resets, and abc the other gates and tables.
    mapping = ["abc -g cmos4", "abc -g all", "abc -lut 4", "abc -g aig"][seed % 4]
    shell(f"yosys -q -p 'read_verilog dut.v; synth -top dut; {mapping}; write_json dut.json'")
    shell(
        "yosys -q -p 'read_verilog dut.v; synth -flatten -top dut; async2sync; techmap; dffunmap; write_blif dut.blif'"
    )
    shell("yosys -q -p 'read_json dut.json; write_verilog -noexpr cells.v'" if seed == 1 else "true")
    for path in ("dut.v", "dut.json", "dut.blif", *["cells.v"] * (seed == 1)):
        module = sc.module(path)
        assert (module.clock, module.reset, module.outputs) == ("clk", reset, {"y": 6, "z": 4})
        bits = {
            f"{name}{i}": (inputs[name] >> i & 1).astype(bool) for name, n in module.inputs.items() for i in range(n)
        }
        found = fed_with_streams(module).streams(bits)
        for output, column in zip("yz", wanted.T, strict=True):
            assert list(2 ** np.arange(len(found[output])) @ found[output]) == list(column), (path, output)


@pytest.mark.parametrize("seed", range(3))
def test_single_upsets_agree_with_force_in_icarus(seed):
    text, reset, nets = random_module(seed)
    Path("dut.v").write_text(text)
    inputs, cycles = {"a": [1] * N_CYCLES, "b": [9] * N_CYCLES, "c": [37] * N_CYCLES}, (0, 17, 39)
    sites = {f"{net}[{bit}]" if width > 1 else net: (net, bit) for net, width in nets.items() for bit in range(width)}
    flip = "if (t == {2}) begin $_held = $.{0} ^ (1 << {1}); force $.{0} = $_held; end else release $.{0};"
    counts = icarus(reset, inputs, ["", *(flip.format(*site, t) for site in sites.values() for t in cycles)]).sum(1)
    wanted = abs(counts[1:] - counts[0]).max(1).reshape(len(sites), -1) / N_CYCLES
    found = sc.upsets("dut.v", {"a": 1, "b": 9 / 16, "c": 37 / 64}, length=N_CYCLES, fault_sites="w*")
    by_site = dict(zip(found.table.site, found.map[:, cycles], strict=True))
    assert np.array([by_site[site] for site in sites]) == pytest.approx(wanted)
    assert (wanted > 0).mean() > 0.5


HEAD = "module m(input clk, input c2, input a, input b, output reg y);"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEAD} reg p = 0; always @(posedge c2) p <= a; always @(posedge clk) y <= p;", "several clocks, clk and c2"),
        (f"{HEAD} reg p = 0; always @(negedge clk) p <= a; always @(posedge clk) y <= p;", "both edges of clk"),
        (f"{HEAD} wire gated = clk & a; always @(posedge gated) y <= b;", "the clock of y is gated"),
        (f"{HEAD} always @(posedge clk) y <= clk & a;", "clk is also read as data"),
        (f"{HEAD} always @* if (a) y = b;", "y is a latch"),
        (f"{HEAD} wire ring = ~(ring & a); always @* y = ring;", "ring is in a combinational loop"),
        (f"{HEAD} wire bus = a ? b : 1'bz; always @* y = bus;", "bus can be z"),
        (f"{HEAD} wire bus; assign bus = a; assign bus = b; always @* y = bus;", "bus has several drivers"),
        (f"{HEAD} wire loose; always @* y = loose & a;", "loose has no driver"),
        (f"{HEAD} wire o; NAND2X1 g(.A(a), .B(b), .Y(o)); always @* y = o;", "NAND2X1"),
        ("module m(input logic a, output logic y); always_comb y = a;", "rename the file to end in .sv"),
        ("module m(input [2:0] a, output [5:0] y); assign y = a ** 2;", "y[0] is a power"),
        ("module m(inout pad, output y); assign y = pad;", "pad is an inout"),
        ("module m(input a, output y);\nassign y = a +;", "line 2: Yosys says: expected expression"),
        (
            "module m(input a, output y); assign y = a; endmodule module n(input a, output y); assign y = a;",
            "there are m, n",
        ),
        ("module m(input rst, input reset, output y); assign y = rst & reset;", "both look like a reset"),
    ],
)
def test_what_cannot_be_simulated_is_refused_by_name(text, cause):
    Path("m.v").write_text(f"{text} endmodule\n")
    assert cause in refusal("eval m.v --grid 1")


def test_a_reset_is_judged_by_what_it_does():
    text = "module m(input ck, input {0}, output reg [3:0] n); always @(posedge ck) n <= {1} ? 4'd5 : n + 1; endmodule"
    for name, is_active, flags in [
        ("rst", "!rst", ""),
        ("i_RST_N", "i_RST_N", ""),
        ("ap_rst", "ap_rst", ""),
        ("s_axi_aresetn", "!s_axi_aresetn", ""),
        ("HRESETn", "!HRESETn", ""),
        ("go", "!go", "--reset go"),
        ("go", "!go", "--reset go=0 --clock ck"),
    ]:
        Path("m.v").write_text(text.format(name, is_active))
        assert rows("eval m.v --length 3 --rows trial", flags)[0]["count"] == "18"
    assert "such as n[0]" in run("eval m.v --reset none --in go=1").stderr
    assert "not among the inputs of one bit: go" in refusal("eval m.v --reset stop")
    assert "clocked by ck" in refusal("eval m.v --clock go")


@pytest.mark.parametrize(("name", "level"), [("rst", 0), ("rst", 1), ("rst_n", 1), ("ap_rst_n", 0)])
def test_a_reset_behind_a_synchroniser_is_judged_too(name, level):
    Path("m.v").write_text(f"""module m(input clk, input {name}, output reg [3:0] n); reg [1:0] late;
    always @(posedge clk) begin late <= {{late[0], {name}}}; n <= late[1] == {level} ? 0 : n + 1; end endmodule""")
    assert f"reset {name}, active at {level}" in run(f"eval m.v --length 9 --reset {name}").stdout


LFSR = """module lfsr(input clk, input rst, input [3:0] seed, output reg [3:0] q);
always @(posedge clk {}) if (rst) q <= seed; else q <= {{q[2:0], q[3] ^ q[2]}};
endmodule
"""


@pytest.mark.parametrize("edges", ["", "or posedge rst"])
def test_a_reset_loads_a_seed_from_a_port(edges):
    top = "module m(input clk, input rst, output [3:0] y); lfsr l(clk, rst, 4'd9, y); endmodule"
    assert outputs_of("m.v", LFSR.format(edges) + top, 5) == {"y": [9, 3, 6, 13, 10]}
    assert not run("eval m.v").stderr
    assert rows("eval m.v --top lfsr --in seed=0.5 --length 2 --rows trial")[0]["count"] == str(8 + 1)
    Path("m.v").write_text(LFSR.format(edges).replace("[3:0] seed", "seed"))
    assert "the reset loads q[0] from the input seed" in run("eval m.v").stderr


def test_a_memory_need_not_fill_its_addresses():
    text = """module m(input clk, input [2:0] a, output [3:0] y, output [3:0] z);
    reg [3:0] rom [0:4], ram [1:5];
    integer i;
    initial for (i = 0; i < 5; i = i + 1) begin rom[i] = 3 * i + 1; ram[i + 1] = 9; end
    always @(posedge clk) ram[a] <= a;
    assign y = rom[a], z = ram[a];
    endmodule"""
    assert outputs_of("m.v", text, a=[1, 4, 5, 4, 0, 7]) == {"y": [4, 13, 0, 13, 1, 0], "z": [9, 9, 9, 4, 0, 0]}


def test_signed_ports_are_twos_complement():
    Path("m.v").write_text("""module m(input signed [3:0] a, input signed [3:0] b, output signed [7:0] y,
        output signed [39:0] wide, output [3:0] raw);
    assign y = a * b, wide = a, raw = a;
    endmodule""")
    found = sc.load("m.v").run({"a": [-1, -0.125, 0, 0.5, 1], "b": -0.375}, length=3)
    assert list(found["y"].value) == [24, 3, 0, -12, -21]
    assert list(found["raw"].value) == [8, 15, 0, 4, 7]
    assert list(found["wide[39:32]"].value * 2**32 + found["wide[31:0]"].value) == [-8, -1, 0, 4, 7]
    assert not run("eval m.v --fault-sites gate+wide* --fault-rate 0.1 --length 1").stderr


def test_names_may_start_with_a_digit():
    Path("m.blif").write_text(".model 9x\n.inputs 1GAT(0)\n.outputs 22\n.names 1GAT(0) 22\n0 1\n.end\n")
    (row,) = rows("eval m.blif --top 9x --in 1GAT(0)=0 --length 4 --rows trial --fault-sites 22 --fault-rate 1")
    assert (row["output"], row["count"]) == ("22", "0")


def test_blif_is_read_as_sis_and_people_write_it():
    text = """# A toggler
    .model t  # its name
    .inputs a \\
        b
    .outputs y   # one
    .wire_load_slope 0.00
    .input_arrival a \\
        0.0 0.0
    .latch d y re NIL 1
    .names a b n
      11 0  # nand
    .names n y d
    01 1
    10 1
    .exdc
    .names a y
    1 1"""
    for spelling in (text, text.replace("\n", "\r\n") + "\r\n.end\r\n"):
        assert outputs_of("m.blif", spelling, a=[0, 1, 1, 0, 0], b=[0, 1, 0, 1, 0]) == {"y": [1, 0, 0, 1, 0]}


def test_an_input_of_blif_may_be_an_output_too():
    text = ".model t\n.inputs a\n.outputs a y\n.names a y\n0 1\n.end\n"
    assert outputs_of("m.blif", text, a=[0, 1, 1]) == {"a": [0, 1, 1], "y": [1, 0, 0]}
    assert [row["count"] for row in rows("eval m.blif --in a=1 --length 4 --rows trial")] == ["4", "0"]


def test_a_netlist_of_gates_is_verilog():
    Path("m.vg").write_text("module m(a, b, y); input a, b; output y; nand g(y, a, b); endmodule")
    assert [rows(f"eval m.vg --in a=1,b={b} --length 4 --rows trial")[0]["count"] for b in (0, 1)] == ["4", "0"]


def test_names_reach_yosys_as_text():
    odd = "x;write_json${IFS}made;"
    for path in ["-p write_json made.v", "a; write_json made; b.v", 'a "b" [1]*.sv', "~/x.v"]:
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(f"\ufeffmodule \\{odd} (input a, output \\y+1 ); assign \\y+1 = ~a; endmodule\r\n")
        assert sc.load(path, top=odd).run({"a": 0}, length=9)["y+1"].count == 9
    assert "there is no module" in refusal("eval ~/x.v --top", Path("m; write_json made"))
    assert not list(Path().rglob("made"))


def test_a_design_finds_the_files_beside_it():
    Path("rtl").mkdir()
    Path("rtl/sizes.vh").write_text("`define N 40\n")
    Path("rtl/ones.v").write_text("module ones(output [39:0] y); assign y = ~40'd0; endmodule\n")
    Path("rtl/top.sv").write_text(
        '`include "sizes.vh"\nmodule top(input logic [31:0] x, output logic [`N-1:0] y);\n'
        "logic [`N-1:0] all; ones o(all); always_comb y = all ^ x; endmodule\n"
    )
    assert [
        (row["output"], int(row["count"])) for row in rows("eval rtl/top.sv --in x=0.5 --length 1 --rows trial")
    ] == [("y[31:0]", 2**31 - 1), ("y[39:32]", 255)]


DIFFERENCE = """module moved(input [7:0] current, input [7:0] previous, output moving);
wire [7:0] size = current > previous ? current - previous : previous - current;
assign moving = size > 25;
endmodule
"""


def test_a_module_sits_inside_segment():
    frames = make_frames()
    Path("rtl").mkdir()
    Path("rtl/moved.v").write_text(DIFFERENCE)
    Path("rtl/mine.lua").write_text("""local moved = module("moved.v", {top = "moved"})
        local ports = {current = bits(input("current")), previous = bits(input("previous"))}
        output("moving", moved(ports).moving & moved(ports).moving) cycles(1)""")
    for circuit in ("rtl/moved.v", "rtl/mine.lua"):
        run("segment frames --length 1 -o masks --circuit", circuit)
        assert np.array_equal(grey("masks/f3.png") > 0, abs(frames[3] - frames[2]) > 25)
    assert run("show rtl/mine.lua --sites --fault-sites moved2.size[7]+moved.size[0].gate1").stdout.split()[::2] == [
        "moved2.size[7]",
        "moved.size[0].gate1",
    ]
    assert len(run("show rtl/moved.v --sites --fault-sites size").stdout.splitlines()) == 8
    travelled = pickle.loads(pickle.dumps(sc.load("rtl/moved.v")))
    assert np.array_equal(
        sc.segment(frames.astype(np.uint8), travelled, length=1).masks, abs(np.diff(frames, axis=0)) > 25
    )


@pytest.mark.parametrize("circuit", ["moved.v", "mine.lua"])
def test_a_sweep_does_not_resume_on_a_changed_module(circuit):
    Path("moved.v").write_text(DIFFERENCE)
    Path("mine.lua").write_text(
        'output("y", module("moved.v"){current = bits(input("current")), previous = bits(7)}.moving)'
    )
    job = f"sweep eval {circuit} --grid 4 --length 1 --fault-sites gate --csv out.csv --fault-rate"
    run(job, "0.1")
    run(job, "0.1,0.2 --resume")
    Path("moved.v").write_text(DIFFERENCE.replace("25", "26"))
    assert attempt(job, "0.1,0.2,0.3 --resume").returncode == 1 and len(read_rows("out.csv")) == 2


def test_the_manuals_examples():
    page = (ROOT / "docs/import.md").read_text()
    for text, name in re.findall(r"```(?:verilog|lua)\n((?://|--) (\w+\.\w+).*?)```", page, re.S):
        Path(name).write_text(text)
    for folder in ("rtl", "common", "macros"):
        Path(folder).mkdir()
    Path("macros/all.vh").write_text("`define NOT ~\n")
    Path("rtl/top.sv").write_text("module top(input a, output y); assign y = `NOT a; endmodule")
    Path("mapped.v").write_text("module mapped(input a, output y); INVX1 g(.A(a), .Y(y)); endmodule")
    Path("cells.lib").symlink_to("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
    for line in re.findall(r"^stochsim (.*)", page, re.M):
        run(line.replace("'", ""))
    assert float(rows("eval halve.v --in a=0.5,b=0.8")[0]["mean"]) == pytest.approx(0.2, abs=0.01)
    assert float(rows("eval quarter.lua --rows summary")[0]["mae"]) < 0.003
