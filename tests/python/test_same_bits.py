"""Python, Lua and the command give the same bits."""

import inspect
import io
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import stochsim as sc
from conftest import DEMO, ROOT, grey, listed, read_rows, rows, run, shell
from stochsim import _native

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")
ENGINES = ["reference", "single", "openmp"]
HAS_OPENCL = "opencl-" in run("devices").stdout
WEIGHTS = ROOT / "apps/circuits/examples/neuron-weights.csv"


def points_for(circuit, n_points=37, **settings):
    names, _ = circuit.ports(**settings)
    points = pd.DataFrame(np.random.default_rng(len(names)).random((n_points, len(names))), columns=names)
    points.to_csv("points.csv", index=False)
    return points


def assert_as_in_command(result, name, flags):
    table = pd.read_csv(
        io.StringIO(run("eval", name, flags, "--rows trial --csv -").stdout), float_precision="round_trip"
    )
    assert set(table["output"]) == set(result)
    for output, own in table.groupby("output"):
        found = result[output]
        own = own.sort_values("trial", kind="stable")
        assert own["count"].tolist() == found.count.ravel().tolist()
        assert own["value"].tolist() == found.value.ravel().tolist()
        np.testing.assert_allclose(own["exact"][: found.exact.size], found.exact.ravel(), rtol=1e-12)


@pytest.mark.parametrize("name", listed("elements") + listed("circuits"))
def test_everything_built_in_runs_as_in_the_command(name):
    data = {"w": pd.read_csv(WEIGHTS, comment="#").to_numpy()} if name == "neuron" else {}
    circuit, flags = sc.load(name), "--length 70 --seed 9 --trials 2 --trial 1 --fault-rate 0.02"
    points = points_for(circuit, data=data)
    flags += " --inputs points.csv" * bool(points.size) + f" --data w={WEIGHTS}" * bool(data)
    for engine in ENGINES + ["opencl"] * (HAS_OPENCL and name in ("mul", "fsm", "btanh")):
        settings = {"length": 70, "seed": 9, "trials": 2, "trial": 1, "fault_rate": 0.02, "engine": engine}
        assert_as_in_command(circuit.run(points, data=data, **settings), name, flags)


# What each kind of port is given, in a form that both languages read.
PORTS = {
    "value": "input('{0}')",
    "stream": "sng(input('{0}'))",
    "array of streams": "[sng(input('{0}1')), sng(input('{0}2')), sng(0.3), sng(0.8)]",
    "bus": "bits(input('{0}', <bits=2>))",
    "parallel counter's bus": "parallel_counter([sng(input('{0}1')), sng(input('{0}2')), sng(0.4)])",
}
PARAMS = {
    "resc": "coefficients=[0.1, 0.9, 0.4]",
    "weighted_mux": "weights=[1, 2, 3, 4]",
    "state_machine": "next=" + str([0, 1] * 16) + ", output=[0, 1]",
    "binary_lookup": "values=[3, 1, 0, 2]",
    "gate": "table=0x96",
    "constant": "bit=1",
}


@pytest.mark.parametrize("name", listed("elements"))
def test_every_element_builds_as_in_lua(name):
    function = getattr(sc, name)
    page = run("show", name).stdout
    assert function.__doc__ in page and function.__name__ == name
    in_line = "".join(re.findall(r"^- In: (.*)", page, re.M))
    ports = re.findall(r"`(\w+)` \((?:unipolar |bipolar )?(.*?)\)", in_line)
    coding = ["coding"] * ("- With `coding" in page)
    wanted = [port for port, _ in ports] + re.findall(r"^- Parameter `(\w+)`", page, re.M) + coding
    assert list(inspect.signature(function).parameters) == wanted
    arguments = [PORTS[kind].format(port) for port, kind in ports if not kind.startswith("optional")]
    call = f"{name}({', '.join(arguments + ([f'<{PARAMS[name]}>'] if name in PARAMS else []))})"
    n_results = re.search(r"^- Out: (.*)", page, re.M)[1].count("(")
    lua = call.translate(str.maketrans("[]<>", "{}{}"))
    Path("twin.lua").write_text(f"for i, wires in ipairs({{{lua}}}) do output('y' .. i, wires) end")

    @sc.circuit
    def twin():
        results = eval(re.sub("[<>]", "", call), dict(vars(sc)))
        for index, wires in enumerate(results if n_results > 1 else [results], 1):
            sc.output(f"y{index}", wires)

    points = points_for(twin)
    flags = (
        "--inputs points.csv " * bool(points.size) + "--length 90 --fault-rate 0.03 --source lfsr:steps=16 --trials 2"
    )
    assert_as_in_command(
        twin.run(points, length=90, fault_rate=0.03, source="lfsr:steps=16", trials=2), "twin.lua", flags
    )


def test_every_other_function_builds_as_in_lua():
    Path("all.lua").write_text("""
        local n, w = param("n", 3), data("w")
        local r, q = source("sobol", {dimension = 2}), register(1)
        local a = wire("first", sng(input("a", {bits = 6}), permute(r, {2, 1})))
        local b = sng(input("b"), delay(invert(source()), n))
        local c = resc(input("b"), {fit = math.sqrt, degree = 3})
        c = c | resc(w[2][1], {coefficients = bernstein(math.sin, 2)})
        q:set((a & ~q) ~ stream("s"))
        output("y", mux(q, b, c), {scale = 2, offset = 1})
        output("z", parallel_counter({a, b, c}), {coding = "bipolar"})
        cycles(77)
        exact(function(v) return v.a > v.b, v.s end)""")
    Path("w.csv").write_text("0.1,0.2\n0.7,0.4\n")

    @sc.circuit
    def twin(n=3):
        w = sc.data("w")
        r, q = sc.source("sobol", dimension=2), sc.register(1)
        a = sc.wire("first", sc.sng(sc.input("a", bits=6), sc.permute(r, [2, 1])))
        b = sc.sng(sc.input("b"), sc.delay(sc.invert(sc.source()), n))
        c = sc.resc(sc.input("b"), fit=math.sqrt, degree=3) | sc.resc(w[1][0], coefficients=sc.bernstein(math.sin, 2))
        q.set((a & ~q) ^ sc.stream("s"))
        sc.output("y", sc.mux(q, b, c), scale=2, offset=1)
        sc.output("z", sc.parallel_counter([a, b, c]), coding="bipolar")
        sc.cycles(77)
        sc.exact(lambda a, b, s: (a > b, s))

    data = {"w": [[0.1, 0.2], [0.7, 0.4]]}
    points, flags = points_for(twin, data=data), "--inputs points.csv --data w=w.csv --set n=5 --fault-rate 0.01"
    for circuit in (twin, sc.load("all.lua")):
        assert_as_in_command(circuit.run(points, data=data, params={"n": 5}, fault_rate=0.01), "all.lua", flags)


@pytest.mark.parametrize("source", ["random", "shared", "lfsr", "ramp"])
def test_lengths_batches_streams_and_advances_are_one_run(source):
    circuit, inputs = sc.load("add"), {"a": np.linspace(0, 1, 45), "b": 0.3}
    settings = {"source": source, "fault_rate": 0.05}
    whole = circuit.run(inputs, length=[64, 20, 64], trials=3, **settings)["y"].count
    assert whole.shape == (3, 3, 45) and (whole[0] == whole[2]).all()
    assert (whole[1, 2] == circuit.run(inputs, length=20, trial=2, **settings)["y"].count).all()
    part, place = {"a": inputs["a"][13:40], "b": 0.3}, {"first_lane": 13, "total_lanes": 45}
    assert (circuit.run(part, length=64, trials=3, **place, **settings)["y"].count == whole[0, :, 13:40]).all()
    bits = circuit.streams(part, length=64, trials=3, **place, **settings)["y"]
    assert (bits.sum(-1) == whole[0, :, 13:40]).all()
    packed = circuit.streams(part, length=64, trials=3, packed=True, **place, **settings)["y"]
    assert np.array_equal(packed, np.packbits(bits, axis=-1))
    simulation = circuit.start(27, length=64, trial=1, **place, **settings)
    assert (simulation.advance(part, 9)["y"].count == bits[1, :, :9].sum(-1)).all()
    assert (simulation.advance({}, 55)["y"].count == bits[1, :, 9:].sum(-1)).all() and simulation.cycles == 64


def test_an_elements_switch_takes_a_bool():
    btanh = sc.load("btanh")
    inputs = dict.fromkeys(btanh.ports()[0], 0.1)
    off, on = (btanh.streams(inputs, length=64, params={"read_after": n})["y"] for n in (0, 1))
    assert not np.array_equal(off, on)
    for given, wanted in [(False, off), (True, on), (np.True_, on)]:
        assert np.array_equal(btanh.streams(inputs, length=64, params={"read_after": given})["y"], wanted)
    assert btanh.run(inputs, length=8, params={"read_after": True}).table.param_read_after.tolist() == [1]
    for params in ({"read_after": 2}, {"states": True}):
        with pytest.raises(ValueError, match="number"):
            btanh.run(inputs, params=params)


def test_streams_are_those_of_a_trace():
    table = rows("trace fsm --in current=0.7,previous=0.2 --length 50 --wires *")
    found = sc.load("fsm").streams({"current": 0.7, "previous": 0.2}, length=50, wires=["margin", "moving"])
    assert {name: bits.tolist() for name, bits in found.items()} == {
        name: [row[name] == "1" for row in table] for name in found
    }


@pytest.mark.parametrize("packed", [False, True])
def test_long_streams_come_in_steps(packed, monkeypatch):
    circuit, inputs = sc.load("parallel_counter"), {f"x{i}": [0.2, 0.9] for i in range(1, 5)}
    (whole,) = circuit.streams(inputs, length=99).values()
    assert whole.shape == (2, 3, 99) and (whole.sum(-1) @ [1, 2, 4] == circuit.run(inputs, length=99)["y"].count).all()
    monkeypatch.setattr(sc._simulation, "BITS_IN_AN_ADVANCE", 32 * 16)
    (found,) = circuit.streams(inputs, length=99, packed=packed).values()
    assert np.array_equal(found, np.packbits(whole, axis=-1) if packed else whole)


def test_given_bits_go_through_as_they_are():
    @sc.circuit
    def gated():
        sc.output("y", sc.stream("x") & sc.delay(sc.stream("z")))
        sc.exact(lambda x, z: x * z)

    x, z = np.random.default_rng(1).random((2, 5, 40, 33)) < 0.6
    wanted = x & np.pad(z[0], ((0, 0), (1, 0)))[:, :-1]
    assert np.array_equal(gated.streams({"x": x, "z": z[0]})["y"], wanted)
    y = gated.run({"x": x, "z": z[0]}, length=[10, 33])["y"]
    assert np.array_equal(y.count, [wanted[..., :10].sum(-1), wanted.sum(-1)])
    np.testing.assert_allclose(y.exact, x.mean(-1) * z[0].mean(-1), atol=1e-4)
    assert np.array_equal(gated.signal({"x": x, "z": 1})["y"].count[1:], x.sum(-1)[1:])


@pytest.mark.parametrize("source", ["random", "shared"])
def test_a_signal_is_the_commands(source):
    samples = points_for(sc.load("iir"), 20)
    result = sc.load("iir").signal(samples, length=99, trials=3, source=source)
    assert_as_in_command(result, "iir", f"--signal --inputs points.csv --length 99 --trials 3 --source {source}")
    (wanted,) = rows(f"eval iir --signal --inputs points.csv --length 99 --source {source} --rows summary")
    assert result.table["snr"][0] == pytest.approx(float(wanted["snr"]), abs=2e-6)
    assert result.table["param_weights"][0] == wanted["param_weights"]


def test_errors_cost_and_verilog_are_the_commands():
    mul = sc.load("mul")
    (found,) = mul.run(points_for(mul), length=50).table.to_dict("records")
    (wanted,) = rows("eval mul --inputs points.csv --length 50 --rows summary")
    assert all(found[name] == float(wanted[name]) for name in ("mae", "rmse", "bias", "max_error", "samples"))
    (wanted,) = rows("cost fsm --source lfsr:steps=16")
    assert all(figure == float(wanted[name]) for name, figure in sc.load("fsm").cost(source="lfsr:steps=16").items())
    run("export mul -o theirs --in a=0.25,b=0.5 --length 16")
    assert mul.to_verilog("ours", {"a": 0.25}, length=16) == Path("theirs/mul.v").read_text()
    shell("diff -r ours theirs")
    assert mul.to_dot() == run("show mul --dot").stdout
    assert list(mul.sites(fault_sites="default")) == list(mul.sites("default")) == ["a", "b", "y"]


def test_measures_follow_their_definitions():
    a, b = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 0, 0]]), [[1, 1, 1, 0], [0, 0, 1, 1], [1, 0, 1, 0]]
    assert sc.scc(a, b).tolist() == [1, -1, 0] and sc.zce(a[0], b[2]) == 0
    bits = np.random.default_rng(2).random((3, 35, 50)) < 0.4
    errors = bits.cumsum(-1) / np.arange(1, 51) - 0.4
    np.testing.assert_allclose(sc.progressive_error(bits, 0.4), errors, atol=1e-12)
    np.testing.assert_allclose(sc.progressive_error(bits, -0.2, coding="bipolar"), 2 * errors, atol=1e-12)
    last_bad = ((abs(errors) > 0.123) * np.arange(1, 51)).max(-1)
    np.testing.assert_allclose(sc.stability(bits, 0.4, threshold=0.123), 1 - last_bad / 50)


def test_the_declarations_are_those_that_the_compiler_sees():
    ffi, c, checks = _native.ffi, _native.c, []
    headers = sorted((ROOT / "sim/include/stochsim").iterdir())
    for name in re.findall(r"^} (stochsim_\w+);", "".join(map(Path.read_text, headers)), re.M):
        checks.append(f"sizeof({name}) == {ffi.sizeof(name)}")
        for member, field in ffi.typeof(name).fields if ffi.typeof(name).kind == "struct" else ():
            checks.append(f"offsetof({name}, {member.replace('as_integer', 'as')}) == {field.offset}")
    checks += [
        f"STOCHSIM_{name} == {getattr(c, name)}" for name in ("MAX_LENGTH", "MAX_LANES", "CURVE_POINTS", "RESCALE")
    ]
    lines = [f'#include "{header}"' for header in headers] + [f'_Static_assert({check}, "");' for check in checks]
    Path("check.c").write_text("\n".join(lines))
    shell("cc -fsyntax-only check.c")
    exported = re.findall(r" T stochsim_(\w+)", shell(f"nm -D {Path(sc.__file__).parent}/libstochsim.so"))
    assert len(checks) > 200 and len(exported) > 150 and all(callable(getattr(c, name)) for name in exported)


@pytest.mark.parametrize("name", ["fsm", "xor", "kde"])
def test_segment_is_the_commands(name):
    flags = "--length 33 --history 2 --seed 4 --first-frame 3 --csv out.csv -o masks"
    run(f"segment {DEMO}/frames --truth {DEMO}/truth --circuit", name, flags)
    truths = sorted((DEMO / "truth").iterdir())
    result = sc.segment(
        DEMO / "frames", name, length=33, history=2, seed=4, first_frame=3, truth=[None] * (8 - len(truths)) + truths
    )
    assert np.array_equal(result.masks, [grey(path) > 0 for path in sorted(Path("masks").iterdir())])
    wanted = pd.read_csv("out.csv", float_precision="round_trip").drop(
        columns=["seconds", "origin_digest", "picture_digest"]
    )
    pd.testing.assert_frame_equal(result.table.drop(columns="seconds"), wanted, check_dtype=False)
    assert len(read_rows("out.csv")) == result.totals["frames"][0]
