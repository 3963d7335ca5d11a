"""Area, delay and energy on a cell library."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ._files import FilesRead
from ._native import Handle, c, decode, made_by
from ._prepared import Prepared
from ._results import Row, rows_of
from ._settings import Settings

_idle_libraries: dict[bytes, list[tuple[Handle, FilesRead]]] = {}


def library_named_by(settings: Settings) -> str | None:
    chosen = dict(settings.of_scope(c.FOR_COSTS))
    name = chosen.get("liberty", "none")
    if name == "none" and "period" in chosen:
        raise ValueError("period is the clock of a design on a cell library, so it needs liberty")
    return None if name == "none" else name


@contextmanager
def borrowed_library(name: str) -> Iterator[Handle]:
    """Lends a library for one call. It is kept with the designs that it has mapped, until its file changes."""
    text = os.fsencode(name)
    path = c.liberty_path(text)
    idle = _idle_libraries.setdefault(text, [])
    try:
        kept = idle.pop()
    except IndexError:
        kept = None
    if kept is None or not kept[1].are_unchanged():
        start = time.time_ns()
        kept = made_by(c.cell_library_read, c.cell_library_free, text), FilesRead([path], start)
    try:
        yield kept[0]
    finally:
        idle.append(kept)


def mapped_costs(prepared: Prepared, name: str, map_at: Callable[[Handle, int], Handle]) -> dict[int, Row]:
    """The columns of a library, by length. `map_at` takes the library and a length, and gives the job's result."""
    with borrowed_library(name) as library:
        results = {length: map_at(library, length) for length in prepared.lengths}
        version = {"yosys_version": decode(c.cell_library_yosys(library))}
    return {length: rows_of(c.result_totals(result))[0] | version for length, result in results.items()}


def costs_on_points(prepared: Prepared, name: str, experiment: Handle, points: Any) -> dict[int, Row]:
    return mapped_costs(
        prepared, name, lambda library, n: made_by(c.map_evaluation, c.result_free, library, experiment, points, n)
    )
