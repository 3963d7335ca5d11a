"""A device that goes wrong never puts a wrong number into a row."""

import pytest
from conftest import attempt, faulty_driver, make_frames, read_rows, rows, run, without_timing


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


@pytest.mark.parametrize("launch", [4, 5, 6, 7])
def test_the_cpu_finishes_a_run_and_counts_nothing_twice(launch):
    make_frames(shape=(300, 500))
    job = "sweep segment frames --circuit xor --length 4,8,12,16,20 --trials 3"
    assert "going on with the CPU" in run(job, "--device 0 --csv out.csv", env=faulty_driver(launch)).stderr
    assert without_timing(read_rows("out.csv")) == without_timing(rows(job))
