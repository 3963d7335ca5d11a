"""A file and a built-in circuit of one name."""

from pathlib import Path

import pytest
from conftest import rows, run


@pytest.mark.parametrize("name", ["mul", "umul", "xor", "fir"])
def test_a_file_comes_before_a_built_in_of_its_name(name):
    built_in = run("show", name).stdout
    Path(name).touch()
    assert run("show", name).stdout == built_in
    Path(name).write_text("output('mine', constant(1))")
    assert rows("eval", name, "--length 4")[0]["output"] == "mine"
    assert f"using the file {name}" in run("eval", name, "--length 4").stderr
