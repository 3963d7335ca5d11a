"""What `make install` leaves, used as its users would."""

import os
import re
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, not_sanitized, run, shell

pytestmark = not_sanitized
MAKE = f"make -C {ROOT} BUILD={Path(PROGRAM).parent} -o all PREFIX=/opt/x"
COMMANDS = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)


@pytest.fixture
def prefix(empty_folder):
    shell(f"{MAKE} DESTDIR=$PWD/stage install")
    return Path("stage/opt/x").resolve()


@pytest.mark.parametrize("is_static", [False, True])
def test_the_manuals_examples_build_against_the_installed_library(prefix, is_static):
    examples = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    outputs = ["0.25 * 0.5 = 0.125\n0.5 * 0.75 = 0.375\n", "1 of 3\n2 of 3\n", "1 found\n", "0.75 0.25\n"]
    outputs += ["24 of 64\n"]
    if is_static:
        for path in prefix.glob("lib/*.so*"):
            path.unlink()
    flags = f"$(pkg-config --define-prefix --cflags --libs {'--static' * is_static} {prefix}/lib/pkgconfig/stochsim.pc)"
    for example, output in zip(examples, outputs, strict=True):
        Path("example.c").write_text(example)
        shell(f"cc -std=c11 -Wall -Wextra -Werror -pedantic example.c {flags} -o example")
        assert len(example.splitlines()) <= 30
        assert shell(f"LD_LIBRARY_PATH={prefix}/lib ./example") == output


@pytest.mark.parametrize("library", ["-D lib/libstochsim.so", "-g lib/libstochsim.a"])
def test_only_the_headers_names_are_exported(prefix, library):
    exported = set(re.findall(r" [A-Z] (\S+)", shell(f"nm --defined-only {library}", cwd=prefix)))
    headers = "".join(path.read_text() for path in prefix.glob("include/stochsim/*.h"))
    header = re.sub(r"typedef \w+ \w+\(", "", headers)
    assert exported == set(re.findall(r"\b(stochsim_\w+)\(", header))


def test_the_library_has_a_soname_and_never_prints_or_exits(prefix):
    assert "[libstochsim.so.1]" in shell("readelf -d lib/libstochsim.so", cwd=prefix)
    used = set(re.findall(r"U (\w+)", shell("nm -D lib/libstochsim.so", cwd=prefix)))
    assert "malloc" in used and not used & {"exit", "_exit", "stdout", "stderr", "printf", "puts", "perror"}


def test_uninstall_removes_every_file(prefix):
    assert (prefix / "share/doc/stochsim/limits.md").exists()
    shell(f"{MAKE} DESTDIR=$PWD/stage uninstall")
    assert not [path for path in prefix.rglob("*") if not path.is_dir()]


def test_the_man_page_has_every_command_and_flag(prefix):
    page = (prefix / "share/man/man1/stochsim.1").read_text().replace("\\-", "-")
    for name in COMMANDS:
        assert f".SS stochsim {name}" in page
        assert all(flag in page for flag in re.findall(r"^  (--[a-z-]+)", run(name, "--help").stdout, re.M))


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("se", "segment sensitivity search selftest"),
        ("sweep segment --resu", "--resume"),
        ("eval sta", "stanh state_machine"),
    ],
)
def test_bash_completes(prefix, typed, offered):
    script = f"""source {prefix}/share/bash-completion/completions/stochsim
        COMP_WORDS=(stochsim {typed}) COMP_CWORD={len(typed.split())}
        _stochsim stochsim "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert shell(script, env=os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"}).strip() == offered
