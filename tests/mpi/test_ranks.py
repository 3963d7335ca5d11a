import os
import subprocess
from pathlib import Path

import pytest
from conftest import command, faulty_driver, make_frames, read_rows, run, without_timing

# Open MPI's permission to run as root and on few cores, and to stay on this machine.
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
}


def on_ranks(n_ranks, *parts, env=os.environ):
    words = ["mpirun", "-n", str(n_ranks), *command(*parts)]
    return subprocess.run(words, env=env | ENVIRONMENT, capture_output=True, text=True, timeout=120, check=False)


@pytest.mark.parametrize("n_ranks", [2, 3])
@pytest.mark.parametrize(
    "job",
    [
        "sweep segment frames --circuit fsm,binary --length 16..64 --fault-rate 0,0.01,0.1 --trials 3"
        " -o out --sheet sheet.png",
        "sweep eval mul --grid 100 --seed 1..3 --length 8 --rows point",
        "sweep eval mul,abs --grid 3 --upsets --length 4,9 --protect none,tmr --sample 50 --trials 2",
    ],
)
def test_ranks_write_and_resume_the_rows_of_one_process(job, n_ranks):
    make_frames()
    assert on_ranks(n_ranks, job, "--csv shared.csv").returncode == 0
    run(job, "--csv alone.csv", env=os.environ | ENVIRONMENT)
    wanted = without_timing(read_rows("alone.csv"))
    assert without_timing(read_rows("shared.csv")) == wanted
    os.truncate("shared.csv", Path("shared.csv").stat().st_size // 3)
    assert "there already" in on_ranks(n_ranks, job, "--csv shared.csv --resume").stdout
    assert without_timing(read_rows("shared.csv")) == wanted


def test_one_ranks_refusal_ends_them_all():
    Path("out.csv").write_text("kept")
    result = on_ranks(2, "sweep eval mul --seed 1..4 --csv out.csv")
    assert result.returncode != 0 and "--resume" in result.stderr and Path("out.csv").read_text() == "kept"


def test_auto_stays_auto_on_a_machine_with_a_gpu():
    assert on_ranks(2, "sweep eval mul --seed 1..4 --csv out.csv", env=faulty_driver("none")).returncode == 0
    assert {row["engine"] for row in read_rows("out.csv")} <= {"single", "openmp"}


def test_a_note_is_printed_once():
    result = on_ranks(3, "sweep eval mul --seed 1..6 --source vdc --states 4")
    assert [result.stderr.count(phrase) for phrase in ("no effect", "identical")] == [1, 1]
