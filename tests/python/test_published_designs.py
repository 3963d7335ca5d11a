"""Published tables of dividers, of least areas, and of the correlation between an LFSR and its rewired copy."""

import runpy

import numpy as np
import pytest
import stochsim as sc
from conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::stochsim.StochsimWarning")

STUDY = runpy.run_path(str(ROOT / "apps/notebook/published.py"))
SHORT_NAMES = {name: getattr(np, name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt", "pi")}


@pytest.mark.parametrize("unit", STUDY["UNITS"], ids=lambda unit: unit.name)
def test_dividers_and_roots_have_the_published_errors(unit):
    # An independent model of GSQRT's published description has 8.28.
    wanted = 8.28 if unit.name == "GSQRT" else unit.published_rmse
    assert STUDY["rmse_of"](unit) == pytest.approx(wanted, abs=0.2)


def test_trees_match_or_beat_minsc():
    x, n_beaten = np.arange(1, 1001) / 1000, 0
    for formula, published in STUDY["MINSC"].items():
        wanted = eval(formula.replace("^", "**"), SHORT_NAMES | {"x": x})
        for bound, (area, _, _) in published.items():
            circuit = sc.approximate(formula, error=bound, method="gates", length=64)
            assert circuit.summary["core_area"] <= area
            n_beaten += circuit.summary["core_area"] < area
            # Sobol's numbers leave an error of about 0.0002 at this length.
            found = circuit.run({"x": x}, source="sobol", length=1 << 15)["y"].value
            error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
            assert error == pytest.approx(circuit.summary["relative_error"], abs=0.0003)
            assert circuit.summary["relative_error"] <= bound
    assert n_beaten >= 3


# By width: the mean |SCC| with no rewiring, the best rotation and its mean, and the mean with the bits reversed.
# The measure is Salehi's (TVLSI 2020), and the figures are an independent model's.
CORRELATIONS = {
    4: (0.8711, 2, 0.5276, 0.4737),
    5: (0.9365, 2, 0.4885, 0.3729),
    6: (0.9685, 3, 0.3949, 0.2742),
    7: (0.9843, 3, 0.3369, 0.1925),
    8: (0.9922, 4, 0.2587, 0.1302),
    9: (0.9961, 4, 0.2119, 0.0856),
    10: (0.9980, 5, 0.1578, 0.0549),
}


@pytest.mark.parametrize("width", CORRELATIONS)
def test_a_rewired_copy_has_salehis_correlation(width):
    @sc.circuit
    def pair():
        x = sc.input("x", bits=width)
        sc.output("own", sc.sng(x))
        sc.output("copy", sc.sng(x))

    def mean_correlation(order):
        source = f"lfsr:width={width}:seed=1/copy:of=1:order={'+'.join(map(str, order))}"
        bits = pair.streams({"x": np.arange(1, 2**width) / 2**width}, source=source, length=2**width - 1)
        a, b, n = bits["own"].sum(1)[:, None], bits["copy"].sum(1), 2**width - 1
        excess = n * (bits["own"].astype(np.float32) @ bits["copy"].T.astype(np.float32)) - a * b
        room = np.where(excess > 0, n * np.minimum(a, b) - a * b, a * b - n * np.maximum(a + b - n, 0))
        scc = excess / np.maximum(room, 1)
        assert np.nan_to_num(sc.scc(bits["own"], bits["copy"])) == pytest.approx(np.diag(scc))
        return np.abs(scc).mean()

    plain, shift, rotated, mirrored = CORRELATIONS[width]
    order = np.arange(1, width + 1)
    found = [mean_correlation(own) for own in (order, np.roll(order, shift), order[::-1])]
    assert found == pytest.approx([plain, rotated, mirrored], abs=0.00005)
