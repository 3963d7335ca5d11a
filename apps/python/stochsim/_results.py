"""What a run gives."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, Shape, pointer_to
from ._messages import unknown_name
from ._model import computed_now
from ._native import Pointer, c, decode, each, new, union_in
from ._prepared import Prepared

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


def _value_in(cell: Any) -> object:
    held = union_in(cell)
    if cell.type == c.TEXT:
        return decode(held.text)
    return held.number if cell.type == c.NUMBER else held.whole if cell.type == c.WHOLE else None


def rows_of(table: Pointer) -> list[Row]:
    names = [decode(name) for name in each(c.column_at, table)]
    return [
        {name: _value_in(c.cell_at(table, row, column)) for column, name in enumerate(names)}
        for row in range(c.count_rows(table))
    ]


def data_frame(rows: list[Row]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame([{name: math.nan if cell is None else cell for name, cell in row.items()} for row in rows])


def cell_of(text: str) -> object:
    """The number, truth value or text that a cell's text stands for. An empty cell gives None."""
    with suppress(ValueError):
        number = int(text) if text.lstrip("-").isdigit() else float(text)
        if str(number) == text:
            return number
    return {"": None, "True": True, "False": False}.get(text, text)


def measure_errors(values: Array, exact: Array) -> Pointer:
    errors = new("scores")
    c.measure_errors(pointer_to(values), pointer_to(exact), exact.size, errors)
    return errors


def scores_of(errors: Pointer) -> Row:
    return {score: getattr(errors, score) for score in ("mae", "rmse", "bias", "max_error")}


def _signal_to_noise(exact: Array, rmse: float) -> float:
    """The ratio in dB, rounded as the command rounds it."""
    scored = exact[np.isfinite(exact)]
    if not scored.size or not np.ptp(scored):
        return math.nan
    return round(10 * math.log10(scored.var() / rmse**2), 6) if rmse else math.inf


class Counts:
    """A run's counts by output, length, trial and lane, and what follows from them.

    A simulation outlives the call that described its circuit, so it gives `check_model`, which is called before the
    exact model is.
    """

    def __init__(
        self,
        prepared: Prepared,
        lengths: list[int],
        shape: Shape,
        codes: Array,
        counts: Array,
        is_signal: bool = False,
        check_model: Callable[[], None] | None = None,
    ) -> None:
        self.prepared, self.lengths, self.shape, self.counts = prepared, lengths, shape, counts
        self.is_signal = is_signal

        def compute() -> Array:
            if check_model:
                check_model()
            return prepared.built.exact(codes, shape[0] if is_signal else None)

        self._exact = computed_now(compute) if prepared.built.model and not check_model else compute

    def as_asked(self, array: Array) -> Array:
        return self.prepared.as_asked(array.reshape(array.shape[:2] + self.shape))

    def values(self, index: int) -> Array:
        output = list(self.prepared.built.outputs.values())[index]
        values = np.empty(self.counts.shape[1:])
        for length, counts, found in zip(self.lengths, self.counts[index], values, strict=True):
            c.output_values(output, pointer_to(counts), counts.size, length, pointer_to(found))
        return values

    @cached_property
    def exact(self) -> Array:
        return self._exact()


class Output:
    """One output. Its arrays have the inputs' shape, after an axis for a list of lengths and one for `trials`."""

    def __init__(self, counts: Counts, index: int) -> None:
        self._counts, self._index = counts, index

    @cached_property
    def count(self) -> Array:
        """The ones that were counted."""
        return self._counts.as_asked(self._counts.counts[self._index]).copy()

    @cached_property
    def value(self) -> Array:
        """The count in the output's coding and scale."""
        return self._counts.as_asked(self._counts.values(self._index))

    @cached_property
    def exact(self) -> Array:
        """The exact model's value at the rounded inputs, in their shape alone. NaN where it has none."""
        return np.array(self._counts.exact[self._index]).reshape(self._counts.shape)

    def __repr__(self) -> str:
        return f"Output(value={self.value!r})"

    def __getstate__(self) -> dict[str, Array]:
        return {"count": self.count, "value": self.value, "exact": self.exact}


class Result(Mapping[str, Output]):
    """The outputs of a run, by name."""

    def __init__(self, counts: Counts, costs_by_length: Mapping[int, Row] | None = None) -> None:
        self._counts, self._costs = counts, costs_by_length or {}
        self._outputs = {name: Output(counts, index) for index, name in enumerate(counts.prepared.built.outputs)}
        self.warnings = list(counts.prepared.warnings)

    def __getitem__(self, name: str) -> Output:
        if name not in self._outputs:
            raise KeyError(str(unknown_name("output", name, self)))
        return self._outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def __repr__(self) -> str:
        return f"Result({self._outputs})"

    @cached_property
    def _rows(self) -> list[Row]:
        counts, rows = self._counts, []
        params = {f"param_{name}": cell_of(text) for name, text in counts.prepared.built.params.items()}
        for index, name in enumerate(self):
            values, exact = counts.values(index), counts.exact[index]
            for place, trial in np.ndindex(values.shape[:2]):
                errors = measure_errors(values[place, trial], exact)
                row = {"length": counts.lengths[place], "trial": counts.prepared.first_trial + trial, "output": name}
                scores = scores_of(errors)
                if counts.is_signal:
                    scores["snr"] = _signal_to_noise(exact, errors.rmse)
                scores |= self._costs.get(counts.lengths[place], {})
                rows.append(row | {"points": exact.size, "samples": errors.n_scored} | scores | params)
        return rows

    @property
    def table(self) -> "pd.DataFrame":
        """The errors and the circuit's parameters, in a row for each output, length and trial."""
        return data_frame(self._rows)

    def __getstate__(self) -> dict[str, Any]:
        return {"_outputs": self._outputs, "warnings": self.warnings, "_rows": self._rows}
