"""Sweeps of any function over settings."""

import hashlib
import inspect
import itertools
import math
import os
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._circuit import Circuit
from ._results import Row, cell_of, data_frame
from ._settings import as_text, as_whole
from ._store import KEY, N_ROWS, Store, TextRow
from ._waiting import ProgressBar

if TYPE_CHECKING:
    import pandas as pd

MOST_CALLS = 10_000_000
MOST_SUBMITTED = 4096
# These say where a row was made, and would make equal sweeps differ.
OF_THE_MACHINE = ("version", "engine", "seconds")


def _label_of(value: Any, for_key: bool = False) -> object:
    """What stands for a value in the table, or in the key that finds its rows in a later process."""
    if isinstance(value, Circuit):
        return value._lasting_name() if for_key else value.name
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return ",".join(f"{name}={_text_of(_label_of(value[name], for_key))}" for name in sorted(value))
    if isinstance(value, list | tuple):
        return "(" + ",".join(_text_of(_label_of(member, for_key)) for member in value) + ")"
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        data = repr(array.tolist()).encode() if array.dtype == object else array.tobytes()
        return f"array {array.shape} {hashlib.sha256(data).hexdigest()[:12]}"
    return getattr(value, "__qualname__", None) or str(value)


def _text_of(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell))
    return "" if cell is None else str(cell)


def _spelling_of(label: object) -> str:
    """Equal for 0 and 0.0."""
    return as_text(label) or _text_of(label)


def _is_told_by_label(value: Any) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_told_by_label, value.values() if isinstance(value, Mapping) else value))
    return value is None or isinstance(value, str | int | float | np.generic | np.ndarray)


class _Value(NamedTuple):
    given: Any
    label: object
    spelling: str


def _axis_of(name: str, given: Any) -> list[_Value]:
    is_one = (
        isinstance(given, str | bytes | Mapping) or not hasattr(given, "__iter__") or getattr(given, "ndim", 1) != 1
    )
    values: dict[str, _Value] = {}
    for value in [given] if is_one else given:
        own = _Value(value, _label_of(value), _spelling_of(_label_of(value, for_key=True)))
        known = values.setdefault(_spelling_of(own.label), own)
        if known.given is not value and not _is_told_by_label(value):
            raise ValueError(f"two values of {name} are both called {own.label!r}; give each a name of its own")
    if not values:
        raise ValueError(f"{name} has no values")
    return list(values.values())


def _with_settings(labels: Row, rows: list[TextRow]) -> list[TextRow]:
    """A result that has a setting's name is kept as result_NAME, if it says more."""
    given = {name: _text_of(label) for name, label in labels.items()}
    is_of_package = "warning" in rows[0]
    for name in sorted(given.keys() & rows[0].keys()):
        found = {row[name] for row in rows}
        if len(found) > 1 or (found != {given[name]} and not is_of_package):
            rows = [row | {f"result_{name}": row[name]} for row in rows]
    return [given | row | given for row in rows]


def _rows_from(result: Any) -> list[TextRow]:
    rows: list[Row]
    if hasattr(result, "_rows"):  # A result of a circuit, of pictures or of a network.
        own = [{name: cell for name, cell in row.items() if name not in OF_THE_MACHINE} for row in result._rows]
        rows = [row | {"warning": ". ".join(result.warnings)} for row in own]
    elif isinstance(result, Mapping):
        rows = [dict(result)]
    elif hasattr(result, "columns") and len(result):
        rows = result.to_dict("records")
    else:
        raise TypeError(
            "a swept function must return a result of stochsim's or a dict, such as {'accuracy': 0.9}, "
            f"not {type(result).__name__}"
        )
    for name, cell in (pair for row in rows for pair in row.items()):
        if np.ndim(cell):
            raise TypeError(f"a swept function must return one number for {name!r}, not an array")
    return [{str(name): _text_of(np.asarray(cell).item()) for name, cell in row.items()} for row in rows]


def _call_in_worker(function: bytes, combination: bytes) -> list[TextRow]:
    with ProgressBar(is_wanted=False):
        return _rows_from(pickle.loads(function)(**pickle.loads(combination)))


def _results(function: Callable[..., Any], calls: dict[str, Row], executor: Any) -> Iterator[tuple[str, list[TextRow]]]:
    if executor is None:
        yield from ((key, _rows_from(function(**combination))) for key, combination in calls.items())
        return
    from concurrent.futures import FIRST_COMPLETED, wait

    import cloudpickle

    executor = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    packed, waiting = cloudpickle.dumps(function), iter(calls.items())
    running: dict[Any, str] = {}
    try:
        while True:
            for key, combination in itertools.islice(waiting, MOST_SUBMITTED - len(running)):
                running[executor.submit(_call_in_worker, packed, cloudpickle.dumps(combination))] = key
            if not running:
                return
            for future in sorted(wait(running, return_when=FIRST_COMPLETED).done, key=lambda f: bool(f.exception())):
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


def _table_of(labels: dict[str, Row], store: Store) -> "pd.DataFrame":
    """Results go through their text even when they are fresh, so that a resumed table is the same."""
    rows = [row for key in labels for row in store.rows[key]]
    names = [name for name in dict.fromkeys(itertools.chain(*rows)) if name not in (*labels[rows[0][KEY]], KEY, N_ROWS)]
    # Circuits differ in their parameters, and the order in which they finish must not show.
    names.sort(key=lambda name: (0, name) if name.startswith("param_") else (1, ""))
    return data_frame([labels[row[KEY]] | {name: cell_of(row.get(name, "")) for name in names} for row in rows])


def _check_function(function: Callable[..., Any]) -> None:
    if not callable(function):
        raise TypeError(f"sweep takes a function, such as lambda **s: circuit.run(inputs, **s), not {function!r}")
    with suppress(ValueError):  # Some built-in functions have no signature.
        parameters = inspect.signature(function, follow_wrapped=False).parameters
        if "trial" not in parameters and all(own.kind != own.VAR_KEYWORD for own in parameters.values()):
            raise TypeError("a swept function is also given trial; take that, or **settings, and pass it to the run")


def sweep(
    function: Callable[..., Any],
    /,
    *,
    trials: int = 1,
    resume: str | os.PathLike[str] | None = None,
    executor: Any = None,
    progress: bool = True,
    **settings: Any,
) -> "pd.DataFrame":
    """Calls a function with each combination of the settings' values and `trial`, and gives a tidy table.

    A list, range or array of one axis is swept, and anything else is passed as it is. The function returns a
    result of this package, or a dict of numbers.

    Finished rows are kept in the CSV file `resume`, and are not computed again; so use a new file if the
    function changes. `executor` is any concurrent.futures executor, or a Dask client.
    """
    _check_function(function)
    first_trial = as_whole(settings.pop("trial", 0), "trial", 0, 2**32 - 1)
    settings["trial"] = range(first_trial, first_trial + as_whole(trials, "trials", 1, MOST_CALLS))
    axes = {name: _axis_of(name, given) for name, given in settings.items()}
    if math.prod(map(len, axes.values())) > MOST_CALLS:
        raise ValueError(f"a sweep is limited to {MOST_CALLS} calls")
    calls, labels = {}, {}
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        spelt = repr(sorted((name, value.spelling) for name, value in chosen.items()))
        if resume is not None and " at 0x" in spelt:
            raise ValueError(f"to resume, every value needs a lasting name, which is not so in {spelt}")
        key = "x" + hashlib.sha256(spelt.encode()).hexdigest()[:20]
        calls[key] = {name: value.given for name, value in chosen.items()}
        labels[key] = {name: value.label for name, value in chosen.items()}
    with closing(Store(resume)) as store, ProgressBar(progress) as bar:
        missing = {key: call for key, call in calls.items() if key not in store.rows}
        for n_done, (key, rows) in enumerate(_results(function, missing, executor), 1):
            store.add(key, _with_settings(labels[key], rows))
            bar.show(n_done / len(missing))
    return _table_of(labels, store)
