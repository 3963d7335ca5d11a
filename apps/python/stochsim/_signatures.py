"""What a function takes. A circuit's function and its model are asked in every run, so this has to be quick."""

import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple


class Signature(NamedTuple):
    names: tuple[str, ...]
    defaults: dict[str, Any]
    takes_any_positional: bool
    takes_any_keyword: bool


def signature_of(function: Callable[..., Any]) -> Signature:
    # A function with attributes may wrap another, whose signature it then has.
    if type(function) is FunctionType and not vars(function):
        code = function.__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        defaults = dict(zip(names[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        flags = code.co_flags
        return Signature(names, defaults, bool(flags & inspect.CO_VARARGS), bool(flags & inspect.CO_VARKEYWORDS))
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return Signature(
        tuple(p.name for p in named),
        {p.name: p.default for p in named if p.default is not p.empty},
        any(p.kind == p.VAR_POSITIONAL for p in parameters),
        any(p.kind == p.VAR_KEYWORD for p in parameters),
    )
