"""Two published tables beside our own figures. `make published` runs it, and it prints those of docs/published.md.

The dividers and square roots are Table 1 of Wu, Yin and others, IEEE Design & Test, 2021. The functions are MinSC's,
ICCAD 2021, with the areas and streams of the netlists in its repository.
"""

import argparse
import time
import warnings
from typing import Any, NamedTuple

import numpy as np
import stochsim as sc

LENGTH, N_RUNS = 256, 100


class Unit(NamedTuple):
    name: str
    element: str
    params: dict[str, int]
    inner_dimensions: tuple[int | None, ...]  # None is the dimension after the inputs'.
    published_rmse: float  # In per cent.
    published_area: float  # In square micrometres, on TSMC's 40 nm cells.


UNITS = [
    Unit("GDIV", "div", {"depth": 5}, (2,), 8.60, 70.6),
    Unit("ISCBDIV", "iscbdiv", {}, (4,), 4.91, 37.9),
    Unit("CORDIV", "iscbdiv", {"regenerate": 8}, (None, 4), 7.21, 209.6),
    Unit("GSQRT", "sqrt", {"depth": 5}, (4,), 10.74, 80.3),
    Unit("BISQRT-S-JK", "bisqrt_jk", {}, (), 8.73, 11.3),
    Unit("BISQRT-S-IS", "bisqrt_is", {}, (), 10.78, 23.3),
    Unit("BISQRT-O", "bisqrt_o", {}, (), 3.32, 52.6),
]

# By function and bound: the area, the streams of x, and the fair bits.
MINSC = {
    "sin(x)": {0.02: (7, 2, 3), 0.05: (7, 2, 3)},
    "cos(x)": {0.02: (3, 2, 2), 0.05: (3, 2, 2)},
    "tanh(x)": {0.02: (6, 2, 3), 0.05: (5, 2, 2)},
    "exp(-x)": {0.02: (6, 2, 3), 0.05: (6, 2, 3)},
    "log(1+x)": {0.02: (10, 2, 4), 0.05: (7, 3, 2)},
    "x^2.2": {0.02: (7, 3, 2), 0.05: (6, 4, 0)},
    "sin(pi*x)/pi": {0.02: (5, 4, 0), 0.05: (5, 4, 0)},
    "exp(-2*x)": {0.02: (9, 3, 3), 0.05: (8, 2, 3)},
    "1/(1+x)": {0.02: (6, 3, 2), 0.05: (3, 2, 2)},
    "tanh(pi*x)": {0.02: (7, 5, 0), 0.05: (5, 4, 0)},
    "x^0.45": {0.05: (6, 2, 2)},
    "sqrt(x)": {0.02: (12, 3, 3), 0.05: (7, 2, 2)},
    "tan(x/2)": {0.02: (10, 2, 5), 0.05: (8, 1, 5)},
    "x*log(x/2)+1": {0.05: (11, 4, 2)},
}
BOUNDS = (0.02, 0.05)


def rmse_of(unit: Unit, n_runs: int = N_RUNS) -> float:
    """In per cent, pooled over the runs. Run i takes Sobol's dimension i for its first input."""
    levels = np.arange(LENGTH + 1) / LENGTH
    circuit = sc.load(unit.element)
    inputs = {"x": levels} if circuit.ports()[0] == ["x"] else {"a": levels[:, None], "b": levels[1:]}
    exact = np.sqrt(levels) if "x" in inputs else np.minimum(inputs["a"] / inputs["b"], 1)
    total = 0.0
    for run in range(1, n_runs + 1):
        after = run + len(inputs)
        dimensions = [*range(run, after), *(own or after for own in unit.inner_dimensions)]
        source = "/".join(f"sobol:dimension={dimension}:start=1" for dimension in dimensions)
        y = circuit.run(inputs, params=unit.params, source=source, length=LENGTH)["y"]
        total += np.mean((y.value - exact) ** 2)
    return float(100 * np.sqrt(total / n_runs))


def area_of(unit: Unit, liberty: str) -> float:
    """Of the unit alone. Its inputs are streams, its sources are ideal, and its output's register is taken off."""

    def area_with(build: Any) -> float:
        return float(sc.circuit(lambda: sc.output("y", build())).cost(length=1, liberty=liberty)["area_um2"])

    def build() -> Any:
        return getattr(sc, unit.element)(*map(sc.stream, sc.load(unit.element).ports()[0]), **unit.params)

    return area_with(build) - area_with(lambda: sc.stream("x"))


def print_dividers(liberty: str) -> None:
    print("| unit | element | published RMSE, % | ours | published area, µm² | ours |\n|---|---|---|---|---|---|")
    for unit in UNITS:
        element = "".join([f"`{unit.element}`", *(f", {name} {value}" for name, value in unit.params.items())])
        errors = f"{unit.published_rmse:.2f} | {rmse_of(unit):.2f}"
        print(f"| {unit.name} | {element} | {errors} | {unit.published_area} | {area_of(unit, liberty):.0f} |")


def print_functions() -> None:
    print("| function | MinSC at 2% | ours | MinSC at 5% | ours |\n|---|---|---|---|---|")
    slowest = 0.0
    for formula, published in MINSC.items():
        cells = [f"`{formula}`"]
        for bound in BOUNDS:
            theirs, start = published.get(bound), time.perf_counter()
            cells.append("{} ({} + {})".format(*theirs) if theirs else "none")
            try:
                ours = sc.approximate(formula, error=bound, method="gates").summary
            except ValueError:
                cells.append("none")
                continue
            slowest = max(slowest, time.perf_counter() - start)
            mark = "**" * (not theirs or ours["core_area"] < theirs[0])
            fair_bits = ours["streams"] - ours["input_streams"]
            cells.append(f"{mark}{ours['core_area']}{mark} ({ours['input_streams']} + {fair_bits})")
        print(f"| {' | '.join(cells)} |")
    print(f"\nThe slowest took {slowest:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--liberty", default="osu018")
    # The table's short runs and shared dimensions are part of what it measures.
    warnings.simplefilter("ignore", sc.StochsimWarning)
    print_dividers(parser.parse_args().liberty)
    print()
    print_functions()


if __name__ == "__main__":
    main()
