"""The values that a function takes from around it. In a notebook they change between runs, and a circuit that was
built from the old ones would then meet an exact model that reads the new."""

import dis
import numbers
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from ._modules import Module
from ._settings import identity_of


def _steps_of(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _steps_of(inner)


def _is_plain(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | numbers.Number) or (isinstance(value, np.ndarray) and value.dtype != object)


def watch_captured(function: object) -> Callable[[], Hashable]:
    """The result gives the present numbers, texts, tuples, arrays and modules that the function only reads."""
    if not isinstance(function, FunctionType):
        return tuple
    steps = list(_steps_of(function.__code__))
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"} - written)
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    around: dict[str, Any] = function.__globals__

    def now() -> Hashable:
        values = {name: around.get(name) for name in names}
        for name in sorted(cells.keys() - written):
            with suppress(ValueError):  # The cell is still empty.
                values[name] = cells[name].cell_contents
        values = {name: value.digest if isinstance(value, Module) else value for name, value in values.items()}
        return tuple((name, identity_of(value)) for name, value in values.items() if _is_plain(value))

    return now
