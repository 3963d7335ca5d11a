"""Has the Makefile build the library and the command, and puts them into the wheel."""

import os
import shutil
import subprocess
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
        if subprocess.call(["make", "-s", f"-j{os.cpu_count()}", f"BUILD={build}", "all"], cwd=self.root):
            raise SystemExit("stochsim's C library could not be built; the cause is above")
        # ctypes needs nothing of one Python version.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        library = (build / "python/stochsim/libstochsim.so").resolve()
        build_data["force_include"][str(library)] = "stochsim/libstochsim.so"
        build_data["shared_scripts"][str(build / "stochsim")] = "stochsim"
        if "STOCHSIM_LICENCES" in os.environ:
            build_data["extra_metadata"][os.environ["STOCHSIM_LICENCES"]] = "licenses"
