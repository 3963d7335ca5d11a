"""A Python function as a circuit's exact model."""

import ctypes
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, as_array, view_of
from ._messages import unknown_name
from ._native import c


class InputValues(dict[str, Array]):
    """For a model that takes one argument, as in Lua: `v.a`, `v["a"]`, or `v[handle]`."""

    def __missing__(self, key: Any) -> Array:
        index = getattr(key, "input_index", None)
        if index is None:
            raise unknown_name("input", key, self)
        return list(self.values())[int(index)]

    def __getattr__(self, name: str) -> Array:
        if name.startswith("__"):
            raise AttributeError(name)
        return self[name]


def _call(function: Callable[..., Any], values: InputValues) -> Any:
    if isinstance(function, np.ufunc):
        return function(*values.values())
    parameters = inspect.signature(function).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    if any(p.kind == p.VAR_KEYWORD for p in parameters):
        return function(**values)
    if any(p.kind == p.VAR_POSITIONAL for p in parameters):
        return function(*values.values())
    strangers = [name for name in needed if name not in values]
    if strangers and len(needed) > 1:
        raise unknown_name("input of the exact model", strangers[0], values)
    return (
        function(values) if strangers else function(**{p.name: values[p.name] for p in parameters if p.name in values})
    )


def _as_values(answer: Any, name: str, output: _native.Output) -> Array:
    values = as_array(np.nan if answer is None else answer, f"the exact model's {name}")
    if values.dtype != bool:
        return values
    false, true = ctypes.c_double(), ctypes.c_double()
    c.value_of_truth(ctypes.byref(output), False, ctypes.byref(false))
    c.value_of_truth(ctypes.byref(output), True, ctypes.byref(true))
    return np.where(values, true.value, false.value)


class PythonModel:
    """Set `inputs` and `outputs` once the circuit is finished."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.inputs: list[str] = []
        self.outputs: dict[str, _native.Output] = {}
        self.callback = _native.Model(self._serve)

    def _answer(self, batch: _native.ModelBatch) -> None:
        given = view_of(batch.values, (len(self.inputs), batch.n_points), np.float64).copy()
        with np.errstate(divide="ignore", invalid="ignore"):
            answers = _call(self._function, InputValues(zip(self.inputs, given, strict=True)))
        if isinstance(answers, Mapping):
            for stranger in answers.keys() - self.outputs.keys():
                raise unknown_name("output of the exact model", stranger, self.outputs)
            answers = [answers.get(name) for name in self.outputs]
        elif not isinstance(answers, tuple) and not (isinstance(answers, list) and len(self.outputs) > 1):
            answers = [answers]
        if len(answers) > len(self.outputs):
            raise ValueError(f"the exact model gave {len(answers)} results for {len(self.outputs)} outputs")
        for index, (answer, (name, output)) in enumerate(zip(answers, self.outputs.items(), strict=False)):
            values = _as_values(answer, name, output)
            if values.shape not in ((), (batch.n_points,)):
                raise ValueError(f"the exact model's {name} has the shape {values.shape}, for {batch.n_points} points")
            view_of(batch.exact, (len(self.outputs), batch.n_points), np.float64)[index] = values

    def _serve(self, _context: int, batch: Any, _error: int) -> int:
        try:
            self._answer(batch.contents)
        except BaseException as failure:
            _native.keep_failure(failure)
            return _native.INVALID
        return _native.OK
