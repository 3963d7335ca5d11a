"""What the command's tests share. Each test runs in an empty folder of its own."""

import csv
import io
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("STOCHSIM", str(ROOT / "build/stochsim"))
DEMO = ROOT / "images/demo"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared")
not_sanitized = pytest.mark.skipif(
    "STOCHSIM_TEST_SANITIZED" in os.environ, reason="sanitizers change the use of memory"
)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*parts):
    """Text is split at spaces; anything else, such as a path, is one word."""
    words = [PROGRAM]
    for part in parts:
        words += part.split() if isinstance(part, str) else [str(part)]
    return words


def attempt(*parts, **options):
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", 300)
    return subprocess.run(command(*parts), stderr=subprocess.PIPE, text=True, check=False, **options)


def run(*parts, **options):
    result = attempt(*parts, **options)
    assert result.returncode == 0, result.stderr
    return result


def shell(script, **options):
    result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, **options)
    assert result.returncode == 0, (script, result.stdout[-2000:], result.stderr[-2000:])
    return result.stdout


def refusal(*parts, **options):
    """The one line with which the command fails."""
    result = attempt(*parts, **options)
    lines = [line for line in result.stderr.splitlines() if "warning:" not in line]
    assert result.returncode in (1, 2) and len(lines) == 1, (result.returncode, result.stderr)
    return lines[0]


def rows(*parts, **options):
    return list(csv.DictReader(io.StringIO(run(*parts, "--csv -", **options).stdout)))


def read_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def without_timing(table):
    return [{key: cell for key, cell in row.items() if key not in ("engine", "seconds")} for row in table]


def grey(path):
    return np.asarray(Image.open(path)).astype(int)


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels, np.uint8)).save(path)


def make_frames(folder="frames", n_frames=4, shape=(13, 21), seed=1):
    """Random frames, in which about half of the pixels move."""
    random = np.random.default_rng(seed)
    frames = random.integers(40, 216, shape) + random.integers(-40, 40, (n_frames, *shape))
    for index, frame in enumerate(frames):
        save(f"{folder}/f{index}.png", frame)
    return frames


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def heed_ctrl_c():
    """For a child process. One that is started in the background would ignore the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def files_here():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def listed(kind):
    return [line.split()[0] for line in run("list", kind).stdout.splitlines()[1:]]


def faulty_driver(fault):
    """An environment whose only OpenCL device is PoCL's, posing as a GPU. faulty_driver.c lists the faults."""
    pocl = Path("/etc/OpenCL/vendors/pocl.icd")
    if "STOCHSIM_TEST_NEEDS_OPENCL" not in os.environ and not (pocl.exists() and "opencl-" in run("devices").stdout):
        pytest.skip("there is no PoCL")
    shell(f"cc -D_GNU_SOURCE -shared -fPIC {ROOT}/tests/apps/faulty_driver.c -o driver.so")
    Path("driver.icd").write_text(os.path.abspath("driver.so"))
    names = {"OCL_ICD_VENDORS": os.path.abspath("driver.icd"), "REAL_DRIVER": pocl.read_text().strip()}
    return os.environ | names | {"DRIVER_FAULT": str(fault)}


def run_python_blocks(page, capsys):
    """Runs a page's Python, and holds it to the output that the page shows."""
    os.symlink(ROOT / "images", "images")
    names = {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M):
        if language == "python":
            exec(block, names)
        elif language == "pycon":
            assert capsys.readouterr().out == block
    assert "sc" in names
