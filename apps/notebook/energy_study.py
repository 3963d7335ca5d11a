"""Error against energy, for stochastic circuits and their conventional counterparts. `make energy-study` runs it.

It prints a table of docs/comparison.md, and writes that page's figure and a CSV file of every design.
"""

import argparse
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import pandas as pd
import stochsim as sc

DEMO = Path(__file__).resolve().parents[2] / "images/demo"
SHORT, LONG = [2, 4, 8, 16, 32, 64, 128, 256], [16, 64, 256, 1024]
SHARING_LANES = 1024


class Design(NamedTuple):
    circuit: str
    source: str | None = None  # A conventional circuit has none.
    lengths: list[int] = [1]  # noqa: RUF012


class Job(NamedTuple):
    title: str
    designs: list[Design]  # The conventional one is the first.
    picture: str | None = None  # For a filter.
    clean: str | None = None


JOBS = [
    Job("frame difference", [Design("binary"), Design("xor", "sobol", SHORT), Design("fsm", "lfsr:steps=16", LONG)]),
    Job("background, cleaned", [Design("background-binary"), Design("background", "sobol", SHORT)], clean="majority:5"),
    Job("edges", [Design("edges-binary"), Design("edges-xor", "sobol", SHORT)], "photo.png"),
    Job("median", [Design("median-binary"), Design("median-fsm", "lfsr:steps=16", LONG)], "noisy.png"),
    Job("contrast", [Design("contrast-binary"), Design("contrast-fsm", "lfsr:steps=16", LONG)], "photo.png"),
    Job("gamma", [Design("gamma-binary"), Design("gamma-resc", "sobol", SHORT)], "photo.png"),
]


def measure(job: Job, design: Design, liberty: str) -> Any:
    settings: dict[str, Any] = {
        "source": design.source,
        "length": design.lengths,
        "liberty": liberty,
        "lanes": SHARING_LANES,
        "progress": False,
    }
    if job.picture:
        table = sc.filter(design.circuit, DEMO / job.picture, **settings).totals
    else:
        table = sc.segment(DEMO / "frames", design.circuit, clean=job.clean, **settings).totals
    return table.assign(study=job.title, circuit=design.circuit, error=table["mae" if job.picture else "error_rate"])


def draw(table: Any, path: Path) -> None:
    figure, axes = plt.subplots(2, 3, figsize=(10, 6), layout="constrained")
    for job, ax in zip(JOBS, axes.flat, strict=True):
        own = table[table["study"] == job.title]
        ax.axvline(own["energy_pj"].iloc[0], color="black", linestyle="--", label=f"{job.designs[0].circuit}, exact")
        for design in job.designs[1:]:
            rows = own[(own["circuit"] == design.circuit) & (own["error"] > 0)]
            ax.loglog(rows["energy_pj"], rows["error"], "o-", ms=4, label=design.circuit)
            for row in rows.itertuples():
                ax.annotate(row.length, (row.energy_pj, row.error), (3, 3), textcoords="offset points", fontsize=7)
        error = "mean absolute error" if job.picture else "share of wrong pixels"
        ax.set(title=job.title, xlabel="energy for each pixel (pJ)", ylabel=error)
        ax.grid(alpha=0.3)
        ax.legend(fontsize="small")
    figure.savefig(path, dpi=90)


def print_table(table: Any) -> None:
    print("| circuit | area, µm² | 1 cycle | 4 cycles | 16 cycles | 256 cycles |\n|---|---|---|---|---|---|")
    for circuit, rows in table.groupby("circuit", sort=False):
        by_length = {row.length: row for row in rows.itertuples()}
        shown = [by_length.get(length) for length in (1, 4, 16, 256)]
        cells = [
            f"{row.energy_pj:,.{int(row.energy_pj < 100)}f} pJ, {100 * row.error:.2g}%" if row else "" for row in shown
        ]
        print(f"| `{circuit}` | {(by_length.get(16) or by_length[1]).area_um2:,.0f} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--liberty", default="osu018")
    given = parser.parse_args()
    # The shortest streams are too short for these circuits, which is what the figure shows.
    warnings.simplefilter("ignore", sc.StochsimWarning)
    table = pd.concat([measure(job, design, given.liberty) for job in JOBS for design in job.designs])
    table.to_csv(given.csv, index=False)
    draw(table, given.figures / "energy.png")
    print_table(table)


if __name__ == "__main__":
    main()
