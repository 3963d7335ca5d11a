"""Sources that are described one by one, against the same wiring built from gates."""

import numpy as np
import pytest
import stochsim as sc
from conftest import refusal, rows

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

REVERSED = [8, 7, 6, 5, 4, 3, 2, 1]
LISTED = "lfsr:width=8:seed=5/copy:of=1:order=8+7+6+5+4+3+2+1:invert=1+2+3+4+5+6+7+8:delay=2"
INPUTS = {"a": np.arange(0, 256, 5)[:, None] / 256, "b": np.arange(0, 256, 7) / 256}


def product_on(make_sources):
    @sc.circuit
    def product():
        first, second = make_sources()
        sc.output("y", sc.sng(sc.input("a", bits=8), first) & sc.sng(sc.input("b", bits=8), second))

    return product


def rewired():
    register = sc.source("lfsr", width=8, seed=5)
    return register, sc.invert(sc.delay(sc.permute(register, REVERSED), 2))


@pytest.mark.parametrize("engine", ["reference", "openmp"])
@pytest.mark.parametrize("faults", [{}, {"fault_sites": "source", "fault_rate": 0.01}])
def test_a_copy_has_the_bits_of_the_same_wiring_in_gates(engine, faults):
    settings = {"length": 300, "engine": engine} | faults
    listed = product_on(lambda: (sc.source(), sc.source())).streams(INPUTS, source=LISTED, **settings)["y"]
    assert listed.any()
    assert (listed == product_on(rewired).streams(INPUTS, **settings)["y"]).all()


def test_one_register_is_paid_for_once():
    def flip_flops(source):
        return sc.load("mul").cost(source=source, length=255)["source_flip_flops"]

    assert flip_flops("lfsr:width=8:seed=1/lfsr:width=8:seed=2") == 16
    assert flip_flops("lfsr:width=8:seed=1/copy:of=1:order=2+1") == 8
    assert flip_flops("lfsr:width=8:seed=1/lfsr:width=8:seed=1:order=2+1") == 8
    assert flip_flops("lfsr:width=8:seed=1/copy:of=1:delay=2") == 8 + 2 * 8


def test_an_element_takes_the_sources_that_it_would_make():
    def polynomial(make_sources):
        def build():
            sc.output("y", sc.resc(sc.input("x"), coefficients=[0.1, 0.9, 0.4], sources=make_sources()))

        return sc.circuit(build)

    x = {"x": np.linspace(0, 1, 9)}
    given = polynomial(lambda: [sc.source("sobol", dimension=n) for n in (3, 7, 5)]).streams(x, length=64)
    listed = "sobol:dimension=3/sobol:dimension=7/sobol:dimension=5"
    assert (given["y"] == polynomial(lambda: None).streams(x, length=64, source=listed)["y"]).all()
    with pytest.raises(ValueError, match="must list the 3 that it would make, not 2"):
        polynomial(lambda: [sc.source(), sc.source()]).ports()


def test_a_sweep_takes_lists_of_sources():
    table = rows("sweep eval mul --grid 8 --length 64 --source sobol,sobol:dimension=1/sobol:dimension=2")
    assert table[0]["mae"] == table[1]["mae"]


@pytest.mark.parametrize(
    "source, message",
    [
        ("lfsr/lfsr/lfsr", "lists 3 sources, but the circuit has 2"),
        ("copy:of=1/lfsr", "an earlier source"),
        ("lfsr/copy", "an earlier source"),
        ("lfsr/copy:of=1:seed=3", "no option 'seed'"),
        ("lfsr:order=1+3/lfsr", "each of 1 to n once"),
        ("random/copy:of=1", "no register to copy"),
        ("lfsr:delay=5000", "from 0 to 4096"),
        ("lfsr/", "source"),
    ],
)
def test_a_wrong_list_is_refused(source, message):
    assert message in refusal("eval mul --source", source)
