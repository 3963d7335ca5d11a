"""The examples in the last release's manual still run, and give the same results."""

import re
import shutil
from pathlib import Path

import pytest
from builds import RELEASE, Builds, needs_release, python
from changed import assert_listed
from conftest import ROOT

pytestmark = needs_release
PAGES = [RELEASE / "README.md", *sorted(RELEASE.glob("docs/*.md"))]


def blocks_in(page, *languages):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M) if page.exists() else []
    return [(language, block) for language, block in blocks if language in languages]


def pages_with(*languages):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks_in(p, *languages)], ids=lambda page: page.stem)


@pages_with("sh", "bash")
def test_the_shell_examples(page):
    """A `bash` block needs the reader's own files or hardware, so only its flags are tried, except with Verilog."""
    builds = Builds()
    for language, block in blocks_in(page, "sh", "bash", "lua", "verilog"):
        if language in ("lua", "verilog"):
            builds.write(re.match(r"(?:--|//) (\w+\.\w+)", block)[1], block)
        elif language == "sh" or re.match(r"stochsim eval \w+\.v |iverilog ", block):
            assert_listed(block, builds.differences(block))
        else:
            for words in re.findall(r"\bstochsim ([^|>#\n]*)", block.replace("\\\n", "")):
                builds.new.run(f"stochsim {words} --help")


@pages_with("python")
def test_the_python_examples(page):
    """A page's blocks build on each other, so they run as one program."""
    builds = Builds()
    for _, block in blocks_in(page, "lua", "verilog"):
        builds.write(re.match(r"(?:--|//) (\w+\.\w+)", block)[1], block)
    script = python("".join(block for _, block in blocks_in(page, "python")) + "print(0)")
    assert_listed(script, builds.differences(script))


def c_programs():
    examples = [block for _, block in blocks_in(RELEASE / "docs/library.md", "c")]
    return [*examples, (ROOT / "tests/compatibility/client.c").read_text()]


@pytest.mark.parametrize("source", c_programs(), ids=range(len(c_programs())))
def test_a_c_program_runs_on_todays_library_and_compiles_against_todays_headers(source):
    builds = Builds()
    Path("example.c").write_text(source)
    compiler = "cc -std=c11 -Wall -Wextra -Werror -pedantic ../example.c"
    builds.old.run(f"{compiler} -I{RELEASE}/sim/include {builds.old.build}/libstochsim.so.1 -o ../built-then")
    builds.new.run(f"{compiler} -I{ROOT}/sim/include {builds.new.build}/libstochsim.so.1 -o ../built-now")
    printed = builds.new.run("../built-then")
    assert printed and printed == builds.new.run("../built-now")
    old, new = builds.old.run("../built-then").splitlines(), printed.splitlines()
    assert_listed(source, {f"line:{a.split()[0]}" for a, b in zip(old, new, strict=True) if a != b})


def test_the_library_keeps_every_call():
    builds = Builds()
    names = "nm -D --defined-only -j $LD_LIBRARY_PATH/libstochsim.so.1"
    assert set(builds.old.run(names).split()) - set(builds.new.run(names).split()) == set()


def test_the_releases_package_runs_on_todays_library():
    """It declares nearly every call and struct by itself, so it tries the whole binary interface."""
    builds = Builds()
    package = shutil.copytree(RELEASE / "build/python", Path("package").resolve())
    shutil.copy(builds.new.build / "libstochsim.so.1", package / "stochsim/libstochsim.so")
    builds.new.environment["PYTHONPATH"] = str(package)
    pages = (RELEASE / f"docs/{name}.md" for name in ("python", "networks", "upsets"))
    script = python("".join(block for page in pages for _, block in blocks_in(page, "python")))
    assert_listed(script, builds.differences(script))
