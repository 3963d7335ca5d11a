"""The limits of docs/limits.md, and what happens when the machine runs out of something."""

import io
import json
import os
import resource
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from conftest import (
    DEMO,
    ROOT,
    attempt,
    command,
    files_here,
    heed_ctrl_c,
    limited,
    make_frames,
    not_sanitized,
    read_rows,
    refusal,
    run,
    without_timing,
)
from PIL import Image

ONE_GIGABYTE = limited(resource.RLIMIT_AS, 1 << 30)


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 1)) + chunk(b"IDAT")
    )


def tiff_header(width, height):
    fields = {256: width, 257: height, 258: 8, 262: 1, 273: 8, 279: 1}
    return (
        b"II*\0\x08\0\0\0\x06\0"
        + b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in fields.items())
        + bytes(4)
    )


@not_sanitized
@pytest.mark.parametrize(
    "header",
    [
        png_header(16385, 16384),
        png_header(2**31 - 1, 2**31 - 1),
        b"P5 99999999999999999999999 9 255\n",
        tiff_header(70000, 70000),
        b"BM" + struct.pack("<IIIIiiHHI", 0, 0, 54, 40, 20000, -20000, 1, 24, 0) + bytes(20),
        b"\xff\xd8\xff\xc0\0\x0b\x08\xff\xff\xff\xff\x01\x01\x11\0\xff\xd9",
    ],
    ids=["png", "huge png", "pgm", "tiff", "bmp", "jpeg"],
)
def test_huge_pictures_are_refused_from_their_headers(header):
    Path("huge").write_bytes(header)
    assert "2^28 pixels" in refusal("filter edges huge --threads 1", preexec_fn=limited(resource.RLIMIT_AS, 200 << 20))


def test_a_jpeg_table_of_too_many_codes_is_refused():
    table = b"\xff\xd8\xff\xc4\x10\x03\0" + b"\xff" * 4096
    Path("bad.jpg").write_bytes(table)
    assert "Huffman table" in refusal("filter edges bad.jpg")
    Image.new("L", (8, 8)).save("good.jpg")
    Path("followed.jpg").write_bytes(Path("good.jpg").read_bytes() + table)
    run("filter edges followed.jpg --length 1")


@not_sanitized
@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("eval mul --length 1073741825", "1073741824"),
        ("eval mul --grid 4097", "2^24"),
        ("eval mul --grid 65537", "65536"),
        ("eval mul --grid 256 --trials 4000000", "2^37"),
        ("eval mul --threads 1025", "1024"),
        ("eval mul --fault-rate 1e-16", "1e-15"),
        ("eval /dev/zero", "16 MB"),
        ("eval mul --inputs /dev/zero", "64 MB"),
        ("eval mux_n --set inputs=4097", "4096"),
        ("eval mux_n --set inputs=1025 --source sobol", "1024"),
        ("eval stanh --states 65538", "65536"),
        ("sweep eval mul --length 1..1000000000:1", "10000000"),
        ("export mul -o v --length 4194305", "4194304"),
        ("eval mul --protect repeat:65537", "65535"),
        ("eval fsm --protect repeat:65535 --fault-rate 0.1 --fault-sites gate --length 4", "2^23 primitives"),
        (
            "eval mux_n --set inputs=9 --inputs ones.csv --fault-rate 0.01 --fault-sites "
            + "+".join(f"x{i}@{i + 1}" for i in range(1, 10)),
            "8 different multiples",
        ),
        ("eval fir --signal --inputs two.csv --length 536870913", "2^30 cycles"),
        ("upsets eval mul --in a=1,b=1 --length 1073741824 --protect repeat:5", "2^32 cycles"),
        ("upsets eval mul --sample 4294967296", "4294967295"),
        ("cost mul --lanes 4294967296", "4294967295"),
        ("trace mux_n --set inputs=300 --wires * --in x1=1", "256"),
    ],
)
def test_input_past_a_limit_is_refused(flags, phrase):
    Path("ones.csv").write_text(",".join(f"x{i}" for i in range(1, 10)) + "\n" + ",".join("1" * 9))
    Path("two.csv").write_text("x\n0\n0\n")
    result = attempt(flags, preexec_fn=ONE_GIGABYTE, timeout=30)
    assert result.returncode == 1 and phrase in result.stderr and files_here() == ["ones.csv", "two.csv"]


def progressive_jpeg(n_scans):
    """One block, with a scan for each of nine bits of each coefficient."""

    def scan(index, last_bit, bit):
        return b"\xff\xda\0\x08\x01\x01\0" + bytes([index, index, last_bit << 4 | bit, 0xAF if index else 0x3F])

    file = io.BytesIO()
    Image.new("L", (8, 8)).save(file, "JPEG")
    header = file.getvalue().replace(b"\xff\xc0", b"\xff\xc2", 1).split(b"\xff\xda")[0]
    scans = [scan(0, 0, 0)] + [scan(k, (bit + 1) % 9, bit) for k in range(1, 64) for bit in range(8, -1, -1)]
    return header + b"".join(scans[:n_scans]) + b"\xff\xd9"


def columns(n_columns):
    return ("a,b" + "".join(f",c{i}" for i in range(2, n_columns)) + "\n" + ",".join("1" * n_columns)).encode()


def design(cell=None, n_levels=0, output="y", net="y"):
    """Yosys's JSON for one cell, from bit 2 to bit 3, so many levels below the top."""
    ports = {"a": {"direction": "input", "bits": [2]}, output: {"direction": "output", "bits": [3]}}
    cells = [{"type": f"m{i + 1}", "connections": {"a": [2], output: [3]}} for i in range(n_levels)]
    cells.append(cell or {"type": "$_NOT_", "connections": {"A": [2], "Y": [3]}})
    modules = {f"m{i}": {"ports": ports, "cells": {"c": given}} for i, given in enumerate(cells)}
    modules["m0"]["netnames"] = {net: {"bits": [3]}}
    return json.dumps({"modules": modules}).encode()


def table_of(n_inputs):
    pins = {"connections": {"A": [2] * n_inputs, "Y": [3]}, "port_directions": {"A": "input", "Y": "output"}}
    return design({"type": "$lut", "parameters": {"LUT": "10"}} | pins)


def reading_modules(n_files):
    Path("m.json").write_bytes(design())
    return f"for i = 1, {n_files} do m = module('m.json') end output('y', m{{a = 1}}.y)".encode()


@not_sanitized
@pytest.mark.parametrize(
    ("job", "make_file", "limit"),
    [
        ("filter edges file.jpg", progressive_jpeg, 500),
        ("eval mul --inputs file.csv", columns, 131072),
        ("eval file.json", lambda n: design(n_levels=n), 64),
        ("eval file.json", lambda n: design(output="y" * n), 64),
        ("eval file.json", lambda n: design(net="y" * n), 1024),
        ("eval file.json", table_of, 12),
        ("eval file.lua", reading_modules, 64),
    ],
    ids=["scans", "columns", "levels", "port's name", "net's name", "table", "modules"],
)
def test_a_file_is_read_at_a_limit_and_refused_past_it(job, make_file, limit):
    path, capped = Path(job.split()[-1]), {"preexec_fn": ONE_GIGABYTE, "timeout": 30}
    path.write_bytes(make_file(limit))
    run(job, "--length 1 --engine single", **capped)
    path.write_bytes(make_file(limit + 1))
    assert f" {limit} " in refusal(job, "--length 1 --engine single", **capped)


@not_sanitized
@pytest.mark.parametrize(("path", "megabytes"), [("m.v", 64), ("m.json", 512)])
def test_a_huge_design_is_refused_before_it_is_read(path, megabytes):
    Path(path).touch()
    os.truncate(path, (megabytes << 20) + 1)
    assert f"{megabytes} MB" in refusal("eval", path, preexec_fn=limited(resource.RLIMIT_AS, 200 << 20))


@not_sanitized
def test_json_that_outgrows_the_memory_is_not_called_damaged():
    Path("m.json").write_text("[" + "0," * 4_000_000 + "0]")
    assert "out of memory" in refusal("eval m.json", preexec_fn=limited(resource.RLIMIT_AS, 200 << 20))


@not_sanitized
def test_a_hierarchy_cannot_multiply_its_names_without_end():
    modules = {f"m{i}": {"cells": {name: {"type": f"m{i + 1}"} for name in "ab"}} for i in range(13)}
    modules["m13"] = {"netnames": {"n" * 900: {"bits": [2] * 1000}}}
    Path("m.json").write_text(json.dumps({"modules": modules}))
    assert "256 MB" in refusal("eval m.json", preexec_fn=ONE_GIGABYTE, timeout=60)


@not_sanitized
@pytest.mark.parametrize(
    ("script", "phrase"),
    [
        ("local t = {} for i = 1, 1e12 do t[i] = {i} end", "256 MB"),
        ("local s = ('x'):rep(1 << 26) while true do local t = s:upper() end", "script"),
        ("for i = 1, 70000 do output('y' .. i, constant(0)) end", "65536 outputs"),
        ("for i = 1, 70000 do input('x' .. i) end", "65536 inputs"),
        ("for i = 1, 300 do param('p' .. i, 1) end", "256 parameters"),
        ("for i = 1, 262145 do sng(0.5) end", "262144 sources"),
        ("local t = {} for i = 1, 131073 do t[i] = 0 end source('table', {numbers = t})", "131072"),
        ("source('sobol', {enable = sng(0.5), wrap = (1 << 30) + 1})", "1073741824"),
        ("sng(0.5, source('halton', {base = 3, enable = sng(0.5), wrap = 65537}))", "65536"),
        ("pixel(4097, 0)", "4096"),
        ("pixel(0, 0, 1025)", "1024"),
        ("input(('x'):rep(65))", "64 bytes"),
    ],
)
def test_circuits_past_a_limit_are_refused(script, phrase):
    Path("big.lua").write_text(script)
    assert phrase in refusal("eval big.lua", preexec_fn=ONE_GIGABYTE, timeout=60)


@not_sanitized
def test_an_endless_circuit_ends_at_the_limit_of_primitives():
    Path("big.lua").write_text("local x = sng(0.5) while true do x = x & x end")
    assert "10000000 primitives" in refusal("eval big.lua", preexec_fn=limited(resource.RLIMIT_AS, 2 << 30), timeout=60)


def peak_megabytes(*parts):
    # Freed frames wait in the arena of whichever thread read them, which moves the peak by 10 MB between runs.
    one_arena = {**os.environ, "MALLOC_ARENA_MAX": "1"}
    with subprocess.Popen(command(*parts), stdout=subprocess.DEVNULL, env=one_arena) as process:
        peak = 0
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak] + [int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM")])
            time.sleep(0.005)
    assert process.returncode == 0
    return peak / 1024


@not_sanitized
def test_memory_does_not_grow_with_frames():
    Path("first.pgm").write_bytes(b"P5 640 480 255\n" + bytes(640 * 480))
    for index in range(1000):
        os.link("first.pgm", f"f{index}.pgm")
    few, many = (
        peak_megabytes("segment --length 4 --threads 2", *(f"f{i}.pgm" for i in range(n))) for n in (100, 1000)
    )
    assert many < few + 3


@not_sanitized
@pytest.mark.parametrize(
    "job",
    [
        "segment frames -o m --length 9 --fault-rate 0.1 --source shared --engine single --csv out.csv",
        "sweep eval mul --inputs in.csv --length 8,9 --cost --engine single --csv out.csv --overwrite",
        "eval m.json --length 4 --grid 1 --engine single --csv out.csv",
        "export stanh -o m --length 9 --source lfsr:steps=16",
    ],
)
def test_any_allocation_may_fail(job):
    make_frames()
    Path("in.csv").write_text("a,b\n0.5,0.25\n")
    Path("m.json").write_bytes(design(n_levels=2))
    subprocess.run(["cc", "-shared", "-fPIC", ROOT / "tests/apps/failing_malloc.c", "-o", "failing.so"], check=True)

    def failing_at(number):
        return attempt(job, env={**os.environ, "LD_PRELOAD": os.path.abspath("failing.so"), "FAIL_AT": str(number)})

    def results():
        return without_timing(read_rows("out.csv")) if "csv" in job else Path("m/stanh.v").read_text()

    n_allocations, wanted = int(failing_at(-1).stderr.split()[-1]), results()
    for number in range(1, n_allocations, int(os.environ.get("STOCHSIM_TEST_ALLOCATION_STEP", "7"))):
        result = failing_at(number)
        if result.returncode == 0:
            assert results() == wanted, number
        else:
            assert result.returncode == 1 and "memory" in result.stderr.lower(), (
                number,
                result.returncode,
                result.stderr,
            )
        assert not [name for name in files_here() if name.endswith(".tmp")]


@pytest.mark.parametrize(
    "job",
    [
        "eval mul --grid 256 --length 8 --csv -",
        "sweep eval mul --csv -",
        "trace mul --in a=1,b=1",
        "list",
        "selftest --engine single",
        "bench --case mul --engine single --size 8x8 --length 8",
    ],
)
def test_a_closed_pipe_is_reported(job):
    reader, writer = os.pipe()
    os.close(reader)
    assert "Broken pipe" in refusal(job, stdout=writer)
    os.close(writer)


def test_ctrl_c_in_the_first_frame_leaves_the_old_file_and_no_rows():
    """The empty file tells --resume that the old rows are not this job's."""
    run("segment", DEMO / "frames", "--length 1 --csv out.csv")
    before = Path("out.csv").read_bytes()
    words = command("segment", DEMO / "frames", "--length 100000000 --csv out.csv --engine single -o masks")
    with subprocess.Popen(words, stderr=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        while process.poll() is None and not Path("out.csv.partial").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT and b"interrupted" in process.stderr.read()
    assert files_here() == ["out.csv", "out.csv.partial"] and Path("out.csv").read_bytes() == before
    assert Path("out.csv.partial").read_bytes() == b""
