"""choice.py STOCHSIM: times whole commands with `auto`, `openmp` and `opencl`, over sizes of circuit, lanes and length,
and prints the time of `auto` over that of the faster engine: first with no kernel on disk, and then with all."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A web of gates and flip-flops on 16 random wires, of any size.
WEB = """local w, q = { sng(input("x", { bits = 12 })) }, {}
for i = 2, 16 do w[i] = sng(0.5) end
for i = 1, 16 do q[i] = register(0); w[16 + i] = q[i] end
for i = 33, 32 + param("gates", 100) do w[i] = w[i - 1] ~ (w[i - 2 - i * 7 % 13] & ~w[i - 15 - i * 5 % 17]) end
for i = 1, 16 do q[i]:set(w[#w + 1 - i]) end
output("y", w[#w])
"""
SMALL, MEDIUM, LARGE = "fsm --grid 63", "web.lua --grid 4095 --set gates=1000", "web.lua --grid 4095 --set gates=20000"
# A trial has 4,096 lanes.
CASES = [
    (SMALL, 4096, 16),
    (SMALL, 256, 1 << 15),
    (SMALL, 256, 1 << 17),
    (SMALL, 256, 1 << 19),
    (SMALL, 4, 1 << 22),
    (SMALL, 32, 1 << 22),
    (MEDIUM, 64, 1 << 13),
    (MEDIUM, 64, 1 << 15),
    (MEDIUM, 64, 1 << 17),
    (LARGE, 64, 1 << 11),
]


def seconds(stochsim, case, engine, cache):
    circuit, trials, length = case
    command = f"{stochsim} eval {circuit} --trials {trials} --length {length} --rows summary --engine {engine}"
    start = time.perf_counter()
    subprocess.run(command.split(), check=True, capture_output=True, env=os.environ | {"CUDA_CACHE_PATH": cache})
    return time.perf_counter() - start


def main():
    stochsim = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("web.lua").write_text(WEB)
        for number, case in enumerate(CASES):
            cpu = seconds(stochsim, case, "openmp", folder)
            line = f"{case[0]}, {case[1] * 4096} lanes, {case[2]} cycles: openmp {cpu:.2f} s"
            for state, autos_cache in [("cold", f"{folder}/auto{number}"), ("warm", f"{folder}/{number}")]:
                gpu = seconds(stochsim, case, "opencl", f"{folder}/{number}")
                auto = seconds(stochsim, case, "auto", autos_cache)
                line += f"; {state}: opencl {gpu:.2f}, auto {auto:.2f}, ratio {auto / min(cpu, gpu):.2f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
