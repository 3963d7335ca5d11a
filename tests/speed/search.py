"""Times searches, and a plain run of the same circuit. Usage: search.py PROGRAM [ENGINE]"""

import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

PRODUCT = """output("y", sng(input("a")) & sng(input("b")) & sng(input("c")))
exact(function(v) return v.a * v.b * v.c end)"""
N_ROUNDS, LENGTH = 3, 256


def seconds_of(words):
    """The job's own time, which leaves out the reading of its points."""
    engine = sys.argv[2] if len(sys.argv) > 2 else "single"
    command = [sys.argv[1], *words.split(), "--source", "lfsr:width=8", "--engine", engine, "--csv", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return sum(float(row["seconds"]) for row in csv.DictReader(printed.splitlines()))


def main(folder):
    Path(folder, "product.lua").write_text(PRODUCT)
    for name, n_points in (("few", 1024), ("many", 10**6)):
        points = np.random.default_rng(1).integers(0, 256, (n_points, 3)) / 256
        np.savetxt(f"{folder}/{name}.csv", points, "%.8g", ",", header="a,b,c", comments="")
    job = f"eval {folder}/product.lua --length {LENGTH} --inputs {folder}"
    rounds = []
    for _ in range(N_ROUNDS):
        grid = 2000 / seconds_of("search eval mul --grid 256 --length 255 --candidates 2000")
        sampled = 100000 / seconds_of(f"search {job}/few.csv --candidates 100000")
        plain = 10**6 / seconds_of(f"{job}/many.csv --rows summary")
        rounds.append((grid, sampled, 1024 * sampled / plain))
    grid, sampled, ratio = map(statistics.median, zip(*rounds, strict=True))
    print(f"mul on the full grid: {grid:.0f} candidates a second")
    print(f"three streams on 1,024 points: {sampled:.0f} a second, {ratio:.2f} of a plain run's lane-cycles a second")


with tempfile.TemporaryDirectory() as scratch:
    main(scratch)
