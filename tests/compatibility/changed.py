"""The results that differ from the last release's. Every other difference fails `make compatibility`.

To change a result, add a row to the table "Changed results" of docs/changes.md, and an entry here in the same place.
"""

import re
from typing import NamedTuple

from builds import python


class Change(NamedTuple):
    subject: str
    """The first cell of its row in the changelog."""
    scripts: str
    """A regular expression that is found in each script that it affects."""
    results: str
    """One that matches the names of the results that may differ: "printed", FILE, FILE.csv:COLUMN or "superseded"."""
    example: str
    """A script for which one of those does differ."""

    def covers(self, script, result):
        return bool(re.search(self.scripts, script) and re.fullmatch(self.results, result))


COSTS = "gates|flip_flops|source_gates|source_flip_flops|ideal_sources|toggles_per_\\w+|\\w+_per_lane|synthesised_gates"
DELAY = "module d(input clk, input a, output reg y); initial y = 0; always @(posedge clk) y <= a; endmodule"
LOADED = "module d(input clk, rst, input [3:0] seed, output reg [3:0] y);"
LOADED += " always @(posedge clk) y <= rst ? seed : y; endmodule"
PLAIN_CASE = "module d(input a, output reg y); always @* case (a) 1'\\''bx: y = 1; default: y = 0; endcase endmodule"
CHANGES = [
    Change(
        "Costs",
        r"stochsim cost |--cost|\.cost\(|stochsim_estimate_\w*cost|stochsim_network_cost",
        rf"printed|superseded|line:cost|.*\.csv:({COSTS})",
        "stochsim cost fsm --source sobol --csv cost.csv",
    ),
    Change(
        "Exported masks",
        r"stochsim export (fsm|xor)|verilog/fsm",
        r".*(fsm|xor)(_tb)?\.v|bench",
        "stochsim export xor -o .",
    ),
    Change(
        "JPEG pictures",
        r"(?i)\.jpe?g\b",
        r"printed|.*\.png|.*\.csv:(\w+_digest|trivial_\w+|ones|mean_output|mae|rmse|psnr|bias|max_error)",
        "ffmpeg -v error -i images/demo/photo.png a.jpg; stochsim filter gamma a.jpg --circuit binary -o out",
    ),
    Change(
        "Videos in BT.709, BT.2020 or RGB",
        r"-colorspace bt709",
        r"printed|.*\.png",
        """ffmpeg -v error -f lavfi -i color=0xc81e1e:16x16:d=0.04 -vf scale=out_color_matrix=bt709 -colorspace bt709 \\
    -c:v ffv1 -fflags +bitexact clip.mkv
stochsim filter gamma clip.mkv --circuit binary --set exponent=1 -o .""",
    ),
    Change(
        "Python circuits that read a list, a dict or a helper",
        r"levels\[0\] = ",
        "printed",
        python("""levels = [0]
@sc.circuit
def level():
    sc.output("y", sc.sng(sc.input("a")) | sc.sng(levels[0]))
level.run({"a": 0})
levels[0] = 1
print(level.run({"a": 0})["y"].value)"""),
    ),
    Change(
        "A DataFrame given to a network",
        r"\.exact\(frame\[",
        "printed",
        python("""import pandas
frame = pandas.DataFrame({"a": [1.0], "b": [0.0]})
print(sc.nn.Network([sc.nn.Dense([[0.5, 0.25]])], calibrate=frame).exact(frame[["b", "a"]]))"""),
    ),
    Change(
        "ONNX models that squeeze a picture into a signal",
        r"Squeeze",
        "printed",
        python("""import onnx.parser
model = onnx.parser.parse_model('''<ir_version: 7, opset_import: ["": 11]> g (float[1, 1, 1, 4] x) => (float y) {
    signal = Squeeze <axes = [2]> (x)
    y = AveragePool <kernel_shape = [3], pads = [1, 1], count_include_pad = 1> (signal) }''')
print(sc.nn.from_onnx(model).exact([[1, 2, 3, 4]]))"""),
    ),
    Change(
        "Registers that a reset loads from an input bus",
        r"rst \? seed",
        "printed",
        f"echo '{LOADED}' >d.v; stochsim eval d.v --in seed=0.5 --length 4",
    ),
    Change(
        "Stuck-at coverage",
        r"--stuck-at|stuck_at=",
        r"printed|superseded|.*\.csv:.*",
        "stochsim upsets eval binary --fault-sites gate --stuck-at",
    ),
    Change(
        "Warnings of correlation",
        r"grep -c warning",
        "printed",
        "stochsim eval square --source lfsr --length 256 2>&1 | grep -c warning || true",
    ),
    Change(
        "Bool arrays into an imported design's one-bit inputs",
        r"np\.array\(\[True",
        "printed",
        f"echo '{DELAY}' >d.v\n"
        + python('print(sc.load("d.v").run({"a": np.array([True, False, True, True])}, length=4)["y"].count)'),
    ),
    Change(
        "Networks' default source",
        r"(?s)\A(?!.*source=source).*sc\.nn\.",
        r"printed|superseded",
        python("print(sc.nn.Network([sc.nn.Dense([[0.5, 0.3]])], sc.nn.Apc()).run([[0.2, 0.6]], length=64).value)"),
    ),
    Change(
        "`Hybrid` networks and `sc.matmul`",
        r"Hybrid\(\)|sc\.matmul",
        r"printed|superseded|.*\.csv:.*",
        python('print(sc.matmul([[1, 0.01]], [[1], [0.01]], length=64, source="sobol"))'),
    ),
    Change(
        "`SplitOr` networks",
        r"SplitOr\(\), x\)",
        r"printed|.*\.csv:.*",
        python("""x = np.full((1, 8), 0.25)
print(sc.nn.Network([sc.nn.Dense(2 * x)], sc.nn.SplitOr(), x).run(x, source="sobol").value)"""),
    ),
    Change(
        "Imported Verilog",
        r"\.s?v\b",
        r"printed|superseded|.*\.csv:(circuit_digest|yosys_version)",
        f"echo '{PLAIN_CASE}' >d.v; stochsim eval d.v --in a=0 --length 1",
    ),
    Change(
        "Charts",
        r"sc\.plot\.error",
        r"error\.png",
        python('sc.plot.error(sc.load("mul").run({"a": 0.5, "b": 0.5}, length=[16, 64])).figure.savefig("error.png")'),
    ),
    Change("The count that `selftest` prints", r"stochsim selftest", "printed", "stochsim selftest --engine single"),
]


def assert_listed(script, differences):
    unlisted = sorted(name for name in differences if not any(change.covers(script, name) for change in CHANGES))
    assert not unlisted, f"{unlisted} differ from the release's, and no entry of changed.py says so, in\n{script}"
