"""uGEMM's units, bit for bit against the paper's definitions and against UnarySim's own output."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import SHARED, needs_shared, rows

LAYER = """
local C = { coding = param("coding", "unipolar") }
local x, w, start = data("x"), data("w"), param("start", 0)
local r = param("ramp", false) and source("ramp", { period = 256 }) or source("sobol", { dimension = 1 })
local function generate(value, numbers) return sng(value, numbers, { bits = 8, coding = C.coding }) end
local terms = { generate(w[#w], source("sobol", { dimension = 1, start = start })) }
for i = 1, #x do terms[i + 1] = umul(generate(x[i], r), w[i], { bits = 8, start = start, coding = C.coding }) end
local y = (param("scaled", false) and usadd or unsadd)(parallel_counter(terms), C)
output("y", y, C)
output("relu", urelu(y, 4), { coding = "bipolar" })
"""


def simulate(x, weights, bias, **params):
    Path("layer.lua").write_text(LAYER)
    np.savetxt("x.csv", x)
    np.savetxt("w.csv", [*weights, bias])
    settings = ",".join(f"{name}={str(value).lower()}" for name, value in params.items())
    table = rows("trace layer.lua --data x=x.csv --data w=w.csv --length 256 --wires y+relu --set", settings)
    return ["".join(row[name] for row in table) for name in ("y", "relu")]


def by_definition(x, weights, bias, coding, scaled, ramp, start):
    def sobol(index):
        return int(f"{index ^ index >> 1:016b}"[::-1][:8], 2)

    bipolar, n = coding == "bipolar", len(x) + 1
    x, weights, bias = (np.rint((np.add(v, 1) / 2 if bipolar else np.array(v)) * 256) for v in (x, weights, bias))
    seen, held, counter, y, relu = np.zeros((len(x), 2), int), 0, 8, "", ""
    for t in range(256):
        count = int(bias > sobol(start + t))
        for i, bit in enumerate(map(int, x > (t if ramp else sobol(t)))):
            exceeds = weights[i] > sobol(start + seen[i, bit])
            count += exceeds if bit else bipolar and not exceeds
            seen[i, bit] += 1
        held += count - (0 if scaled or not bipolar else (n - 1) / 2)
        emits = int(held >= n if scaled else held > 0)
        held -= emits * (n if scaled else 1)
        rectified = int(counter < 8 or emits)
        counter = min(max(counter + 2 * rectified - 1, 0), 15)
        y, relu = y + str(emits), relu + str(rectified)
    return [y, relu]


@pytest.mark.parametrize("case", range(16))
def test_a_neuron_follows_the_definitions(case):
    params = {"coding": "bipolar" if case & 1 else "unipolar", "scaled": bool(case & 2), "ramp": bool(case & 4)}
    x, weights = np.random.default_rng(case).uniform(-(case & 1), 1, (2, 2 + case % 7))
    assert simulate(x, weights / 2, 0.1, start=case >> 3, **params) == by_definition(
        x, weights / 2, 0.1, start=case >> 3, **params
    )


@needs_shared
def test_a_layer_gives_unarysims_bits():
    traces = json.loads((SHARED / "reference/layer-traces/fsulinear.json").read_text())
    cases = [case for case in traces["cases"] if case["layer"] == "FSULinearuGEMM"]
    assert len(cases) == 8
    for case in cases:
        values = traces["values"][case["mode"]]
        params = {"coding": case["mode"], "scaled": case["scaled"], "ramp": case["input_source"] == "ramp"}
        for sample, output in np.ndindex(3, 4):
            y, relu = simulate(values["x"][sample], values["weight"][output], values["bias"][output], **params)
            assert y == case["output_bits"][sample][output]
            assert "relu_bits" not in case or relu == case["relu_bits"][sample][output]


def test_the_temporal_rectifier_is_exact():
    table = rows("eval urelu --set temporal=1,depth=6 --source ramp --length 64 --grid 64")
    assert [float(row["mean"]) for row in table] == [max(i / 32 - 1, 0) for i in range(64)]
