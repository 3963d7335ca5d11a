"""Circuits from functions."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, as_doubles, pointer_to
from ._built import Built
from ._circuit import Circuit
from ._digests import digest_of
from ._model import PythonModel
from ._native import NULL, c, decode, encode, ffi, made_by, members_of, new
from ._results import Row, data_frame
from ._settings import Settings, as_whole, keywords_of
from ._signatures import signature_of
from ._waiting import awaited, borrowed_engine

if TYPE_CHECKING:
    import pandas as pd

KEYWORDS = frozenset({"source", "length", "seed", "lanes", "liberty", "period"})
ENGINE_KEYWORDS = keywords_of(c.FOR_ENGINES) - keywords_of()
COLUMNS = {"n_states": "states", "n_streams": "streams", "n_input_streams": "input_streams"}


def _model_of(function: Callable[..., Any]) -> PythonModel:
    def at_point(*point: float) -> Any:
        try:
            return function(*point)
        except (ArithmeticError, ValueError):  # This is how math.log(0) says that it has no value.
            return np.nan

    singly = np.vectorize(at_point, otypes=[float])

    def on_arrays(*values: Array) -> Any:
        """A function may take only single numbers, as math.sin does, or mix up an array's, as np.mean([x, y]) does."""
        if not values:
            return function()
        with suppress(TypeError, ValueError, IndexError):
            found = np.asarray(function(*(own.copy() for own in values)))
            checked = slice(None, None, len(values[0]) // 7 + 1)
            wanted = singly(*(own[checked] for own in values))
            if found.shape == values[0].shape and np.allclose(found[checked], wanted, equal_nan=True):
                return found
        return singly(*values)

    model = PythonModel()
    model.function = on_arrays
    return model


def _variables_of(function: Callable[..., Any]) -> list[str]:
    if isinstance(function, np.ufunc):
        return [*"xyz", "more"][: function.nin]
    try:
        signature = signature_of(function)
    except ValueError:  # Some built-in functions have none.
        return ["x"]
    return [name for name in signature.names if name not in signature.defaults] or [
        "x"
    ] * signature.takes_any_positional


class Approximation(Circuit):
    """A circuit from `approximate`. `lua` is its text, and `summary` has the columns of the command's row."""

    def __init__(self, name: str, lua: str, function: Callable[..., Any] | None, summary: Row) -> None:
        super().__init__(name, lua.encode())
        self.lua, self._function, self.summary = lua, function, summary

    def __repr__(self) -> str:
        found = self.summary
        figures = f"core area {found['core_area']}, relative error {found['relative_error']:.3g}"
        return f"<Approximation of {self.name} by {found['method']}: {figures}>"

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpickle, (cloudpickle.dumps((self.name, self.lua, self._function, self.summary)),)

    @property
    def table(self) -> "pd.DataFrame":
        """The summary, as one row."""
        return data_frame([self.summary])

    def _digest(self, keywords: Mapping[str, Any] | None = None) -> str:
        return digest_of(self.lua, self._built(Settings({}, KEYWORDS)).probe_model())

    def _build(self, settings: Settings, last: Built | None) -> Built:
        if self._function is None:
            return super()._build(settings, last)
        if last:
            return last
        model, text, options = _model_of(self._function), self.lua.encode(), settings.for_building().options()
        arguments = encode(self.name), text, len(text), model.callback, NULL, options
        return Built(self.name, made_by(c.circuit_with_model, c.circuit_free, *arguments, needs=model), model)


def _unpickle(state: bytes) -> Approximation:
    import cloudpickle

    return Approximation(*cloudpickle.loads(state))


def approximate(
    function: Callable[..., Any] | str | float,
    *,
    error: float | None = None,
    method: str = "auto",
    degree: int | None = None,
    states: int | None = None,
    domain: Any = None,
    objective: str = "core",
    **settings: Any,
) -> Approximation:
    """Makes a circuit for a function of up to three variables, a Lua formula or a constant, as the command does.

    Its inputs have the names of the function's arguments. `domain` is (low, high), or one such pair for each.
    The keywords source, length, seed, lanes and liberty describe the run and the cost that the summary reports.
    """
    if error is not None and not error > 0:
        raise ValueError(f"error must be above 0, not {error}")
    chosen = Settings(settings, KEYWORDS | ENGINE_KEYWORDS)
    ends = as_doubles([] if domain is None else domain, "domain").ravel()
    request = new("synthesis_request", error=error or 0, domain=pointer_to(ends), n_domain_ends=ends.size)
    request.degree = 0 if degree is None else as_whole(degree, "degree", 1, 65535)
    request.n_states = 0 if states is None else as_whole(states, "states", 2, 65535)
    name = getattr(function, "__name__", "function").strip("<>") if callable(function) else str(function)
    variables = _variables_of(function) if callable(function) else []
    texts = [ffi.new("char[]", encode(text)) for text in (method, objective, name, *variables)]
    request.method, request.objective = texts[:2]
    if callable(function):
        model, names = _model_of(function), ffi.new("char *[]", texts[3:])
        model.inputs, model.outputs = variables, {"value": new("output", scale=1)}
        request.model, request.names, request.n_variables = model.callback, names, len(variables)
    else:
        request.formula = texts[2]

    def find() -> Any:
        with borrowed_engine(chosen.of_scope(c.FOR_ENGINES)) as engine:
            return made_by(c.approximate, c.approximation_free, engine, request, chosen.options())

    found = awaited(find)
    summary = {COLUMNS.get(member, member): value for member, value in members_of(found).items() if member != "lua"}
    summary |= {"method": decode(found.method), "degree": found.degree or None, "states": found.n_states or None}
    circuit = Approximation(name, decode(found.lua), function if callable(function) else None, summary)
    summary |= circuit.cost(**{key: value for key, value in settings.items() if key in KEYWORDS})
    return circuit
