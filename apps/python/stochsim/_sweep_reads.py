"""The circuits, networks, modules and arrays that a swept function takes from around it.

Their digests are stored with its rows. They cannot show every change, but they name the one that they show.
"""

import dis
import functools
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import CodeType, FunctionType, MethodType
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from ._modules import Module
from ._sweep_calls import digest_of_array, has_digest

MOST_READS = 32
MOST_DEPTH = 6
Reads = dict[str, str]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def _read_by(function: FunctionType) -> dict[str, Any]:
    code, defaults = function.__code__, function.__defaults__ or ()
    values = {name: function.__globals__.get(name) for name in _global_names(code)}
    values |= dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(defaults), strict=False))
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The cell is still empty.
            values[name] = cell.cell_contents
    # Helpers are followed only within the function's own module, which leaves out the libraries that it calls.
    return {
        name: value
        for name, value in (values | (function.__kwdefaults__ or {})).items()
        if not isinstance(value, FunctionType) or value.__globals__ is function.__globals__
    }


def _parts_of(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, FunctionType):
        return _read_by(value)
    if isinstance(value, MethodType):
        return {name or type(value.__self__).__name__: value.__self__}
    if isinstance(value, functools.partial):
        return {name: value.func} | {f"argument{i}": part for i, part in enumerate(value.args, 1)} | value.keywords
    if isinstance(value, dict) and len(value) <= MOST_READS:
        return {f"{name}[{key}]": part for key, part in value.items() if isinstance(key, str | int)}
    if isinstance(value, list | tuple) and len(value) <= MOST_READS:
        return {f"{name}[{index}]": part for index, part in enumerate(value)}
    return {}


def _digest_if_tracked(value: Any) -> str:
    if isinstance(value, Module):
        return f"{value.digest:016x}"
    if has_digest(value):
        return str(value._digest())
    if hasattr(type(value), "__array__") and not isinstance(value, np.generic):
        with suppress(TypeError, ValueError, RuntimeError):  # A tensor on a GPU, for one, gives no array.
            return digest_of_array(value)
    return ""


def reads_of(function: object) -> Reads:
    """Digests by name. What the function names itself comes first, and then what those contain or read."""
    reads: Reads = {}
    level = [("", function)]
    for _ in range(MOST_DEPTH):
        level = list({name: part for parent in level for name, part in _parts_of(*parent).items()}.items())
        for name, value in level:
            if len(reads) < MOST_READS and name not in reads and (digest := _digest_if_tracked(value)):
                reads[name] = digest[:8]
    return reads


def text_of_reads(reads: Mapping[str, str]) -> str:
    return " ".join(f"{quote(name, '[]')}:{digest}" for name, digest in reads.items())


def changed_reads(stored: str, now: Mapping[str, str]) -> list[str]:
    pairs = (word.rpartition(":")[::2] for word in stored.split())
    return [unquote(name) for name, digest in pairs if now.get(unquote(name), digest) != digest]
