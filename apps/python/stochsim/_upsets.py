"""Studies of single upsets, in which each lane takes one fault."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, view_of
from ._circuit import RUN_KEYWORDS, Circuit, load
from ._frames import Frames
from ._inputs import points_of
from ._messages import warn
from ._native import Handle, c, decode, each, ffi, made_by
from ._pictures import FILTER_KEYWORDS
from ._prepared import Prepared
from ._results import Row, data_frame, rows_of
from ._settings import Settings, keywords_of
from ._waiting import Monitor, borrowed_engine, interruptibly

if TYPE_CHECKING:
    import pandas as pd


class UpsetResult:
    """What `upsets` gives. `map` has the mean error by the table's row, and by up to 256 equal stretches of time."""

    def __init__(self, site_rows: list[Row], rows: list[Row], map: Array, warnings: list[str]) -> None:
        self._site_rows, self._rows, self.map, self.warnings = site_rows, rows, map, warnings

    def __repr__(self) -> str:
        return f"<UpsetResult of {self._rows[0]['upsets']} upsets, {self._rows[0]['masked']} masked>"

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each site, with the columns of the command's CSV."""
        return data_frame(self._site_rows)

    @cached_property
    def totals(self) -> "pd.DataFrame":
        """One row, for all the sites."""
        return data_frame(self._rows)


def _frames(prepared: Prepared, given: Any, is_filter: bool, background: Any) -> Handle:
    frames = Frames(given, None, prepared.options, is_filter, are_kept=True)
    if background is not None:
        frames.add(c.AS_BACKGROUND, background, "background")
    return frames.handle


def upsets(
    circuit: str | os.PathLike[str] | Circuit,
    inputs: Any = None,
    *,
    frames: Any = None,
    pictures: Any = None,
    background: Any = None,
    **settings: Any,
) -> UpsetResult:
    """Injects one fault for each point, site and cycle, as `stochsim upsets` does, and takes its flags as keywords.

    The points are `inputs`, as in `Circuit.run`; or the pixels of `frames`, as in `segment`; or those of `pictures`,
    as in `filter`; or else a grid, or for stuck faults, test vectors.
    """
    if sum(given is not None for given in (inputs, frames, pictures)) > 1 or (
        background is not None and frames is None
    ):
        raise TypeError("give one of inputs, frames and pictures; a background goes with frames")
    loaded = load(circuit)
    own = keywords_of(c.FOR_FRAMES) if frames is not None else FILTER_KEYWORDS if pictures is not None else {"grid"}
    chosen = Settings(settings, RUN_KEYWORDS | keywords_of(c.FOR_UPSETS, also=own))
    prepared = loaded._prepared(chosen)
    if frames is not None:
        study, job_inputs = c.segment_upsets, _frames(prepared, frames, False, background)
    elif pictures is not None:
        study, job_inputs = c.filter_upsets, _frames(prepared, pictures, True, None)
    else:
        study, job_inputs = c.evaluate_upsets, points_of(prepared.built, inputs)

    def work(monitor: Monitor) -> UpsetResult:
        with borrowed_engine(prepared.engine) as engine:
            result = made_by(study, c.result_free, engine, prepared.experiment(monitor), job_inputs)
        rows, n_columns = rows_of(c.result_rows(result)), ffi.new("size_t *")
        cells = c.result_upset_map(result, n_columns)
        by_time = view_of(cells, (len(rows), n_columns[0]), np.float64).copy()
        notes = [decode(note) for note in each(c.result_note_at, result)]
        return UpsetResult(rows, rows_of(c.result_totals(result)), by_time, notes)

    found = interruptibly(work, chosen.shows_progress)
    warn(found.warnings)
    found.warnings = prepared.warnings + found.warnings
    return found
