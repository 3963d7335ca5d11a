"""pipeline.py STOCHSIM [--frames N] [--rounds N]

Makes the grey 1080p PNG frames of footage.py, and times whole commands on them, each in turn in each round.
Prints the median of each command's time over that of the binary circuit in the same round, and its peak memory.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from footage import make_frames, time_command

BASELINE = "--circuit binary"
CASES = [
    BASELINE,
    "--circuit fsm --source lfsr:steps=16",
    "--circuit fsm --source shared",
    "--circuit xor --source sobol",
    "--circuit background --clean majority:5 --source sobol --length 16",
]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = make_frames(Path(name), given.frames)
        for number in range(given.rounds):
            for place, case in enumerate(CASES):
                masks = folder / f"masks-{number}-{place}"
                runs[case].append(
                    time_command([given.program, "segment", folder / "frames", "-o", masks, *case.split()])
                )
    for case, found in runs.items():
        ratios = [own[0] / base[0] for own, base in zip(found, runs[BASELINE], strict=True)]
        seconds, peak = (statistics.median(figures) for figures in zip(*found, strict=True))
        print(f"{case}: {statistics.median(ratios):.2f} x, {given.frames / seconds:.0f} frames a second, {peak:.0f} MB")


if __name__ == "__main__":
    main()
