"""What a design reads is never replaced, and a design that never ends is refused."""

from pathlib import Path

import pytest
from conftest import refusal, run

SOURCES = {
    "rtl/halve.v": """`include "more parts/width.vh"
        module halve #(parameter WITH = 0) (input [`WIDTH:0] a, output y, output z);
            reg rom[0:3];
            initial $readmemb("rom.csv", rom);
            halve_tb part(rom[a], y);
            generate if (WITH) extra other(a[0], z); else assign z = 0; endgenerate
        endmodule""",
    "rtl/more parts/width.vh": "`define WIDTH 1\n",
    "rtl/rom.csv": "0\n1\n1\n0\n",
    "rtl/halve_tb.v": "// Written by stochsim 1.1.0.\nmodule halve_tb(input a, output y); assign y = ~a; endmodule",
    "rtl/extra.v": "module extra(input a, output y); assign y = a; endmodule",
    "rtl/halve.lua": """local m = module("halve.v", { params = { WITH = param("WITH", 0) } })
        output("y", m{ a = { sng(input("a")), 1 } }.y)""",
}


@pytest.mark.parametrize("circuit", ["rtl/halve.v", "rtl/halve.lua"])
def test_no_output_replaces_a_file_that_was_read(circuit):
    for name, text in SOURCES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("links").mkdir()
    Path("links/halve_tb.v").hardlink_to("rtl/halve_tb.v")
    for job, *flags in [
        ("export", "-o rtl --overwrite"),
        ("export", "-o links"),
        ("eval", "--csv", Path("rtl/more parts/width.vh")),
        ("cost", "--csv rtl/rom.csv"),
        ("upsets eval", "--length 2 --csv rtl/rom.csv"),
        ("eval", "--csv rtl/halve_tb.v"),
        ("sweep eval", "--set WITH=0,1 --overwrite --csv rtl/extra.v"),
    ]:
        assert "would overwrite this input" in refusal(job, circuit, *flags), (job, flags)
    assert {name: Path(name).read_text() for name in SOURCES} == SOURCES
    for _ in range(2):
        run("export", circuit, "-o out --length 4")


def test_a_loop_that_never_ends_is_refused():
    Path("endless.v").write_text(
        """module ones(input [15:0] x, output reg [4:0] y);
            integer i;
            always @* begin y = 0; for (i = 15; i >= 0; i = i + 1) y = y + x[i]; end
        endmodule"""
    )
    assert "never ends" in refusal("eval endless.v")
