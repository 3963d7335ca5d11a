"""Sweeps of any function over settings."""

import inspect
import itertools
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ._results import Row, cell_of, data_frame
from ._resume import OF_THE_MACHINE, Resumption
from ._settings import as_whole
from ._store import Store
from ._sweep_calls import MOST_CALLS, Call, calls_of, text_of
from ._sweep_csv import NUMBER, TextRow
from ._sweep_reads import reads_of
from ._waiting import ProgressBar

if TYPE_CHECKING:
    import pandas as pd

MOST_SUBMITTED = 4096


def _with_settings(call: Call, rows: list[TextRow]) -> list[TextRow]:
    """A result that has a setting's name is kept as result_NAME, if it differs from the setting."""
    is_of_package = "warning" in rows[0]
    for name in sorted(call.keys() & rows[0].keys()):
        found = {row[name] for row in rows}
        if len(found) > 1 or (found != {text_of(call[name].name)} and not is_of_package):
            rows = [row | {f"result_{name}": row[name]} for row in rows]
    given = {name: text_of(value.stored) for name, value in call.items()}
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
    return [{str(name): text_of(np.asarray(cell).item()) for name, cell in row.items()} for row in rows]


def _call_in_worker(function: bytes, arguments: bytes) -> list[TextRow]:
    with ProgressBar(is_wanted=False):
        return _rows_from(pickle.loads(function)(**pickle.loads(arguments)))


def _computed_rows(
    function: Callable[..., Any], calls: dict[str, Call], executor: Any
) -> Iterator[tuple[str, list[TextRow]]]:
    waiting = ((key, {name: value.given for name, value in call.items()}) for key, call in calls.items())
    if executor is None or not calls:
        yield from ((key, _rows_from(function(**arguments))) for key, arguments in waiting)
        return
    from concurrent.futures import FIRST_COMPLETED, wait

    import cloudpickle

    executor = executor.get_executor(pure=False) if hasattr(executor, "get_executor") else executor
    packed = cloudpickle.dumps(function)
    running: dict[Any, str] = {}
    try:
        while True:
            for key, arguments in itertools.islice(waiting, MOST_SUBMITTED - len(running)):
                running[executor.submit(_call_in_worker, packed, cloudpickle.dumps(arguments))] = key
            if not running:
                return
            for future in sorted(wait(running, return_when=FIRST_COMPLETED).done, key=lambda f: bool(f.exception())):
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


class _Runner:
    """Computes calls. It notes the types in each column, as a spreadsheet that saves the file does not keep them."""

    def __init__(self, function: Callable[..., Any], calls: dict[str, Call], executor: Any, store: Store) -> None:
        self._function, self._calls, self._executor, self._store = function, calls, executor, store
        self.types: dict[str, set[type]] = {}

    def compute(self, keys: Iterable[str], shows_progress: bool) -> Iterator[tuple[str, list[TextRow]]]:
        chosen = {key: self._calls[key] for key in keys}
        with ProgressBar(shows_progress) as bar:
            for n_done, (key, results) in enumerate(_computed_rows(self._function, chosen, self._executor), 1):
                rows = _with_settings(chosen[key], results)
                for name, text in (pair for row in rows for pair in row.items() if pair[1]):
                    self.types.setdefault(name, set()).add(type(cell_of(text)))
                self._store.restore_case(itertools.chain(*rows))
                yield key, rows
                bar.show(n_done / len(chosen))


def _cell_as(types: set[type] | None, text: str) -> object:
    cell = cell_of(text)
    if types == {bool} and text.title() in ("True", "False"):
        return text.title() == "True"
    if types and types <= {int, float} and NUMBER.fullmatch(text.strip()) and (types == {float} or cell == text):
        return float(text)
    return cell


def _table_of(calls: dict[str, Call], rows: dict[str, list[TextRow]], types: dict[str, set[type]]) -> "pd.DataFrame":
    """Results go through their text even when they are fresh, so that a resumed table is the same."""
    settings = next(iter(calls.values()))
    found = dict.fromkeys(name for key in calls for row in rows[key] for name in row)
    names = [name for name in found if name and name not in settings]
    # Circuits differ in their parameters, and the order in which they finish must not show.
    names.sort(key=lambda name: (0, name) if name.startswith("param_") else (1, ""))
    return data_frame(
        [
            {name: value.label for name, value in call.items()}
            | {name: _cell_as(types.get(name), row.get(name, "")) for name in names}
            for key, call in calls.items()
            for row in rows[key]
        ]
    )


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
    repeatable: bool = True,
    executor: Any = None,
    progress: bool = True,
    **settings: Any,
) -> "pd.DataFrame":
    """Calls a function with each combination of the settings' values and `trial`, and gives a tidy table.

    A list, range or array of one axis is swept, and anything else is passed as it is. The function returns a
    result of this package, or a dict of numbers. `executor` is any concurrent.futures executor, or a Dask client.

    Finished rows are kept in the CSV file `resume`. A later sweep computes a few of them again, refuses the file if
    they differ, and otherwise adds the missing ones. Give `repeatable=False` for a function whose results differ
    from call to call; its stored rows are then not computed again.
    """
    from . import __version__

    _check_function(function)
    first_trial = as_whole(settings.pop("trial", 0), "trial", 0, 2**32 - 1)
    settings["trial"] = range(first_trial, first_trial + as_whole(trials, "trials", 1, MOST_CALLS))
    calls = calls_of(settings, are_stored=resume is not None)
    with closing(Store(resume)) as store:
        runner = _Runner(function, calls, executor, store)
        resumption = Resumption(store, calls, {} if resume is None else reads_of(function), __version__)
        resumption.check((lambda keys: runner.compute(keys, progress)) if repeatable else None)
        for key, rows in runner.compute([key for key in calls if key not in resumption.done], progress):
            resumption.add(key, rows)
    return _table_of(calls, {key: call.rows for key, call in resumption.done.items()}, runner.types)
