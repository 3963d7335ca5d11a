"""Runs modules cycle by cycle, here and in Icarus Verilog."""

from pathlib import Path

import numpy as np
import stochsim as sc
from conftest import shell

N_CYCLES = 40


def icarus(reset, inputs, forcings=("",)):
    """The y and z of dut.v by forcing and cycle. A forcing is a statement that runs in every cycle, on its own copy."""
    steps = "".join(f"step({a}, {b}, {c});\n" for a, b, c in zip(*inputs.values(), strict=True))
    copies = "".join(f"dut m{k}(clk, reset, a, b, c, , ); reg [7:0] m{k}_held;\n" for k in range(len(forcings)))
    shown = "".join(f'$write("%0d %0d ", m{k}.y, m{k}.z);\n' for k in range(len(forcings)))
    forced = "".join(forcing.replace("$", f"m{k}") for k, forcing in enumerate(forcings))
    Path("bench.v").write_text(f"""module bench;
reg clk = 0, reset = {int(reset == "rst")}, a = 0; reg [3:0] b = 0; reg [5:0] c = 0; integer t = 0;
{copies}task step(input na, input [3:0] nb, input [5:0] nc);
begin a = na; b = nb; c = nc; #1; {forced} #1; {shown} $display; clk = 1; #1 clk = 0; t = t + 1; end
endtask
initial begin #1 clk = 1; #1 clk = 0; reset = ~reset; {steps} end
endmodule""")
    return (
        np.loadtxt(shell("iverilog -o bench bench.v dut.v && vvp bench").splitlines(), int)
        .reshape(N_CYCLES, -1, 2)
        .swapaxes(0, 1)
    )


def fed_with_streams(module):
    """Each input bit is a stream of its own, so that inputs can change in every cycle."""

    @sc.circuit
    def fed():
        inputs = {name: [sc.stream(f"{name}{i}") for i in range(n)] for name, n in module.inputs.items()}
        for name, wires in module("m", **inputs).items():
            sc.output(name, wires)

    return fed


def outputs_of(path, text, n_cycles=1, **inputs):
    """By name and cycle. An input is its number in each cycle."""
    Path(path).write_text(text)
    module = sc.module(path)
    assert module.inputs.keys() == inputs.keys()
    bits = {f"{name}{i}": np.array(inputs[name]) >> i & 1 > 0 for name, n in module.inputs.items() for i in range(n)}
    found = fed_with_streams(module).streams(bits, length=len(next(iter(inputs.values()), range(n_cycles))))
    return {name: list(2 ** np.arange(n) @ found[name].reshape(n, -1)) for name, n in module.outputs.items()}
