"""Stochastic circuits against protected binary ones, under faults in every gate. `make fault-study` runs it.

It prints the tables of docs/comparison.md, and writes that page's figures and a CSV file of every trial.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import stochsim as sc

DEMO = Path(__file__).resolve().parents[2] / "images/demo"
LENGTH, SOURCE, SHARING_LANES = 1024, "lfsr:steps=16", 1024
RATES = [0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2]
EXPOSURES = {"everything": "gate+value+source", "logic only": "gate+*.count.gate*@0+*.vote.gate*@0"}
BASELINES = ["binary", "tmr", "equal cycles", "equal cost"]


class Application(NamedTuple):
    stochastic: str
    binary: str
    picture: str | None = None  # For a filter.
    params: Any = None


APPLICATIONS = [
    Application("fsm", "binary"),
    Application("xor", "binary"),
    Application("kde", "kde-binary", params={"history": 7}),
    Application("edges-fsm", "edges-binary", "photo.png"),
    Application("edges-xor", "edges-binary", "photo.png"),
    Application("median-fsm", "median-binary", "noisy.png"),
    Application("contrast-fsm", "contrast-binary", "photo.png"),
    Application("gamma-resc", "gamma-binary", "photo.png"),
]


def read(path: Path) -> Any:
    return np.round(plt.imread(path) * 255).astype(np.uint8)


def cost_of(circuit: str, params: Any, protect: str = "none") -> float:
    """Gates and flip-flops, times cycles."""
    cost = sc.load(circuit).cost(source=SOURCE, length=LENGTH, lanes=SHARING_LANES, protect=protect, params=params)
    return float((cost["gates_per_lane"] + cost["flip_flops_per_lane"]) * cost["cycles"])


def protections(application: Application) -> dict[str, str]:
    """The voter grows with the repeats, so the number at equal cost is found by iteration."""
    budget, n_repeats = cost_of(application.stochastic, application.params), LENGTH - 1
    for _ in range(3):
        one_cycle = cost_of(application.binary, application.params, f"repeat:{n_repeats}") / n_repeats
        n_repeats = max(int(budget / one_cycle) - 1, 0) | 1
    return dict(zip(BASELINES, ["none", "tmr", f"repeat:{LENGTH - 1}", f"repeat:{n_repeats}"], strict=True))


def errors(application: Application, circuit: str, protect: str, sites: str, rate: float, trials: int) -> Any:
    """By trial. The pictures are small, since faults in a shared source call for many trials rather than pixels."""
    settings = {"source": SOURCE, "length": LENGTH, "params": application.params, "protect": protect}
    settings |= {"fault_sites": sites, "fault_rate": rate, "trials": trials, "progress": False}
    settings["empty_classes"] = "allow"
    if application.picture:
        return sc.filter(circuit, read(DEMO / application.picture)[96:160, 96:160], **settings).totals["mae"]
    frames = [read(path)[::4, ::4] for path in sorted((DEMO / "frames").iterdir())]
    return sc.segment(frames if application.params else frames[-2:], circuit, **settings).totals["error_rate"]


def measure(trials: int) -> pd.DataFrame:
    rows, known = [], {}
    for application in APPLICATIONS:
        designs = {"stochastic": "none"} | protections(application)
        for exposure, sites in EXPOSURES.items():
            for rate in RATES:
                for design, protect in designs.items():
                    run = (application.stochastic if design == "stochastic" else application.binary, protect)
                    if (run, sites, rate) not in known:
                        known[run, sites, rate] = errors(application, *run, sites, rate, trials)
                    settings = (application.stochastic, exposure, design, protect, rate)
                    rows += [(*settings, *found) for found in enumerate(known[run, sites, rate])]
    return pd.DataFrame(rows, columns=["circuit", "exposure", "design", "protect", "fault_rate", "trial", "error"])


def print_tables(table: pd.DataFrame) -> None:
    shown = [1e-6, 1e-4, 1e-2]
    for exposure, exposed in table.groupby("exposure", sort=False):
        print(f"\n{exposure}: 100 x the error of stochastic / {' / '.join(BASELINES)}\n")
        print("| circuit | repeats at equal cost | no faults | " + " | ".join(f"{rate:g}" for rate in shown) + " |")
        print("|---" * (3 + len(shown)) + "|")
        for circuit, own in exposed.groupby("circuit", sort=False):
            means = 100 * own.groupby(["fault_rate", "design"])["error"].mean()
            cells = [f"`{circuit}`", own["protect"].iloc[-1].partition(":")[2], f"{means[0, 'stochastic']:.2g}"]
            for rate in shown:
                found = [means[rate, design] for design in ["stochastic", *BASELINES]]
                cells.append(" / ".join(f"{mean:.2g}" if mean >= 0.005 else "0" for mean in found))
            print("| " + " | ".join(cells) + " |")


def draw(table: pd.DataFrame, path: Path) -> None:
    figure, panels = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    views = [
        ("fsm", "everything", "Frame difference by FSM: faults everywhere", "share of wrong pixels"),
        ("xor", "logic only", "Frame difference by XOR: faults in logic only", ""),
        ("gamma-resc", "logic only", "Gamma correction: faults in logic only", "mean absolute error"),
    ]
    for panel, (circuit, exposure, title, measure) in zip(panels, views, strict=True):
        own = table[(table["circuit"] == circuit) & (table["exposure"] == exposure) & (table["fault_rate"] > 0)]
        sc.plot.error(own[["design", "fault_rate", "trial", "error"]], "fault_rate", "error", "design", panel)
        panel.set(title=title, ylabel=measure, xlabel="flips for each gate and cycle")
        panel.set_yscale("symlog", linthresh=1e-4)
        panel.set_ylim(-2e-5, 1)
        panel.get_legend().remove()
    panels[0].legend(loc="lower right")
    figure.savefig(path, dpi=90)


def study_thresholds(path: Path, trials: int) -> None:
    """Flips on the default sites, scored against the true masks at the circuit's own threshold and at the best."""

    def segment(circuit: str, fault_rate: float, **settings: Any) -> sc.PictureResult:
        source = SOURCE if circuit == "fsm" else "sobol"
        scene = {"background": DEMO / "background.png", "truth": DEMO / "truth", "progress": False}
        return sc.segment(
            DEMO / "frames", circuit, source=source, length=LENGTH, fault_rate=fault_rate, **scene, **settings
        )

    rates = [0, 0.001, 0.01, 0.05]
    table = sc.sweep(segment, circuit=["xor", "fsm", "binary"], fault_rate=rates, trials=trials, progress=False)
    means = table.groupby(["circuit", "fault_rate"], sort=False)[["truth_f1", "truth_best_f1"]].mean()
    print("\nF1 at the circuit's own threshold / at the best one\n")
    print("| circuit | " + " | ".join(f"{rate:g}" for rate in rates) + " |\n" + "|---" * (1 + len(rates)) + "|")
    for circuit, own in means.groupby("circuit", sort=False):
        print(f"| `{circuit}` | " + " | ".join(f"{f1:.2f} / {best:.2f}" for f1, best in own.to_numpy()) + " |")
    figure, panels = plt.subplots(1, 3, figsize=(12, 3.8), layout="constrained")
    for panel, score in zip(panels, ["truth_f1", "truth_best_f1"], strict=False):
        sc.plot.error(table[["circuit", "fault_rate", "trial", score]], "fault_rate", score, "circuit", panel)
        panel.set(ylim=(0, 1.02), title="At the best threshold" if "best" in score else "At the circuit's threshold")
    for rate in (0, 0.05):
        sc.plot.curve(segment("xor", rate), panels[2], label=f"{rate:.0%} flips").set(title="xor at every threshold")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--trials", type=int, default=30)
    given = parser.parse_args()
    table = measure(given.trials)
    table.to_csv(given.csv, index=False)
    print_tables(table)
    draw(table, given.figures / "faults.png")
    study_thresholds(given.figures / "thresholds.png", given.trials)


if __name__ == "__main__":
    main()
