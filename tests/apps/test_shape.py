"""The source has the shape that docs/architecture.md describes."""

import graphlib
import re
from pathlib import Path

from conftest import PROGRAM, ROOT, shell

SUPPORT = ("sim/support/",)
FILES = (*SUPPORT, "apps/lib/pictures/", "apps/lib/tables/")
# The first folder that holds a file says what it may include, besides the public headers.
MAY_USE = {
    "kernels/": ("kernels/",),
    "sim/support/": SUPPORT,
    "sim/": ("sim/", "kernels/"),
    "sce/": ("sce/", "sim/"),
    "apps/lib/pictures/": (*SUPPORT, "apps/lib/pictures/"),
    "apps/lib/tables/": (*SUPPORT, "apps/lib/tables/"),
    "apps/lib/jobs/": (*FILES, "apps/lib/jobs/"),
    "apps/lib/footage/": (*FILES, "apps/lib/jobs/", "apps/lib/footage/"),
    "apps/lib/": (*SUPPORT, "apps/lib/"),
    "apps/python/": (),
    "apps/cli/base/": (*FILES, "apps/cli/base/"),
    "apps/cli/io/": (*FILES, "apps/cli/io/", "apps/cli/base/"),
    "apps/cli/": (*SUPPORT, "apps/"),
}


def includes():
    for top in ("kernels", "sim", "sce", "apps"):
        for path in sorted((ROOT / top).rglob("*.[ch]")):
            if "sim/include/" not in str(path):
                headers = re.findall(r'#include "(.*)"', path.read_text())
                yield str(path.relative_to(ROOT)), [header for header in headers if header != "stochsim.h"]


def test_folders_depend_as_the_architecture_says():
    for path, headers in includes():
        allowed = next(prefixes for folder, prefixes in MAY_USE.items() if path.startswith(folder))
        assert [header for header in headers if not header.startswith(allowed)] == [], path


def test_no_files_include_each_other_in_a_circle():
    """A .c file and its header count as one."""
    modules = graphlib.TopologicalSorter()
    for path, headers in includes():
        module = Path(path).with_suffix("")
        modules.add(module, *{Path(header).with_suffix("") for header in headers} - {module})
    assert len(list(modules.static_order())) > 100


def test_the_library_neither_prints_nor_exits():
    needed = set(re.findall(r" U (\w+)", shell(f"nm {Path(PROGRAM).parent}/libstochsim.a")))
    assert "malloc" in needed
    assert not needed & {"exit", "_exit", "stdin", "stdout", "stderr", "printf", "puts", "putchar", "perror"}
