"""Turns keywords into the library's options. Their names, and what each accepts, come from the library's table."""

import copy
import hashlib
import numbers
import operator
import os
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np

from ._arrays import as_doubles, pointer_to
from ._messages import unknown_name
from ._native import Handle, c, decode, each, encode, owned

# The keywords are the command's flags, and `empty-classes`, which the command's sweeps set by themselves.
SCOPES = {
    decode(setting.name).replace("-", "_"): setting.scope
    for setting in each(c.setting_at)
    if not setting.is_for_programs or decode(setting.name) == "empty-classes"
}
LIST_VALUED = ("fault_sites", "truth_moving", "truth_unscored", "vary")  # A list given to one of these is one value.
SHORTCUTS = ("threshold", "states", "history")
WHERE_INPUTS_AND_PARAMS_GO = "a circuit's inputs go in one dict, and its parameters in params={...}"

Options = tuple[tuple[str, str], ...]


def keywords_of(*scopes: int, also: Collection[str] = ()) -> frozenset[str]:
    names = {name for name, scope in SCOPES.items() if scope in (c.FOR_BUILDING, c.FOR_NUMBERS, *scopes)}
    return frozenset({*names, *SHORTCUTS, "params", "data", *also})


def as_text(value: object) -> str | None:
    """The value as it would be typed in a command, or None if it cannot be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, numbers.Real):
        number = float(str(value)) if isinstance(value, np.float32) else float(value)
        return f"{number:.0f}" if number.is_integer() and abs(number) < 2**63 else repr(number)
    if isinstance(value, list | tuple | range | np.ndarray) and np.size(np.array(value, object)):
        parts = [as_text(part) for part in np.array(value, object).flat]
        return None if None in parts else "+".join(map(str, parts))
    return None


def as_whole(value: Any, name: str, least: int, most: int) -> int:
    try:
        whole = int(value) if isinstance(value, float | np.floating) and value % 1 == 0 else operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= whole <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {whole}")
    return whole


def identity_of(value: object) -> Hashable:
    """A key that is equal for equal numbers, texts, lists and arrays. Any other object is known by its address."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, list | tuple):
        return type(value), tuple(map(identity_of, value))
    if value is None or isinstance(value, str | numbers.Number | range):
        return type(value), value
    return id(value), as_text(value)


def own_copy(value: Any) -> Any:
    """A circuit's function may change a parameter or keep it, and the caller's must not be affected."""
    return copy.deepcopy(value) if isinstance(value, list | tuple | np.ndarray) else value


class Settings:
    """One call's keywords. Equal settings give equal results."""

    def __init__(self, keywords: Mapping[str, Any], allowed: frozenset[str]) -> None:
        self.params: dict[str, Any] = dict(keywords.get("params") or {})
        self.data = {name: as_doubles(table, name).copy() for name, table in (keywords.get("data") or {}).items()}
        self.lengths: tuple[int, ...] | None = None  # This is set only if a list was given, which makes an axis.
        self.shows_progress = bool(keywords.get("progress", True))
        self.shortcuts = [name for name in SHORTCUTS if keywords.get(name) is not None]
        self._texts: dict[str, str] = {}
        for name, value in keywords.items():
            if name not in allowed:
                advice = WHERE_INPUTS_AND_PARAMS_GO if "params" in allowed else ""
                raise unknown_name("keyword", name, sorted(allowed), advice)
            if value is not None:
                self._take(name, value)
        params = tuple((name, identity_of(value)) for name, value in (*self.params.items(), *self.data.items()))
        self._key = (tuple(self._texts.items()), self.lengths, params, tuple(self.shortcuts))
        self.building_key = (tuple(pair for pair in self._texts.items() if SCOPES[pair[0]] == c.FOR_BUILDING), params)

    def _take(self, name: str, value: Any) -> None:
        if name in SHORTCUTS:
            if name in self.params:
                raise TypeError(f"{name} is given both as a keyword and in params")
            self.params[name] = value
        elif name == "length" and not isinstance(value, int | str) and np.ndim(value):
            self.lengths = tuple(as_whole(length, "length", 1, c.MAX_LENGTH) for length in value)
            if not self.lengths:
                raise ValueError("length is an empty list")
        elif name in SCOPES:
            text = as_text(value[()] if isinstance(value, np.ndarray) and not value.ndim else value)
            if text is None or (name not in LIST_VALUED and "+" in text and np.ndim(value)):
                raise ValueError(f"{name} takes one value, not {value!r}; sc.sweep takes lists")
            self._texts[name] = text

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and self._key == other._key

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def of_scope(self, scope: int) -> Options:
        return tuple(sorted((name, text) for name, text in self._texts.items() if SCOPES[name] == scope))

    def for_building(self) -> "Settings":
        keywords: dict[str, Any] = dict(self.of_scope(c.FOR_BUILDING))
        keywords |= {"params": {name: own_copy(value) for name, value in self.params.items()}, "data": self.data}
        return Settings(keywords, frozenset(keywords))

    def options(self) -> Handle:
        options = make_options(tuple(self._texts.items()))
        for name, value in self.params.items():
            c.options_set_param(options, encode(name), encode(as_text(value) or ""))
        for name, table in self.data.items():
            if table.ndim > 2 or not table.size:
                raise ValueError(f"the data {name!r} must be a row or a table of numbers, not of shape {table.shape}")
            c.options_set_data(options, encode(name), pointer_to(table), *np.atleast_2d(table).shape)
        return options


def make_options(texts: Options) -> Handle:
    options = owned(c.options_new(), c.options_free)
    for name, text in texts:
        c.options_set(options, encode(name.replace("_", "-")), encode(text))
    return options
