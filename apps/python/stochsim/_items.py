"""The builder's arguments and results, in Python and as the library's items.

An argument is first frozen. That copies all that the library would read of it, so two frozen arguments are equal only
if they would build the same. A part, a number, a text and None stay as they are. Anything else becomes a `Curve`, or a
tuple that starts with the kind of its item.
"""

import ctypes
import numbers
import struct
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ._arrays import Array, address, as_doubles, view_of
from ._native import CURVE_POINTS, Handle, Item, c, decode, encode
from ._parts import (
    BUS,
    CURVE,
    FLAG,
    FOREIGN,
    INPUT,
    LIST,
    NOTHING,
    NUMBER,
    NUMBERS,
    SOURCE,
    STREAM,
    TEXT,
    Bus,
    Part,
    Wire,
)

NAMED_LIST = -1
MOST_DEPTH = 4
_FROZEN_ALREADY = frozenset({Wire, Part, type(None), int, float, str})
_MIDPOINTS = (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS
_CHECKED_POINTS = slice(None, None, 1170)


def _sampled(function: Callable[[float], float], points: Array) -> Array:
    return np.fromiter(map(float, map(function, points.tolist())), float, len(points))


class Curve:
    """A function on 0 to 1. Two curves are equal if they have the same values at the points that the library reads."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function
        self._compared = (self.samples if (quick := self._sampled_at_once()) is None else quick).tobytes()

    @cached_property
    def samples(self) -> Array:
        """The function is called on each point, since numpy may round a whole array differently on each machine."""
        return _sampled(self._function, _MIDPOINTS)

    def _sampled_at_once(self) -> Array | None:
        """The values from one call on an array, which is far quicker, if the function is one that works so."""
        with suppress(Exception), np.errstate(all="ignore"):
            values = np.asarray(self._function(_MIDPOINTS.copy()), float)
            gaps = values[_CHECKED_POINTS] - _sampled(self._function, _MIDPOINTS[_CHECKED_POINTS])
            if values.shape == _MIDPOINTS.shape and abs(gaps).max() < 1e-12:
                return values
        return None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and self._compared == other._compared

    def __hash__(self) -> int:
        return hash(self._compared)


def frozen(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind in _FROZEN_ALREADY:
        return value
    if kind in (list, tuple, Bus) and depth < MOST_DEPTH:
        members = [member if type(member) in _FROZEN_ALREADY else frozen(member, depth + 1) for member in value]
        return LIST, members, value.n_counted if kind is Bus else 0
    if (kind is dict or isinstance(value, Mapping)) and not depth:
        return NAMED_LIST, [(name, frozen(member, 1)) for name, member in value.items() if member is not None]
    if isinstance(value, bool | np.bool_):
        return FLAG, bool(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, str):
        return value[:]
    if callable(value):
        return Curve(value)
    if hasattr(value, "__array__") and not (isinstance(value, np.ndarray) and value.dtype == object):
        array = as_doubles(value, "an argument")
        return (NUMBERS, array.tobytes()) if array.ndim else float(array)
    if hasattr(value, "__iter__") and not isinstance(value, bytes | set | Mapping) and depth < MOST_DEPTH:
        return frozen(list(value), depth)
    return FOREIGN, f"a {kind.__name__}"


def _number(kind: int, value: float) -> Item:
    return Item(kind, bits=struct.unpack("Q", struct.pack("d", value))[0])


class Items:
    """Makes the items of one call, and keeps alive what they point to."""

    def __init__(self, builder: Handle, own_parts: Container[Part]) -> None:
        self._builder, self._own_parts = builder, own_parts
        self._kept: list[object] = []

    def _text(self, kind: int, text: str) -> Item:
        self._kept.append(buffer := ctypes.create_string_buffer(encode(text)))
        return Item(kind, bits=ctypes.addressof(buffer))

    def _list(self, items: list[Item], n_counted: int = 0) -> Item:
        members = (Item * len(items))(*items)
        self._kept += items, members
        return Item(LIST, n_counted=n_counted, n_items=len(items), bits=ctypes.addressof(members))

    def _named(self, name: str, argument: Any) -> Item:
        item = self.of(argument)
        item.name = encode(name)
        return item

    def of(self, argument: Any) -> Item:
        """The item for a frozen argument."""
        if isinstance(argument, Part):
            # The library refuses a part that has no owner as one of another circuit.
            owner = self._builder._as_parameter_ if argument in self._own_parts else 0
            return Item(argument._kind, argument._index, bits=owner)
        if argument is None:
            return Item(NOTHING)
        if isinstance(argument, int | float):
            return _number(NUMBER, float(argument))
        if isinstance(argument, str):
            return self._text(TEXT, argument)
        if isinstance(argument, Curve):
            return Item(CURVE, bits=address(argument.samples))
        kind, contents = argument[:2]
        if kind == LIST:
            return self._list([self.of(member) for member in contents], argument[2])
        if kind == NAMED_LIST:
            return self._list([self._named(*pair) for pair in contents])
        if kind == NUMBERS:
            self._kept.append(array := np.frombuffer(contents).copy())
            return Item(NUMBERS, n_items=array.size, bits=address(array))
        return _number(FLAG, contents) if kind == FLAG else self._text(FOREIGN, contents)


def value_of(item: Item) -> Any:
    number = struct.unpack("d", struct.pack("Q", item.bits))[0]
    if item.kind in (STREAM, INPUT, SOURCE):
        return (Wire if item.kind == STREAM else Part)(item.kind, item.index)
    if item.kind in (BUS, LIST):
        members = Bus(value_of(c.item_at(item, index)) for index in range(item.n_items))
        members.n_counted = item.n_counted
        return members if item.kind == BUS else tuple(members)
    if item.kind == NUMBERS:
        return view_of(item.bits, (item.n_items,), np.float64).copy()
    if item.kind == TEXT:
        return decode(ctypes.string_at(item.bits))
    if item.kind == NUMBER:
        return int(number) if number.is_integer() else number
    return bool(number) if item.kind == FLAG else None
