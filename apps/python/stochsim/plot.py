"""The charts that every study needs. They need matplotlib, and return its axes."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ._arrays import as_bits
from ._frames import Frames, is_path, pictures_in, samples_of
from ._messages import unknown_name
from ._metrics import interval
from ._search import RESULT_KEYS, designs_in
from ._search import pareto as unbeaten
from ._settings import make_options

__all__ = ["curve", "error", "masks", "pareto", "streams", "upsets"]

USUAL_ERRORS = ("error_rate", "mae", "mean_error")
TRIVIAL_ANSWERS = {"error_rate": "empty mask", "mae": "black picture"}
AXIS_LABELS = {
    "length": "stream length (cycles)",
    "error_rate": "share of wrong pixels",
    "f1": "F1 against the exact masks",
    "truth_f1": "F1 against the true masks",
    "best_f1": "best F1 against the exact masks",
    "truth_best_f1": "best F1 against the true masks",
    "mae": "mean absolute error",
    "rmse": "root mean square error",
    "area_um2": "area (\N{MICRO SIGN}m\N{SUPERSCRIPT TWO})",
    "delay_ns": "delay (ns)",
    "energy_pj": "energy for each result (pJ)",
    "psnr": "PSNR (dB)",
    "snr": "signal to noise (dB)",
}
LINEAR_SCORES = ("f1", "precision", "recall", "accuracy", "coverage", "psnr", "snr")
MARKERS = "os^Dv<>Ph"
STUCK_AT = {"stuck0": " at 0", "stuck1": " at 1"}


def _pyplot() -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as cause:
        raise ImportError("sc.plot needs matplotlib: pip install matplotlib") from cause
    return pyplot


def _usual_result(table: Any) -> str:
    columns = list(table.columns)
    results = columns[columns.index("trial") + 1 :] if "trial" in columns else []
    found = [name for name in USUAL_ERRORS if name in columns] or (results if len(results) == 1 else [])
    if not found:
        raise ValueError(f"give y, the column to draw; there are {', '.join(map(str, results or columns))}")
    return str(found[0])


def _lay_out_axis(ax: Any, which: str, values: Any) -> None:
    """Errors and settings that span a wide range get a logarithmic scale, with a place for 0. Scores never do."""
    name, axis, set_scale = str(values.name), getattr(ax, f"{which}axis"), getattr(ax, f"set_{which}scale")
    axis.set_label_text(AXIS_LABELS.get(name, name.replace("_", " ")))
    if values.dtype.kind not in "iuf" or (values < 0).any() or not (values > 0).any() or name.endswith(LINEAR_SCORES):
        return
    least = values[values > 0].min()
    if (values == 0).any():
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.5)
    elif values.max() > 3 * least:
        set_scale("log")
    marked = np.unique(values.dropna())
    if name.endswith("length") or (which == "x" and len(marked) <= 5):
        shown = marked[:: -(-len(marked) // 9)]
        axis.set_ticks(shown, [f"{value:,.0f}" if value % 1 == 0 else f"{value:.3g}" for value in shown])
        axis.set_ticks([], minor=True)


def _label_of(row: Any, names: Sequence[str]) -> str:
    return ", ".join(
        row[name] if isinstance(row[name], str) else f"{name.removeprefix('param_').replace('_', ' ')} {row[name]:g}"
        for name in names
        if row[name] == row[name]  # An empty cell is NaN, which differs from itself.
    )


def _groups_of(table: Any, names: list[str]) -> list[Any]:
    if not names:
        return [table]
    return [rows for _, rows in table.groupby(names[0] if len(names) == 1 else names, sort=False, dropna=False)]


def _new_axes() -> Any:
    return _pyplot().figure(figsize=(5, 3.5), layout="constrained").gca()


def _finish(ax: Any) -> Any:
    ax.grid(alpha=0.3)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small")
    return ax


def error(table: Any, x: str = "length", y: str | None = None, by: str | Sequence[str] = (), ax: Any = None) -> Any:
    """A sweep's error against `x`, such as length or fault_rate: the mean over trials, with Student's 95% interval.

    `y` is the column to draw: by default the error rate, the mean error, or the table's only result. There is a
    line for each value of the columns `by`, and of any other setting that tells rows apart. A dotted line is the
    error of a trivial answer.
    """
    table = getattr(table, "totals", getattr(table, "table", table))
    y = y or _usual_result(table)
    groups = [by] if isinstance(by, str) else list(by)
    for name in {x, y, *groups} - set(table.columns):
        raise unknown_name("column", name, map(str, table.columns))
    settings = list(table.columns[: table.columns.get_loc("trial")]) + RESULT_KEYS if "trial" in table else []
    for name in settings:
        # Two circuits are two lines, even if `x` alone tells their rows apart.
        known = ["trial", *groups] if name in ("filter", "circuit") and name != x else [x, "trial", *groups]
        if (
            name in table
            and name not in known
            and len(table[[*known, name]].drop_duplicates()) > len(table[known].drop_duplicates())
        ):
            groups.append(name)
    ax = ax or _new_axes()
    for rows, marker in zip(_groups_of(table, groups), cycle(MARKERS)):
        trials = rows.groupby(x)[y]
        means, intervals = trials.mean(), trials.agg(interval)
        bars = intervals if intervals.notna().any() else None  # One trial gives no interval.
        ax.errorbar(means.index, means, bars, label=_label_of(rows.iloc[0], groups), marker=marker, ms=4, capsize=3)
    if f"trivial_{y}" in table and y in TRIVIAL_ANSWERS:
        ax.axhline(table[f"trivial_{y}"].mean(), color="grey", linestyle=":", label=TRIVIAL_ANSWERS[y])
    _lay_out_axis(ax, "x", table[x])
    _lay_out_axis(ax, "y", table[y])
    ax.autoscale_view()  # The margins were those of a linear scale.
    return _finish(ax)


def pareto(table: Any, x: str, y: str, by: str | Sequence[str] = (), ax: Any = None) -> Any:
    """Every design as a point, with a line through those that nothing beats, and a marker for each value of `by`.

    Less is better on both axes, except for scores such as F1 and PSNR.
    """
    groups = [by] if isinstance(by, str) else list(by)
    designs = designs_in(table, [x, y])
    for name in set(groups) - set(designs.columns):
        raise unknown_name("column", name, map(str, designs.columns))
    gains = [name for name in (x, y) if name.endswith(LINEAR_SCORES)]
    front = unbeaten(designs, [name for name in (x, y) if name not in gains], gains).sort_values(x)
    ax = ax or _new_axes()
    for rows, marker in zip(_groups_of(designs, groups), cycle(MARKERS)):
        ax.plot(rows[x], rows[y], marker, ms=4, label=_label_of(rows.iloc[0], groups) if len(rows) else "")
    steps = "steps-pre" if x in gains else "steps-post"
    ax.plot(front[x], front[y], "ko-", drawstyle=steps, lw=1, ms=8, mfc="none", label="unbeaten")
    _lay_out_axis(ax, "x", designs[x])
    _lay_out_axis(ax, "y", designs[y])
    ax.autoscale_view()
    return _finish(ax)


def curve(result: Any, ax: Any = None, label: str = "") -> Any:
    """Precision against recall, from the result of `sc.segment` or its `curve`, with a line for each trial and length.

    A dot marks the circuit's own threshold, and a star the one with the best F1.
    """
    table = getattr(result, "curve", result)
    groups = [name for name in ("length", "trial") if table[name].nunique() > 1]
    cleaning = "before cleaning" if "clean" in getattr(result, "totals", ()) else ""
    ax = ax or _new_axes()
    for rows in _groups_of(table, groups):
        if rows["f1"].isna().all():
            raise ValueError("no pixel of these frames was scored, so there is no curve to draw")
        own, best = rows[rows["is_own"] == 1].iloc[0], rows.iloc[rows["f1"].argmax()]
        name = ", ".join(filter(None, [label, cleaning, _label_of(own, groups)]))
        scores = f"F1 {own['f1']:.2f} \N{BLACK CIRCLE}, best {best['f1']:.2f} \N{BLACK STAR}"
        (line,) = ax.plot(rows["recall"], rows["precision"], label=f"{name}: {scores}" if name else scores)
        ax.plot(own["recall"], own["precision"], "o", color=line.get_color())
        ax.plot(best["recall"], best["precision"], "*", color=line.get_color(), ms=11)
    ax.set(xlabel="recall", ylabel="precision", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return _finish(ax)


def streams(bits: Any, ax: Any = None) -> Any:
    """Waveforms, of an array with time last or a dict of them, such as `Circuit.streams` gives for a few lanes."""
    waves: dict[str, Any] = {}
    for name, given in bits.items() if isinstance(bits, Mapping) else [("", bits)]:
        array = as_bits(given, name or "bits")
        if len(waves) + array[..., 0].size > 64:
            raise ValueError("at most 64 waveforms can be drawn; pick some lanes")
        waves |= {f"{name}{list(lane) or ''}": array[lane] for lane in np.ndindex(array.shape[:-1])}
    ax = ax or _pyplot().figure(figsize=(8, 0.4 * len(waves) + 0.8), layout="constrained").gca()
    for row, wave in enumerate(waves.values()):
        ax.stairs(0.7 * wave - row - 0.35, baseline=None)
    ax.set(xlabel="cycle", yticks=-np.arange(len(waves)), yticklabels=list(waves))
    return ax


def upsets(result: Any, most: int = 60, ax: Any = None) -> Any:
    """Site against cycle, for the sites of `sc.upsets` with the largest mean error."""
    table = result.table
    if table.empty:
        raise ValueError("this study has no sites to draw")
    shown = table.nlargest(most, "mean_error").sort_index()
    ax = ax or _pyplot().figure(figsize=(8, 0.18 * len(shown) + 1.2), layout="constrained").gca()
    extent = (0, table["upset_cycles"][0], len(shown) - 0.5, -0.5)
    errors = result.map[shown.index]
    drawn = ax.imshow(
        errors,
        aspect="auto",
        extent=extent,
        cmap="magma_r",
        norm="log" if (errors > 0).any() else None,
        interpolation="nearest",
    )
    ax.figure.colorbar(drawn, ax=ax, label="mean error")
    labels = [site + STUCK_AT.get(model, "") for site, model in zip(shown["site"], shown["fault_model"], strict=True)]
    ax.set(xlabel="cycle", yticks=range(len(shown)), yticklabels=labels)
    return ax


def masks(frames: Any, result: Any, most: int = 4) -> Any:
    """Some frames, spread over the sequence, each beside its mask or filtered picture from `result`."""
    pyplot, made = _pyplot(), getattr(result, "pictures", result)
    if np.ndim(made[0]) > 2 and np.shape(made[0])[-1] != 3:
        raise ValueError("this result has several lengths or trials; give those of one, such as result.pictures[0]")
    given = list(pictures_in(frames, may_be_one=len(made) == 1))
    files = Frames(given, None, make_options(()), is_filter=True) if all(map(is_path, given)) else None
    n_frames = files.count if files else len(given)
    if not n_frames and not hasattr(result, "table"):
        raise ValueError("a video's length is not known, so give the result itself and not only its masks")
    n_without_result = (
        n_frames - len(made) if n_frames else result.table["position"][0] - result.table["first_frame"][0]
    )
    shown = np.unique(np.linspace(0, len(made) - 1, min(most, len(made))).round().astype(int))
    axes = pyplot.subplots(len(shown), 2, squeeze=False, figsize=(7, 2.6 * len(shown)), layout="constrained")[1]
    for pair, index in zip(axes, shown, strict=True):
        position = int(index + n_without_result)
        frame = files.read(position) if files else given[position]
        for ax, picture, title in zip(pair, (frame, made[index]), (f"frame {position}", "result"), strict=True):
            samples = samples_of(picture, title)
            shares = samples / np.iinfo(samples.dtype).max
            ax.imshow(shares if shares.shape[2] == 3 else shares[..., 0], cmap="gray", vmin=0, vmax=1)
            ax.set(title=title, xticks=[], yticks=[])
    return axes
