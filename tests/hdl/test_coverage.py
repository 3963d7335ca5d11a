"""Stuck-at coverage of imported designs, none of which has redundant logic."""

from pathlib import Path

import pytest
from conftest import rows

MEND = "(input a, input b, input c, output y); wire both = b & c; assign y = a ^ both;"
CASES = [
    (MEND, "--in a=0.5,b=0.5,c=0.5 --source sobol --length 256", "", 1, 5),
    (MEND, "--source sobol --length 256", "all", 8, 5),
    ("(input [7:0] d, output y); assign y = &d[3:0] ^ ^d[7:4];", "--length 1", "all", 256, 9),
    ("(input [63:0] d, input e, output y); assign y = ^d ^ e;", "--length 1", "random", 4096, 66),
    # Only an input that changes shows these faults.
    (
        "(input clk, input a, output y); reg q = 1; always @(posedge clk) q <= a; assign y = a & ~q;",
        "--length 16",
        "random",
        4096,
        3,
    ),
]


@pytest.mark.parametrize(("design", "flags", "vectors", "n_points", "n_sites"), CASES)
def test_every_stuck_fault_is_detected(design, flags, vectors, n_points, n_sites):
    Path("m.v").write_text(f"module m{design} endmodule\n")
    found = rows("upsets eval m.v --stuck-at", flags)
    assert [row["detected"] for row in found] == ["1"] * 2 * n_sites
    assert (found[0]["coverage"], found[0]["vectors"], found[0]["points"]) == ("1", vectors, str(n_points))
