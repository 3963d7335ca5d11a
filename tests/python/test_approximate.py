"""Circuits from functions. A simulation checks the error that each one states."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest
import stochsim as sc
from conftest import refusal, rows, run

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")


def simulated_error(circuit, function, domain=(0, 1), length=1 << 16):
    """On the points of the fit. The noise of ideal streams is at most 0.5 / sqrt(length) of the output's scale."""
    names, (output,) = circuit.ports()
    n_steps = [1, 1000, 32, 10][len(names)]
    places = np.arange(1, 1001) / 1000 if len(names) == 1 else np.linspace(0, 1, n_steps)
    axes = np.meshgrid(*[domain[0] + places * (domain[1] - domain[0])] * len(names))
    found, wanted = circuit.run(dict(zip(names, axes, strict=True)), length=length)[output], function(*axes)
    assert found.exact == pytest.approx(wanted, abs=0.02 * np.abs(wanted).max())
    return np.linalg.norm(found.value - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize(
    "function, settings",
    [
        (np.sin, {"error": 0.02}),
        (np.sqrt, {"method": "resc"}),
        (np.tanh, {"method": "fsm", "domain": (-4, 4), "error": 0.05}),
        (np.exp, {"domain": (-2, 2), "method": "fsm", "states": 16}),
        (lambda x, y: np.hypot(x, y) / 2, {"method": "resc", "degree": 3}),
        (lambda u, v: u * u / (1 + v), {"method": "fsm", "states": 3}),
        (lambda a, b, c: np.sqrt((a + 2 * b + 5 * c) / 8), {"degree": 2}),
        (lambda a, b: 3 - 5 * a * (1 - b / 2), {"method": "gates", "error": 0.1}),
    ],
)
def test_a_simulation_has_the_stated_error(function, settings):
    circuit = sc.approximate(function, **settings)
    stated = circuit.summary
    assert stated["relative_error"] < settings.get("error", 0.1)
    found = simulated_error(circuit, function, settings.get("domain", (0, 1)))
    assert found == pytest.approx(math.hypot(stated["relative_error"], stated["stream_error"] / 8**0.5), abs=0.003)
    assert stated["total_error"] == pytest.approx(math.hypot(stated["relative_error"], stated["stream_error"]), rel=0.2)


@pytest.mark.parametrize(
    "formula, area, n_streams",
    [("1 - x*y", 2, 2), ("x*y*(1-z)", 4, 3), ("2*x*(1-x)", 5, 2), ("x", 0, 1), ("7/8", 3, 3), ("0.5", 0, 1)],
)
def test_an_exact_tree_has_the_area_worked_out_on_paper(formula, area, n_streams):
    found = sc.approximate(formula, error=1e-5).summary
    assert (found["method"], found["core_area"], found["streams"]) == ("gates", area, n_streams)


def test_the_core_of_resc_is_its_counter_and_multiplexers():
    # A half adder is an XOR and an AND, and three coefficients take two multiplexers.
    found = sc.approximate("0.1 + x*x/2 + x/5", degree=2).summary
    assert (found["core_area"], found["streams"], found["input_streams"]) == (5 + 3 + 2 * 5, 5, 2)


def test_the_range_takes_in_the_lower_end():
    total = sc.approximate("x+y+z", method="resc")
    assert (total.summary["scale"], total.summary["offset"]) == (3, 0)
    assert total.run(dict.fromkeys("xyz", 0))["f"].value == 0
    assert sc.approximate("x", domain=(-2, 2), error=0.0005).summary["core_area"] == 0
    assert sc.approximate(lambda x, y: x * math.exp(math.log(y)), error=1e-5).summary["core_area"] == 3


@pytest.mark.parametrize(
    "function, wanted",
    [(lambda x, y: np.mean([x, y]), 0.5), (lambda x, y: np.sort([x, y])[0], 0.125), (lambda x, y: max(x, y), 0.875)],
)
def test_a_function_of_single_numbers_is_not_given_arrays(function, wanted):
    found = sc.approximate(function, degree=4).run({"x": [0.125, 0.875], "y": [0.875, 0.125]})["z"]
    assert found.exact.tolist() == [wanted, wanted]
    assert found.value == pytest.approx(wanted, abs=0.05)


def test_a_constant_comes_from_fair_bits():
    circuit = sc.approximate(0.3, error=0.001)
    share = circuit.run(source="vdc", length=1 << circuit.summary["streams"])["y"].value
    assert abs(share / 0.3 - 1) == pytest.approx(circuit.summary["relative_error"], abs=1e-6)
    assert circuit.summary["relative_error"] <= 0.001


def test_no_method_is_smaller_than_the_one_chosen_and_the_whole_cost_may_choose_another():
    settings = {"error": 0.03, "source": "lfsr:steps=16", "length": 256}
    by_method = [sc.approximate("tanh(pi*x)", method=name, **settings).summary for name in ("gates", "resc", "fsm")]
    assert sc.approximate("tanh(pi*x)", **settings).summary["core_area"] == min(s["core_area"] for s in by_method)
    whole = sc.approximate("tanh(pi*x)", objective="whole", **settings).summary
    costs = [found["gates"] + found["flip_flops"] for found in (whole, *by_method)]
    assert costs[0] == min(costs) < costs[1]


def test_the_command_writes_a_circuit_with_its_model_and_keeps_other_files():
    (row,) = rows("approximate math.sin(x) --error 0.02 -o sine.lua")
    ours = sc.approximate(math.sin, error=0.02)
    assert (row["method"], row["core_area"], row["streams"], row["gates"]) == (
        "gates",
        "7",
        "5",
        str(ours.summary["gates"]),
    )
    assert float(row["relative_error"]) == ours.summary["relative_error"]
    assert Path("sine.lua").read_text().startswith(ours.lua)
    assert float(rows("eval sine.lua --in x=0.5")[0]["exact"]) == math.sin(0.5)
    assert run("approximate exp(x) --domain -2..2 --degree 4").stdout.count("range = { -2, 2 }") == 1
    run("approximate cos(x) -o sine.lua")
    Path("mine.lua").write_text("-- A week's work.")
    assert "mine.lua" in refusal("approximate x -o mine.lua")
    assert Path("mine.lua").read_text() == "-- A week's work."


def test_it_is_an_ordinary_circuit():
    circuit = pickle.loads(pickle.dumps(sc.approximate(lambda level: level**2 + 1, domain=(0, 2), degree=2)))
    assert circuit.run({"level": 1.5})["y"].exact == 3.25
    assert sc.search(circuit, grid=16, source="sobol", length=64, candidates=20)["mae"][0] < 0.05
    assert "level_value" in circuit.to_verilog(source="sobol", length=16)
    with pytest.raises(ValueError, match="level must be from 0 to 2, not 3"):
        circuit.run({"level": 3})


def test_a_state_machine_gives_its_state():
    @sc.circuit
    def machines():
        x = sc.stream("x")
        sc.output("cycle", sc.state_machine(x, next=[[0, 1], [1, 2], [2, 0]], start=0, state=True))
        sc.output("counter", sc.state_machine(x, next=[[0, 1], [0, 2], [1, 2]], state=True))

    bits = machines.streams({"x": np.array([1, 1, 0, 1, 0, 0, 0, 1], bool)})
    assert list([1, 2] @ bits["cycle"]) == [0, 1, 2, 2, 0, 0, 0, 0]
    assert list([1, 2] @ bits["counter"]) == [1, 2, 2, 1, 2, 1, 0, 0]


@pytest.mark.parametrize(
    "words, message",
    [
        ("abs(x-0.5) --method resc --error 0.001", "the closest, by the method resc with degree 16"),
        ("log(x-0.5)", "no finite value at x = 0.001"),
        ("sin(x", "not one Lua expression"),
        ("x)end;print(1)--", "not one Lua expression"),
        ("os.execute('ls')", "'os'"),
        ("(function()while(1)do;end;end)()", "the formula"),
        ("x*y --source sobol/sobol", "one kind"),
        ("sin(4*pi*x) --method gates", "the closest, by the method gates"),
        ("x --error 2", "2% is 0.02"),
        ("x --domain 1..0", "the lower first"),
        ("x --method gates --degree 3", "degree is for the method resc"),
        ("x*y*z --degree 9", "from 1 to 4"),
        ("0.3 --method fsm", "use the method gates"),
    ],
)
def test_what_cannot_be_made_is_refused(words, message):
    assert message in refusal("approximate", words, "-o made.lua")
    assert not Path("made.lua").exists()
