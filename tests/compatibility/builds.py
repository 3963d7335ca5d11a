"""Runs a script on the last release and on this build, and says what differs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, read_rows
from PIL import Image

RELEASE = Path(os.environ["STOCHSIM_RELEASE"])
needs_release = pytest.mark.skipif(not RELEASE.is_dir(), reason="the git history, which holds the release, is absent")
# These say where a row was made, or serve only to resume. A warning is advice, and its words may change.
NOT_RESULTS = {"version", "engine", "seconds", "origin_digest", "warning"}
# The changelog's upgrade steps name these. A resumed file keeps them.
REMOVED_COLUMNS = {"lfsr_starts", "adder_depths"}
RENAMED_COLUMNS = {"in_sample": "sample"}
TIMINGS = re.compile(r"^engine .*|, [\d.]+ s$", re.M)
NUMBER = re.compile(r"-?\d[\d.]*(?:e[+-]\d+)?")


def results_in(path, name):
    """Each column of a CSV file is a result called NAME:COLUMN. Any other file is one result."""
    if path.suffix == ".csv" and (rows := read_rows(path)):
        columns = rows[0].keys() - NOT_RESULTS - REMOVED_COLUMNS
        return {f"{name}:{RENAMED_COLUMNS.get(column, column)}": [row[column] for row in rows] for column in columns}
    if path.suffix == ".png":
        return {name: np.asarray(Image.open(path)).tolist()}
    if path.suffix == ".v":
        return {name: re.sub(r"\s*//.*", "", path.read_text()).split()}
    return {name: re.sub(rb"stochsim \d+\.\d+\.\d+", b"", path.read_bytes())}


class Build:
    """One build's command and package, in a folder that has the release's sample files."""

    def __init__(self, name, build):
        self.folder, self.build = Path(name).resolve(), build
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for samples in ("images", "apps", "tests"):
            (self.folder / samples).symlink_to(RELEASE / samples)
        self.environment = os.environ | {
            "PATH": f"{build}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(build),
            "PYTHONPATH": str(build / "python"),
            "PYTHON": sys.executable,
            "MPLBACKEND": "agg",
        }

    def _files(self):
        paths = (Path(folder, name) for folder, _, names in os.walk(self.folder) for name in names)
        return {(path, path.stat().st_mtime_ns) for path in paths}

    def attempt(self, script):
        words = ["bash", "-euo", "pipefail", "-c", script]
        return subprocess.run(words, cwd=self.folder, env=self.environment, capture_output=True, text=True)

    def run(self, script):
        result = self.attempt(script)
        assert result.returncode == 0, (self.folder.name, script, result.stderr[-2000:])
        return result.stdout

    def results_of(self, script):
        """The files that the script writes, and as "printed" the numbers in each line that it prints."""
        before = self._files()
        printed = re.sub(r"^.*(warning|note):.*", "", TIMINGS.sub("", self.run(script)), flags=re.M)
        if script.rstrip().endswith("--csv -"):
            (self.folder / "printed.csv").write_text(printed)
            printed = ""
        results = {"printed": list(filter(None, map(NUMBER.findall, printed.splitlines())))}
        for path, _ in sorted(self._files() - before):
            results |= results_in(path, str(path.relative_to(self.folder)))
        return results


class Builds:
    def __init__(self):
        self.old, self.new = Build("old", RELEASE / "build"), Build("new", Path(PROGRAM).parent)

    def write(self, name, text):
        for build in (self.old, self.new):
            (build.folder / name).write_text(text)

    def differences(self, script):
        """The names of the release's results that this build does not give. It may add lines, columns and files."""
        old, new = self.old.results_of(script), self.new.results_of(script)
        assert any(old.values()), f"{script} gives nothing to compare"
        new["printed"] = [line for line in new["printed"] if line in old["printed"]]
        return {name for name, result in old.items() if new.get(name) != result}


def python(code):
    """As a script."""
    return f"$PYTHON - <<'END'\nimport numpy as np, stochsim as sc\n{code}\nEND\n"
