"""footage.py STOCHSIM [STOCHSIM...] [--frames N] [--rounds N]

Makes grey 1080p PNG frames, and times whole commands on them: each program in turn, in each round.
Prints the medians. It needs only numpy.
"""

import argparse
import csv
import io
import multiprocessing
import os
import shutil
import statistics
import struct
import subprocess
import tempfile
import time
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 1920, 1080
SWEEP = "--source random,shared --states 16,32,64 --fault-rate 0,0.001 --length 128..1024"


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def write_png(path, pixels):
    """With the Sub filter and run-length matching, as OpenCV writes it."""
    rows = np.insert(np.diff(pixels, axis=1, prepend=np.uint8(0)), 0, 1, axis=1)
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    data = packer.compress(rows.tobytes()) + packer.flush()
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 0, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", data) + chunk(b"IEND", b""))


def make_frame(folder, index):
    """Twelve boxes cross a wavy wall, before a camera whose noise is a grey level or two."""
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    scene = 120 + 50 * np.sin(x / 97) * np.cos(y / 61) + 12 * np.sin(x / 11) * np.sin(y / 17)
    for box in range(12):
        left, top = (160 * box + (5 + box) * index) % (WIDTH - 120), 70 * box
        scene[top : top + 260, left : left + 120] = 20 + 19 * box
    pixels = (scene + np.random.default_rng(index).integers(-1, 2, scene.shape)).astype(np.uint8)
    write_png(folder / f"frames/{index:05}.png", pixels)
    if index < 16:
        write_png(folder / f"small/{index:05}.png", pixels[::4, ::4])


def time_command(words, environment=None):
    """Returns the seconds, and the peak memory in megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, env=os.environ | (environment or {}))
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def measure(program, folder, n_frames):
    for length in (8192, 256):
        shutil.rmtree(folder / "masks", ignore_errors=True)
        seconds, peak = time_command(
            [program, "segment", folder / "frames", "-o", folder / "masks", f"--length={length}"]
        )
        yield f"frames a second at {length} bits", n_frames / seconds
        yield f"peak MB at {length} bits", peak
    half = sorted((folder / "frames").iterdir())[: n_frames // 2]
    yield "peak MB on half of the frames", time_command([program, "segment", *half, "-o", folder / "masks"])[1]
    text = subprocess.check_output(
        [program, *["bench", "--case", "fsm", "--engine", "opencl", "--repeats", "9", "--csv", "-"]],
        text=True,
        stderr=subprocess.DEVNULL,
    )
    (row,) = csv.DictReader(io.StringIO(text))
    yield "bench's rate", float(row["rate"])
    yield "bench's kernel rate", float(row["kernel_rate"])
    yield "bench's share", float(row["rate"]) / float(row["kernel_rate"])
    for engine in ("opencl", "auto", "openmp"):
        with tempfile.TemporaryDirectory() as cache:
            words = [program, "sweep", "segment", folder / "small", *SWEEP.split(), "--engine", engine]
            seconds, _ = time_command(words, {"CUDA_CACHE_PATH": cache, "POCL_CACHE_DIR": cache})
        yield f"seconds for a first sweep on {engine}", seconds


def make_frames(folder, n_frames):
    (folder / "frames").mkdir()
    (folder / "small").mkdir()
    with multiprocessing.Pool() as pool:
        pool.starmap(make_frame, [(folder, index) for index in range(n_frames)])
    return folder


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("programs", nargs="+")
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = make_frames(Path(name), given.frames)
        for _ in range(given.rounds):
            for program in given.programs:
                for what, figure in measure(program, folder, given.frames):
                    figures[what, program].append(figure)
    for (what, program), found in sorted(figures.items()):
        print(f"{what}, {program}: {statistics.median(found):.3g} ({min(found):.3g} to {max(found):.3g})")


if __name__ == "__main__":
    main()
