"""imported.py [ROUNDS]: times an imported multiplier and accumulator beside Verilator, the loading of 100,000 gates,
and a million upsets beside a million plain lanes. All on one core, in turns; prints medians."""

import csv
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STOCHSIM = os.environ.get("STOCHSIM", str(Path(__file__).resolve().parents[2] / "build/stochsim"))
MAC = """module mac(input clk, input rst, input [15:0] a, input [15:0] b, output reg [31:0] acc);
always @(posedge clk) acc <= rst ? 0 : acc + a * b;
endmodule
"""
# Each operand is a new random number in every cycle and lane.
CIRCUIT = """local function operand()
  local wires = {}
  for i = 1, 16 do wires[i] = sng(0.5) end
  return wires
end
output("acc", module("mac.json"){a = operand(), b = operand()}.acc)
"""
BENCH = """#include "Vmac.h"
#include <chrono>
#include <cstdio>
int main() {
    const long n_cycles = 3000000;
    Vmac mac;
    unsigned long long random = 88172645463325252ULL, sum = 0;
    auto start = std::chrono::steady_clock::now();
    for (long cycle = 0; cycle < n_cycles; cycle++) {
        random ^= random << 13, random ^= random >> 7, random ^= random << 17;
        mac.a = random, mac.b = random >> 16, mac.rst = cycle == 0;
        mac.clk = 0, mac.eval();
        sum += mac.acc;
        mac.clk = 1, mac.eval();
    }
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("%g %llu\\n", n_cycles / taken.count(), sum);
}
"""
GATES = "abc -g AND,NAND,OR,NOR,XOR,XNOR,ANDNOT,ORNOT,MUX; opt_clean -purge"


def shell(command):
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def rows(arguments):
    return list(csv.DictReader(io.StringIO(shell(f"{STOCHSIM} {arguments} --engine single --csv -"))))


def prepare():
    for name, text in {"mac.v": MAC, "mac.lua": CIRCUIT, "bench.cpp": BENCH}.items():
        Path(name).write_text(text)
    shell(f"yosys -p 'read_verilog mac.v; synth; {GATES}; write_json mac.json; write_verilog -noattr gates.v'")
    flags = "-O3 --x-assign fast --x-initial fast --noassert -Wno-fatal -CFLAGS -march=native"
    shell(f"verilator --cc --exe --build {flags} -MAKEFLAGS OPT_FAST=-O3 --top-module mac gates.v bench.cpp")
    gates = [f"wire w{i} = w{i - 1} {'^&^|'[i % 4]} w{i * 7919 % (i - 1)};" for i in range(2, 100_002)]
    Path("large.v").write_text(
        f"module large_(input w0, input w1, output y);\n{chr(10).join(gates)}\nassign y = w100001;\nendmodule\n"
    )
    shell("yosys -p 'read_verilog large.v; simplemap; opt_clean; write_json large.json'")


def seconds_to_load(path):
    start = time.perf_counter()
    rows(f"eval {path} --grid 1 --length 1")
    return time.perf_counter() - start


def one_round():
    ours = float(rows("bench --case mac.lua --size 256x256 --length 256")[0]["rate"])
    theirs = float(shell("obj_dir/Vmac").split()[0])
    plain = 1e6 * 1024 / float(rows("bench --case fsm --size 1000x1000")[0]["rate"])
    upsets = sum(float(row["seconds"]) for row in rows("upsets eval fsm --length 1024 --sample 1000000"))
    return {
        "lane-cycles a second": ours,
        "Verilator's cycles a second": theirs,
        "to Verilator": ours / theirs,
        "seconds for 100,000 gates as JSON": seconds_to_load("large.json"),
        "seconds for them as Verilog": seconds_to_load("large.v"),
        "a million upsets to a million lanes": upsets / plain,
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        prepare()
        print(
            rows("eval mac.lua --length 1")[0]["sites"],
            "sites in the multiplier;",
            shell("grep -c '\"type\"' mac.json").strip(),
            "cells",
        )
        rounds = [one_round() for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3)]
    for name in rounds[0]:
        print(f"{name}: {statistics.median(found[name] for found in rounds):.3g}")


if __name__ == "__main__":
    main()
