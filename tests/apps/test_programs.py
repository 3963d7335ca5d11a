"""Programs that we start end when we do. A script stands in for Yosys, and has a child as Yosys has ABC."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import command, not_sanitized, refusal

IN_A_THREAD = "import stochsim, threading; threading.Thread(target=stochsim.module, args=['m.v']).start()"
CATCHING_CTRL_C = """
import signal, stochsim
signal.signal(signal.SIGINT, lambda *_: None)
try:
    stochsim.module('m.v')
except Exception as error:
    print(error)
"""


def with_yosys(script):
    """It answers the question for its version as a Yosys with slang does, and then runs the script here."""
    with open("m.v", "a") as design:
        design.write("module m; endmodule")
    answer = 'if [ "$1" = -T ]; then echo " Yosys 0.69 --best-effort-hierarchy"; exit; fi'
    Path("yosys").write_text(f"#!/bin/sh\n{answer}\ncd {Path.cwd()}\n{script}\n")
    Path("yosys").chmod(0o755)
    return os.environ | {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}


def output_after_signal(words, send, number):
    """The script and its child hold a pipe open, so the pipe's end shows that both have ended."""
    os.mkfifo("alive")
    environment = with_yosys("exec 4>alive; sleep 100 & echo >&4; wait")
    with subprocess.Popen(words, env=environment, start_new_session=True, stdout=subprocess.PIPE) as process:
        with open("alive", "rb", buffering=0) as alive:
            assert alive.read(1) == b"\n"
            send(process.pid, number)
            assert select.select([alive], [], [], 60)[0] and alive.read(1) == b""
        return process.stdout.read()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_they_end_with_the_command(send, number):
    assert output_after_signal(command("eval m.v"), send, number) == b""


@not_sanitized
def test_they_end_with_python():
    assert output_after_signal([sys.executable, "-c", IN_A_THREAD], os.kill, signal.SIGKILL) == b""


@not_sanitized
def test_ctrl_c_ends_yosys_though_python_lives_on():
    assert b"Yosys was killed" in output_after_signal([sys.executable, "-c", CATCHING_CTRL_C], os.killpg, signal.SIGINT)


def test_the_limits_are_tight_only_until_the_design_is_read():
    report = 'echo "$(ulimit -t) $(ulimit -d)" >> limits; %s kill -s XCPU $$'
    message = refusal("eval m.v", env=with_yosys(report % ""))
    assert "limit of 60 s" in message and "never ends" in message
    message = refusal("eval m.v", env=with_yosys(report % "echo stochsim_has_read_the_design >&2;"))
    assert "limit of 3600 s" in message and "never ends" not in message
    Path("m.v").write_text(" " * 2**21)
    refusal("eval m.v", env=with_yosys(report % "") | {"STOCHSIM_YOSYS_LIMITS": "2"})
    limits = [(60, 1536), (60, 1536), (3600, 16384), (2 * 120, 2 * 2560)]
    assert Path("limits").read_text().splitlines() == [f"{seconds} {size << 10}" for seconds, size in limits]
