"""Outside programs check the exported hardware, and through it the simulator."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, listed, rows, run
from stochsim import nn

RANDOM = ROOT / "tests/circuits/random.lua"
WEIGHTS = f"--data w={ROOT}/apps/circuits/examples/neuron-weights.csv"


def tool(*words):
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def export(*parts):
    run("export", *parts, "-o v")
    (bench,) = Path("v").glob("*_tb.v")
    return bench.with_name(bench.name[:-5] + ".v"), bench


def simulate(module, bench):
    compiled = tool("iverilog", "-g2005", "-Wall", "-o", "bench", module, bench)
    assert (compiled.returncode, compiled.stdout) == (0, "")
    return tool("vvp", "bench")


def check(*parts):
    module, bench = export(*parts)
    result = simulate(module, bench)
    assert result.returncode == 0 and result.stdout.endswith("PASS\n"), result.stdout
    # A file is named after its circuit, which may not be a Verilog name.
    name = re.search(r"^module (\w+)", module.read_text(), re.M)[1]
    lint = tool("verilator", "--lint-only", "-Wall", module.rename(f"{name}.v"))
    assert lint.returncode == 0, lint.stdout
    return result.stdout


@pytest.mark.parametrize("source", ["random", "lfsr:steps=3"])
@pytest.mark.parametrize("name", listed("elements") + listed("circuits"))
def test_every_element_and_circuit(name, source):
    check(name, "--length 100 --source", source, WEIGHTS)


@pytest.mark.parametrize("length", [1, 2, 64, 300])
@pytest.mark.parametrize(
    "source",
    [
        "shared",
        "lfsr:width=4:zero",
        "lfsr:width=32",
        "sobol",
        "sobol:scramble",
        "vdc",
        "halton",
        "ramp",
        "ramp:period=7",
        "ramp:centred",
        "ramp:period=8:centred",
        "rotation",
    ],
)
def test_every_source_counts_as_eval_does(source, length):
    job = f"add --in a=0.3,b=1 --length {length} --source {source}"
    assert f"y ones={rows('eval', job, '--rows trial')[0]['count']}\n" in check(job)


@pytest.mark.parametrize("faults", ["", "--fault-sites source --fault-rate 0.01"])
@pytest.mark.parametrize(
    "source",
    [
        "lfsr:width=8:seed=5/copy:of=1:order=8+7+6+5+4+3+2+1:invert=1+3:delay=2",
        "sobol:order=2+1:delay=1/sobol:dimension=3:invert=2",
        "shared:invert=1/copy:of=1:delay=3",
    ],
)
def test_sources_with_wiring(source, faults):
    faults = faults.replace("source", "all") if source.startswith("shared") else faults
    check("mul --length 300 --in a=0.3,b=0.6 --source", source, faults)


@pytest.mark.parametrize("case", range(30))
def test_random_netlists(case):
    check(RANDOM, f"--set case={case} --in a=0.4,b=0.7,current=0.2 --length 120 --seed {case}")


@pytest.mark.parametrize("model", ["flip", "set", "clear", "stuck0", "stuck1", "burst"])
@pytest.mark.parametrize("circuit", ["fsm --states 12", "binary"])
def test_faults_are_replayed(circuit, model):
    job = f"{circuit} --in current=0.25,previous=0.5 --length 200"
    job += f" --trial 45 --fault-rate 0.1 --fault-sites all --fault-model {model}"
    assert f"moving ones={rows('eval', job, '--rows trial')[0]['count']}\n" in check(job)


@pytest.mark.parametrize(
    "faults",
    [
        "--protect tmr",
        "--protect tmr --fault-rate 0.01 --fault-sites all+gate+value",
        "--fault-rate 0.01 --fault-sites source+value --fault-model burst",
        "--fault-rate 0.05 --fault-sites source+gate --fault-model stuck1 --fault-scope chip",
    ],
)
def test_protection_and_later_classes_are_replayed(faults):
    job = f"fsm --in current=0.25,previous=0.5 --length 100 --trial 45 --source sobol {faults}"
    assert f"moving ones={rows('eval', job, '--rows trial')[0]['count']}\n" in check(job)


def test_a_count_holds_all_ones():
    assert "y ones=256\n" in check("sng --in x=1 --length 256")


@pytest.mark.parametrize("protect", ["none", "tmr"])
@pytest.mark.parametrize(("threshold", "is_above"), [(5, 1), (63, 1), (64, 0), (200, 0)])
def test_the_comparison_of_above_is_built(threshold, is_above, protect):
    """The pixels differ by 64 levels, and a ramp of 256 cycles counts that exactly."""
    job = f"xor --threshold {threshold} --in current=0.5,previous=0.25 --source ramp --length 256 --protect {protect}"
    assert f"difference ones=64\ndifference above={is_above}\n" in check(job)


def test_above_follows_scale_and_coding():
    Path("masks.lua").write_text(
        """local x = sng(input("x"))
        output("falling", x, { scale = -2, offset = 1, above = 0.4 })
        output("bipolar", x, { coding = "bipolar", above = -0.4 })
        output("plain", x)
        output("never", x, { above = 7 })
        output("always", x, { above = -7 })"""
    )
    for x, wanted in (0.25, "1001"), (0.5, "0101"):
        assert re.findall(r"above=(.)", check(f"masks.lua --in x={x} --source ramp --length 64")) == list(wanted)


def test_a_wrong_comparison_fails():
    module, bench = export("xor --threshold 63 --in current=0.5,previous=0.25 --source ramp --length 256")
    module.write_text(module.read_text().replace(">= 9'd64", ">= 9'd65"))
    assert "FAIL" in simulate(module, bench).stdout


def test_names_stay_text():
    names = [
        "module",
        "clock",
        "n5",
        "9 lives",
        "a-b",
        "a_b",
        '"); $finish; //',
        "%d \\ `x",
        "größe",
        "logic",
        "cycle",
        "odd",
        "unused",
        "kept",
    ]
    Path("odd.lua").write_text(
        "".join(f"output([[{name}]], wire([[{name}]], sng(input([[{name}]]))))" for name in names)
    )
    printed = check("odd.lua --length 20 --source sobol")
    assert all(f"{name} ones=" in printed for name in names) and " kept," in Path("odd.v").read_text()
    Path("odd.dot").write_text(run("show odd.lua --dot").stdout)
    assert tool("dot", "-Tsvg", "odd.dot").stdout.count('class="node"') == 4 * len(names)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("select1 ? current", "select2 ? current"), ("5'd31", "5'd20"), ("moving_count + ", "moving_count - ")],
)
def test_a_broken_module_fails(right, wrong):
    module, bench = export("fsm --in current=0.6,previous=0.45 --length 2000")
    assert right in module.read_text()
    module.write_text(module.read_text().replace(right, wrong))
    result = simulate(module, bench)
    assert result.returncode != 0 and "FAIL" in result.stdout and "PASS" not in result.stdout


@pytest.mark.parametrize("name", listed("circuits")[:16])
def test_yosys_finds_no_latch_and_about_the_estimated_cost(name):
    job = f"{name} --source lfsr --length 1024"
    module, _ = export(job)
    log = tool("yosys", "-p", f"read_verilog {module}; proc; check -assert; select -assert-none t:$dlatch")
    assert log.returncode == 0, log.stdout
    (cost,) = rows("cost", job, "--synthesise")
    gates, flip_flops = int(cost["synthesised_gates"]), int(cost["synthesised_flip_flops"])
    # The estimate has the register of a kept level, which the module leaves outside.
    flip_flops += 11 * name.startswith("background")
    assert int(cost["flip_flops"]) == pytest.approx(flip_flops, rel=0.05, abs=2)
    assert 0.5 < int(cost["gates"]) / gates < 2


def test_the_bench_is_verilog_2005():
    files = export("fsm --length 8 --fault-rate 0.1")
    lint = tool("verilator", "--lint-only", "--timing", "--default-language", "1364-2005", *files)
    assert (lint.returncode, lint.stdout) == (0, "")


@pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")
@pytest.mark.parametrize("design", [nn.UGemm(), nn.Apc(counter="approximate"), nn.Mux(), nn.Hybrid()], ids=repr)
def test_a_flattened_network(design):
    random, is_binary = np.random.default_rng(0), isinstance(design, nn.Hybrid)
    activation = nn.ReLU() if isinstance(design, nn.UGemm) else nn.Tanh()
    layers = [nn.Conv(random.uniform(-1, 1, (2, 1, 2, 2)), [0.1, 0.2], padding=1), activation, nn.MaxPool(2)]
    net = nn.Network([*layers, nn.Dense(random.uniform(-1, 1, (2, 8)))], design, input_shape=(1, 3, 3))
    flat = net.to_circuit("conv1" if is_binary else None)
    flat.to_verilog("v", {f"x{i}": i / 9 for i in range(9)}, length=100, source="sobol")
    assert simulate("v/network.v", "v/network_tb.v").stdout.endswith("PASS\n")
