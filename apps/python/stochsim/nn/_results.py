"""What a network's run gives."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Array
from .._results import Row, data_frame, measure_errors, scores_of
from ._built import NetworkRun

if TYPE_CHECKING:
    import pandas as pd


class NetworkResult:
    """Its arrays go by sample and then output, after an axis for a list of lengths and one for `trials`."""

    def __init__(self, run: NetworkRun, values: Array, counts: Array | None, exact: Callable[[], Array]) -> None:
        self._run, self._values, self._exact = run, values, exact
        self._counts = None if counts is None else run.as_asked(counts)
        self.value = run.as_asked(values)
        """The results, in the floating-point model's units."""
        self.warnings = list(run.warnings)

    @property
    def count(self) -> Array:
        """The ones of a stream, or what an accumulator holds."""
        if self._counts is None:
            raise ValueError("this layer works on binary values, and counts nothing; read `value`")
        return self._counts

    @cached_property
    def exact(self) -> Array:
        """The floating-point model's values, by sample and output."""
        return self._exact()

    @cached_property
    def _rows(self) -> list[Row]:
        rows = []
        for place, trial in np.ndindex(len(self._run.lengths), len(self._run.trials)):
            errors = measure_errors(self._values[trial, place], self.exact)
            row = {
                "length": int(self._run.lengths[place]),
                "trial": self._run.trials[trial],
                "samples": len(self.exact),
            }
            rows.append(row | scores_of(errors))
        return rows

    @property
    def table(self) -> "pd.DataFrame":
        """The errors, in a row for each length and trial."""
        return data_frame(self._rows)

    def __repr__(self) -> str:
        return f"NetworkResult(value={self.value!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("value", "exact", "warnings", "_counts", "_rows")}
