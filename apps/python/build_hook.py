"""Has the Makefile build the library and the command, and puts them into the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):  # type: ignore[misc]
    """`make wheel` sets STOCHSIM_BUILD to a build that it has made, and STOCHSIM_LICENCES to a folder to include."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise SystemExit("stochsim has no editable install; run make, and put build/python on PYTHONPATH")
        tools = {"make": "make", os.environ.get("CC", "cc").split()[0]: "gcc", "pkg-config": "pkg-config"}
        missing = [package for program, package in tools.items() if not shutil.which(program)]
        if missing:
            raise SystemExit(f"Missing, by their Debian names: {' '.join(missing)}. See docs/install.md.")
        self._scratch = tempfile.TemporaryDirectory()
        build = Path(os.environ.get("STOCHSIM_BUILD", self._scratch.name))
        command = ["make", "-s", f"-j{os.cpu_count()}", f"BUILD={build}", f"PYTHON={sys.executable}", "all"]
        if subprocess.call(command, cwd=self.root):
            raise SystemExit("stochsim's C library could not be built; the cause is above")
        # cffi loads the library when the package is imported, so one wheel serves every version of Python.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        for made in ("stochsim/libstochsim.so", "stochsim/_declarations.py"):
            build_data["force_include"][str((build / "python" / made).resolve())] = made
        build_data["shared_scripts"][str(build / "stochsim")] = "stochsim"
        if "STOCHSIM_LICENCES" in os.environ:
            build_data["extra_metadata"][os.environ["STOCHSIM_LICENCES"]] = "licenses"
