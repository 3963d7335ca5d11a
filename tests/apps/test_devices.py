"""A device that goes wrong never puts a wrong number into a row."""

from pathlib import Path

import pytest
from conftest import (
    PROGRAM,
    ROOT,
    attempt,
    faulty_driver,
    make_frames,
    not_sanitized,
    read_rows,
    refusal,
    rows,
    run,
    shell,
    without_timing,
)


@pytest.mark.parametrize(
    ("fault", "cause"), [("rotation", "wrong results"), ("build", "OpenCL error -11"), (1, "OpenCL error -5")]
)
def test_opencl_refuses_and_auto_falls_back(fault, cause):
    job, driver = "eval mul --length 64", faulty_driver(fault)
    result = attempt(job, "--engine opencl", env=driver)
    assert result.returncode == 1 and cause in result.stderr
    result = run(job, "--device 0 --csv out.csv", env=driver)
    assert cause in result.stderr and "note: going on with the CPU" in result.stderr
    assert without_timing(read_rows("out.csv")) == without_timing(rows(job))


@pytest.mark.parametrize("launch", [4, 7, 8, 9, 11, 14, 19])
def test_the_cpu_finishes_a_run_and_counts_nothing_twice(launch):
    make_frames(shape=(300, 500))
    job = "sweep segment frames --circuit xor --length 4,8,12,16,20 --trials 3"
    assert "going on with the CPU" in run(job, "--device 0 --csv out.csv", env=faulty_driver(launch)).stderr
    assert without_timing(read_rows("out.csv")) == without_timing(rows(job))


@pytest.mark.parametrize("job", ["segment --circuit kde --history 2", "filter median", "filter edges"])
def test_a_gpu_packs_large_pictures_itself(job):
    """They have over 2^18 pixels, and their rows and units end at different places."""
    make_frames(shape=(509, 517))
    flags = "frames --length 5 --fault-rate 0.01"
    run(job, flags, "--engine opencl --csv out.csv -o gpu", env=faulty_driver("none"))
    assert without_timing(read_rows("out.csv")) == without_timing(rows(job, flags, "-o cpu"))
    assert Path("gpu/f3.png").read_bytes() == Path("cpu/f3.png").read_bytes()


def test_a_miscompiled_packer_is_found_out():
    make_frames(shape=(509, 517))
    assert "wrong results" in refusal("segment frames --length 5 --engine opencl", env=faulty_driver("packing"))


@pytest.mark.parametrize("fault", ["none", 4])
def test_a_gpu_takes_over_from_the_cpu_within_a_run(fault):
    """The run is long enough for `auto` to want a GPU, and the first command leaves the driver its kernel."""
    job, driver = "eval mul --grid 255 --trials 4 --rows summary --length", faulty_driver(fault)
    attempt(job, "8 --trials 1 --engine opencl", env=driver)
    result = run(job, "30000 --threads 1 --vector baseline --csv out.csv", env=driver)
    assert "engine opencl" in result.stdout if fault == "none" else "going on with the CPU" in result.stderr
    assert without_timing(read_rows("out.csv")) == without_timing(rows(job, "30000 --engine openmp"))


def test_the_self_test_checks_every_line_of_each_kind():
    pinned = (ROOT / "apps/bench/digests.txt").read_text()
    assert " simulation " in pinned and " network " in pinned
    assert run("selftest --print").stdout == pinned
    n_lines = len(pinned.splitlines())
    assert f": {n_lines} of {n_lines} results" in run("selftest --engine single").stdout


def test_bench_times_a_gpu_kernel_apart():
    (row,) = rows("bench --case mul --engine opencl --size 200x200 --frames 3 --length 64", env=faulty_driver("none"))
    assert float(row["kernel_rate"]) == pytest.approx(120000 * 64 / float(row["kernel_seconds"]))


@not_sanitized
@pytest.mark.parametrize("between_runs, step", [("rest", "loading"), ("work", "loading"), ("work", "compiling")])
def test_a_program_may_exit_without_freeing_its_engine(between_runs, step):
    driver, build = faulty_driver(step), Path(PROGRAM).parent
    shell(f"cc -I{ROOT}/sim/include {ROOT}/tests/apps/careless_host.c {build}/libstochsim.so.1 -Wl,-rpath,{build}")
    shell(f"./a.out {between_runs} {step}", env=driver, timeout=100)


TOO_LARGE = {
    "200000 operations": "local w = bits(input('a', {bits = 16}))\n"
    "for i = 1, 220000 do w[i % 16 + 1] = gate(w[i % 16 + 1], w[(i + 3) % 16 + 1], w[(i + 7) % 16 + 1], 0x6a) end\n"
    "output('y', w[1] & sng(0.5))",
    "65536 live wires": "local y = sng(0.5) for i = 1, 17 do y = delay(y, {cycles = 4000}) end output('y', y)",
}


@not_sanitized
@pytest.mark.parametrize("limit", TOO_LARGE)
def test_a_circuit_too_large_for_a_kernel_is_refused_before_compiling(limit):
    """This driver fails every build, so any other message would show that one was tried."""
    Path("large.lua").write_text(TOO_LARGE[limit])
    assert limit in refusal("eval large.lua --length 4 --engine opencl", env=faulty_driver("build"))
