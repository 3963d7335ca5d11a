"""A Python function as a circuit's exact model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._arrays import Array, as_array, view_of
from ._messages import unknown_name
from ._native import Pointer, c, callback, ffi
from ._signatures import signature_of


class InputValues(dict[str, Array]):
    """The inputs of a model that takes one argument. As in Lua, it reads them as `v.a`, `v["a"]`, or `v[handle]`."""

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
    signature = signature_of(function)
    if signature.takes_any_keyword:
        return function(**values)
    if signature.takes_any_positional:
        return function(*values.values())
    needed = [name for name in signature.names if name not in signature.defaults]
    unknown = [name for name in needed if name not in values]
    if unknown and len(needed) > 1:
        raise unknown_name("input of the exact model", unknown[0], values)
    if unknown:
        return function(values)
    return function(**{name: values[name] for name in signature.names if name in values})


def _as_values(answer: Any, name: str, output: Pointer) -> Array:
    values = as_array(np.nan if answer is None else answer, f"the exact model's {name}")
    if values.dtype != bool:
        return values
    false, true = ffi.new("double *"), ffi.new("double *")
    c.value_of_truth(output, False, false)
    c.value_of_truth(output, True, true)
    return np.where(values, true[0], false[0])


def computed_now(compute: Callable[[], Array]) -> Callable[[], Array]:
    """Computes exact values at once, since what a Python model reads may change before they are wanted.

    The result gives them. If the model failed, it raises that error, so only those who read the values see it.
    """
    try:
        values = compute()
    except Exception as cause:
        failure = cause

        def fail() -> Array:
            raise failure

        return fail
    return lambda: values


class PythonModel:
    """The circuit sets `inputs` and `outputs` once it is finished, and `function` whenever it is described."""

    function: Callable[..., Any]

    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.outputs: dict[str, Pointer] = {}
        self.callback = callback("model", self._serve, on_failure=c.INVALID)

    def answer(self, given: Array, exact: Array) -> None:
        """Fills `exact`, which goes by output, from the values by input. The function may change those."""
        with np.errstate(divide="ignore", invalid="ignore"):
            answers = _call(self.function, InputValues(zip(self.inputs, given, strict=True)))
        if isinstance(answers, Mapping):
            for unknown in answers.keys() - self.outputs.keys():
                raise unknown_name("output of the exact model", unknown, self.outputs)
            answers = [answers.get(name) for name in self.outputs]
        elif not isinstance(answers, tuple) and not (isinstance(answers, list) and len(self.outputs) > 1):
            answers = [answers]
        if len(answers) > len(self.outputs):
            raise ValueError(f"the exact model gave {len(answers)} results for {len(self.outputs)} outputs")
        for index, (answer, (name, output)) in enumerate(zip(answers, self.outputs.items(), strict=False)):
            values = _as_values(answer, name, output)
            if values.shape not in ((), (exact.shape[1],)):
                raise ValueError(f"the exact model's {name} has the shape {values.shape}, for {exact.shape[1]} points")
            exact[index] = values

    def _serve(self, _context: Pointer, batch: Pointer, _error: Pointer) -> Any:
        given = view_of(batch.values, (len(self.inputs), batch.n_points), np.float64).copy()
        self.answer(given, view_of(batch.exact, (len(self.outputs), batch.n_points), np.float64))
        return c.OK
