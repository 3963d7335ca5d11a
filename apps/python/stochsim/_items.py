"""The builder's arguments and results, in Python and as the library's items.

An argument is first frozen. That copies all that the library would read of it, so two frozen arguments are equal only
if they would build the same. A part, a number, a text and None stay as they are. Anything else becomes a `Curve`, or a
tuple that starts with the kind of its item.
"""

import numbers
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from ._arrays import Array, as_doubles, pointer_to, view_of
from ._native import NULL, Handle, Pointer, c, decode, encode, ffi, new, union_in
from ._parts import Bus, Part, Wire

Item: TypeAlias = Any  # A stochsim_item.
NAMED_LIST = -1
MOST_DEPTH = 4
_FROZEN_ALREADY = frozenset({Wire, Part, type(None), int, float, str})
_MIDPOINTS = (np.arange(c.CURVE_POINTS) + 0.5) / c.CURVE_POINTS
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
        return c.ITEM_LIST, members, value.n_counted if kind is Bus else 0
    if (kind is dict or isinstance(value, Mapping)) and not depth:
        return NAMED_LIST, [(name, frozen(member, 1)) for name, member in value.items() if member is not None]
    if isinstance(value, bool | np.bool_):
        return c.ITEM_FLAG, bool(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, str):
        return value[:]
    if callable(value):
        return Curve(value)
    if hasattr(value, "__array__") and not (isinstance(value, np.ndarray) and value.dtype == object):
        array = as_doubles(value, "an argument")
        return (c.ITEM_NUMBERS, array.tobytes()) if array.ndim else float(array)
    if hasattr(value, "__iter__") and not isinstance(value, bytes | set | Mapping) and depth < MOST_DEPTH:
        return frozen(list(value), depth)
    return c.ITEM_FOREIGN, f"a {kind.__name__}"


def _item(kind: int, member: str, value: object, **others: int) -> Item:
    """`member` names the member of its union that receives the value."""
    item = new("item", kind=kind, **others)[0]
    setattr(union_in(item), member, value)
    return item


class Items:
    """Makes the items of one call, and keeps alive what they point to."""

    def __init__(self, builder: Handle, own_parts: Container[Part]) -> None:
        self._builder, self._own_parts = builder, own_parts
        self._kept: list[Pointer] = []

    def _keep(self, pointer: Pointer) -> Pointer:
        self._kept.append(pointer)
        return pointer

    def _text(self, text: str) -> Pointer:
        return self._keep(ffi.new("char[]", encode(text)))

    def _list(self, items: list[Item], n_counted: int = 0) -> Item:
        members = self._keep(ffi.new("stochsim_item[]", items))
        return _item(c.ITEM_LIST, "items", members, n_items=len(items), n_counted=n_counted)

    def of(self, argument: Any) -> Item:
        """The item for a frozen argument."""
        if isinstance(argument, Part):
            # The library refuses a part that has no owner as one of another circuit.
            owner = self._builder if argument in self._own_parts else NULL
            return _item(argument._kind, "owner", owner, index=argument._index)
        if argument is None:
            return c.nothing()
        if isinstance(argument, int | float):
            return c.number(argument)
        if isinstance(argument, str):
            return c.text(self._text(argument))
        if isinstance(argument, Curve):
            return _item(c.ITEM_CURVE, "numbers", pointer_to(argument.samples))
        kind, contents = argument[:2]
        if kind == c.ITEM_LIST:
            return self._list([self.of(member) for member in contents], argument[2])
        if kind == NAMED_LIST:
            return self._list([c.named(self._text(name), self.of(member)) for name, member in contents])
        if kind == c.ITEM_NUMBERS:
            array = np.frombuffer(contents).copy()
            return c.numbers(self._keep(pointer_to(array)), array.size)
        return _item(kind, "number", contents) if kind == c.ITEM_FLAG else _item(kind, "text", self._text(contents))


def value_of(item: Item) -> Any:
    if item.kind in (c.ITEM_STREAM, c.ITEM_INPUT, c.ITEM_SOURCE):
        return (Wire if item.kind == c.ITEM_STREAM else Part)(item.kind, item.index)
    if item.kind in (c.ITEM_BUS, c.ITEM_LIST):
        members = Bus(value_of(c.item_at(item, index)) for index in range(item.n_items))
        members.n_counted = item.n_counted
        return members if item.kind == c.ITEM_BUS else tuple(members)
    held = union_in(item)
    if item.kind == c.ITEM_NUMBERS:
        return view_of(held.numbers, (item.n_items,), np.float64).copy()
    if item.kind == c.ITEM_TEXT:
        return decode(held.text)
    if item.kind == c.ITEM_NUMBER:
        return int(held.number) if held.number.is_integer() else held.number
    return bool(held.number) if item.kind == c.ITEM_FLAG else None
