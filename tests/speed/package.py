"""PYTHONPATH=build/python python3 tests/speed/package.py build

Times the Python package and its counterpart in turns, and prints the median of each ratio of times.
Runs and imports are timed by the processor time that they take, which other programs disturb less.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import footage
import numpy as np
import stochsim as sc
from PIL import Image

HERE, BUILD = Path(__file__).resolve().parent, Path(sys.argv[1]).resolve()
N_ROUNDS, N_FRAMES = 9, 24


@sc.circuit
def product():
    sc.output("y", sc.sng(sc.input("a")) & sc.sng(sc.input("b")))
    sc.exact(lambda a, b: a * b)


def seconds_for(call, n_calls=1, clock=time.perf_counter):
    start = clock()
    for _ in range(n_calls):
        call()
    return (clock() - start) / n_calls


def printed_by(*words):
    return subprocess.check_output(list(map(str, words)), text=True)


def time_runs(folder, circuit, n_lanes, length, n_calls):
    values = np.arange(n_lanes) / n_lanes

    def call():
        return circuit.run({"a": values, "b": values}, length=length)["y"].count

    call()
    return seconds_for(call, n_calls, time.process_time), float(
        printed_by(folder / "run_from_c", n_lanes, length, n_calls)
    )


def time_import(name):
    script = f"from time import thread_time as now; start = now(); import {name}; print(now() - start)"
    return float(printed_by(sys.executable, "-c", script))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    library = next(BUILD.glob("libstochsim.so.*"))
    includes, rpath = f"-I{HERE}/../../sim/include", f"-Wl,-rpath,{BUILD}"
    printed_by("cc", "-O2", includes, HERE / "run_from_c.c", library, rpath, "-o", folder / "run_from_c")
    (folder / "frames").mkdir()
    (folder / "small").mkdir()
    for index in range(N_FRAMES):
        footage.make_frame(folder, index)
    frames = np.array([np.asarray(Image.open(path)) for path in sorted((folder / "frames").iterdir())])
    cases = {
        "100 lanes and 256 cycles, to C": lambda: time_runs(folder, sc.load("mul"), 100, 256, 3000),
        "the same circuit and its model in Python, to C": lambda: time_runs(folder, product, 100, 256, 3000),
        "a million lanes and 1,024 cycles, to C": lambda: time_runs(folder, sc.load("mul"), 10**6, 1024, 5),
        "segment on arrays, to the command on files": lambda: (
            seconds_for(lambda: sc.segment(frames, length=256, progress=False).masks),
            seconds_for(lambda: printed_by(BUILD / "stochsim", "segment", folder / "frames", "--length=256")),
        ),
        "import, to numpy's": lambda: (time_import("stochsim"), time_import("numpy")),
    }
    for what, measure in cases.items():
        times = [measure() for _ in range(N_ROUNDS)]
        ratio = statistics.median(ours / theirs for ours, theirs in times)
        print(f"{what}: {ratio:.2f}, at {statistics.median(ours for ours, _ in times):.3g} s")
