"""The search for sources, and the designs that nothing beats."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._circuit import RUN_KEYWORDS, Circuit, load
from ._frames import Frames
from ._inputs import points_of
from ._messages import unknown_name, warn
from ._native import c, made_by
from ._pictures import FILTER_KEYWORDS, SEGMENT_KEYWORDS, texts_of
from ._results import data_frame, rows_of
from ._settings import Settings, keywords_of
from ._stages import Stages
from ._waiting import Monitor, borrowed_engine, interruptibly

if TYPE_CHECKING:
    import pandas as pd

RESULT_KEYS = ["output", "length", "result_length"]


def search(
    circuit: str | os.PathLike[str] | Circuit,
    inputs: Any = None,
    *,
    frames: Any = None,
    pictures: Any = None,
    truth: Any = None,
    background: Any = None,
    **settings: Any,
) -> "pd.DataFrame":
    """Tries many sets of sources, as `stochsim search` does, and takes its flags as keywords.

    It runs on `inputs`, as in `Circuit.run`; or on `frames`, as in `segment`; or on `pictures`, as in `filter`; or else
    on a grid. The table has the best candidate first, and its `attrs` sum the search up. Ctrl-C ends the search, and
    gives the candidates so far.
    """
    if sum(given is not None for given in (inputs, frames, pictures)) > 1:
        raise TypeError("give one of inputs, frames and pictures")
    if frames is None and (background is not None or (truth is not None and pictures is None)):
        raise TypeError("a background goes with frames, and a truth with frames or pictures")
    loaded, stages = load(circuit), Stages(settings, load)
    own = SEGMENT_KEYWORDS if frames is not None else FILTER_KEYWORDS if pictures is not None else {"grid"}
    allowed = (RUN_KEYWORDS | keywords_of(c.FOR_SEARCH, also=own)) - {"liberty", "period", "lanes"}
    chosen = Settings(stages.keywords if frames is not None else settings, allowed)
    # The warnings that matter are the winner's, which come with the result.
    prepared = loaded._prepare(loaded._built(chosen), chosen, ("threshold",) * (frames is not None))
    if frames is None and pictures is None:
        job, job_inputs = c.evaluate_search, points_of(prepared.built, inputs)
    else:
        given = Frames(pictures if frames is None else frames, truth, prepared.options, frames is None, are_kept=True)
        if background is not None:
            given.add(c.AS_BACKGROUND, background, "background")
        c.keep_frames(given.handle, 1 << 30)
        job, job_inputs = c.filter_search if frames is None else c.segment_search, given.handle

    def work(monitor: Monitor) -> Any:
        with borrowed_engine(prepared.engine) as engine:
            return made_by(job, c.result_free, engine, stages.attach(prepared.experiment(monitor)), job_inputs)

    result = interruptibly(work, chosen.shows_progress, keeps_partial=True)
    table = data_frame(rows_of(c.result_rows(result)))
    table.attrs = rows_of(c.result_totals(result))[0]
    stopped = [f"the search was interrupted after {table.attrs['candidates']} candidates"]
    warn(texts_of(result) + stopped * table.attrs["interrupted"])
    return table


def _over_trials(table: Any, columns: list[str]) -> Any:
    """One lucky trial is no design. The settings are the columns before `trial`.

    Tables that have been joined may repeat those. A new design then starts wherever the trials start again.
    """
    if "trial" not in table or table["trial"].nunique() < 2:
        return table
    before = list(table.columns[: table.columns.get_loc("trial")])
    keys = [*before, *(name for name in RESULT_KEYS if name in table and name not in before)]
    designs = table.groupby(keys or np.zeros(len(table)), sort=False, dropna=False).ngroup().to_numpy()
    if table.duplicated([*keys, "trial"]).any():
        steps = table["trial"].groupby(designs).diff()
        if (steps > 1).any():
            raise ValueError("these rows repeat a trial, and are out of order; give each design's trials in order")
        repeats = (steps <= 0).groupby(designs).cumsum().to_numpy()
        designs = designs * len(table) + repeats
    means = {name: table[name].groupby(designs).transform("mean").to_numpy() for name in columns if name not in keys}
    return table.assign(**means).iloc[np.sort(np.unique(designs, return_index=True)[1])].drop(columns="trial")


def designs_in(table: Any, columns: list[str]) -> Any:
    """The rows of a table or a result that have all these columns, as means over any trials."""
    table = getattr(table, "totals", getattr(table, "table", table))
    for name in columns:
        if name not in table:
            raise unknown_name("column", name, map(str, table.columns))
        if table[name].dtype.kind not in "iufb":
            raise ValueError(f"the column {name!r} does not hold numbers")
    if "superseded" in table:
        table = table[table["superseded"].isna() | (table["superseded"] == "")]
    return _over_trials(table, columns).dropna(subset=columns)


def pareto(table: Any, minimise: str | Sequence[str] = (), maximise: str | Sequence[str] = ()) -> "pd.DataFrame":
    """The rows that no other beats, in order of the first column named.

    One row beats another if it is no worse in any of the columns, and better in one. The trials of a design are
    first replaced by their mean, and rows with an empty cell are left out.
    """
    lower, higher = ([names] if isinstance(names, str) else list(names) for names in (minimise, maximise))
    if not lower + higher:
        raise ValueError("name the columns to minimise or maximise")
    designs = designs_in(table, lower + higher)
    losses = designs[lower + higher].to_numpy(float) * np.repeat([1, -1], [len(lower), len(higher)])
    kept: list[int] = []
    # In this order, a row can only be beaten by one before it.
    for index in np.lexsort(losses.T[::-1]):
        if not ((losses[kept] <= losses[index]).all(1) & (losses[kept] < losses[index]).any(1)).any():
            kept.append(index)
    return designs.iloc[kept]
