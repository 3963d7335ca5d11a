"""The functions that describe a circuit. Each turns its arguments into items and calls the C builder."""

import ctypes
import numbers
import struct
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, NoReturn, TypeVar

import numpy as np

from ._arrays import Array, address, as_doubles, view_of
from ._messages import users_frame
from ._model import PythonModel
from ._native import CURVE_POINTS, Handle, Item, c, decode, encode
from ._settings import as_whole

NOTHING, STREAM, BUS, INPUT, SOURCE, NUMBER, FLAG, TEXT, LIST, NUMBERS, CURVE, FOREIGN = range(12)
T = TypeVar("T")


class Part:
    """An input's value or a source of numbers, in a circuit that is being described."""

    __array_ufunc__ = None

    def __init__(self, item: Item, builder: "Builder") -> None:
        # The builder tells its own parts by its address, which must not be used again meanwhile.
        self._item, self._owner = item, builder.handle

    @property
    def input_index(self) -> int | None:
        return int(self._item.index) if self._item.kind == INPUT else None

    def __repr__(self) -> str:
        return f"<{ {STREAM: 'wire', INPUT: 'input', SOURCE: 'source'}[self._item.kind] } {self._item.index}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a wire has no value while the circuit is described; use & | ^ ~ and sc.mux, not and, or, if")

    def _refuse_arithmetic(self, _: object) -> NoReturn:
        raise TypeError(f"{self!r} is not a number; use elements such as sc.mul and sc.add")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse_arithmetic

    def __and__(self, other: "Wire | int") -> "Wire":
        return _gate("and_gate", self, other)

    def __or__(self, other: "Wire | int") -> "Wire":
        return _gate("or_gate", self, other)

    def __xor__(self, other: "Wire | int") -> "Wire":
        return _gate("xor_gate", self, other)

    def __rand__(self, other: int) -> "Wire":
        return _gate("and_gate", other, self)

    def __ror__(self, other: int) -> "Wire":
        return _gate("or_gate", other, self)

    def __rxor__(self, other: int) -> "Wire":
        return _gate("xor_gate", other, self)

    def __invert__(self) -> "Wire":
        return _gate("not_gate", self)


class Wire(Part):
    """A bit stream. `& | ^ ~` make gates."""

    def set(self, d: "Wire | int") -> None:
        """Gives a flip-flop from `register` its input."""
        current().call(c.set_register, self, d)


class Bus(tuple[Wire, ...]):
    """Wires, least significant first. Any list of wires serves as one."""

    n_counted = 0


def _sample_curve(function: Callable[[float], float]) -> Array:
    return np.array([float(function((i + 0.5) / CURVE_POINTS)) for i in range(CURVE_POINTS)])


def _number(kind: int, value: float) -> Item:
    return Item(kind, bits=struct.unpack("Q", struct.pack("d", value))[0])


def _list(items: list[Item], kept: list[object]) -> Item:
    members = (Item * len(items))(*items)
    kept += items, members
    return Item(LIST, n_items=len(items), bits=ctypes.addressof(members))


def _item_of(value: Any, kept: list[object], depth: int = 0) -> Item:
    """`kept` receives what the item points to."""
    if isinstance(value, Part):
        return Item.from_buffer_copy(value._item)
    if value is None:
        return Item(NOTHING)
    if isinstance(value, bool | np.bool_):
        return _number(FLAG, bool(value))
    if isinstance(value, numbers.Real):
        return _number(NUMBER, float(value))
    if isinstance(value, Mapping) and not depth:
        named = {name: _item_of(member, kept, 1) for name, member in value.items() if member is not None}
        for name, item in named.items():
            item.name = encode(name)
        return _list(list(named.values()), kept)
    if callable(value):
        kept.append(curve := _sample_curve(value))
        return Item(CURVE, bits=address(curve))
    if hasattr(value, "__array__") and not (isinstance(value, np.ndarray) and value.dtype == object):
        kept.append(array := as_doubles(value, "an argument"))
        return Item(NUMBERS, n_items=array.size, bits=address(array)) if array.ndim else _number(NUMBER, float(array))
    if hasattr(value, "__iter__") and not isinstance(value, str | bytes | set | Mapping) and depth < 4:
        item = _list([_item_of(member, kept, depth + 1) for member in value], kept)
        item.n_counted = value.n_counted if isinstance(value, Bus) else 0
        return item
    kept.append(
        text := ctypes.create_string_buffer(encode(value if isinstance(value, str) else f"a {type(value).__name__}"))
    )
    return Item(TEXT if isinstance(value, str) else FOREIGN, bits=ctypes.addressof(text))


class Builder:
    def __init__(self, name: str, options: Handle) -> None:
        self.handle = Handle(c.builder_new(encode(name), options), c.builder_free)
        self.model: PythonModel | None = None
        self.is_open = True

    def _value_of(self, item: Item) -> Any:
        number = struct.unpack("d", struct.pack("Q", item.bits))[0]
        if item.kind in (STREAM, INPUT, SOURCE):
            return (Wire if item.kind == STREAM else Part)(item, self)
        if item.kind in (BUS, LIST):
            members = Bus(self._value_of(c.item_at(item, index)) for index in range(item.n_items))
            members.n_counted = item.n_counted
            return members if item.kind == BUS else tuple(members)
        if item.kind == NUMBERS:
            return view_of(item.bits, (item.n_items,), np.float64).copy()
        if item.kind == TEXT:
            return decode(ctypes.string_at(item.bits))
        if item.kind == NUMBER:
            return int(number) if number.is_integer() else number
        return bool(number) if item.kind == FLAG else None

    def call(self, function: Callable[..., Item | None], *values: Any, name: str | None = None) -> Any:
        kept: list[object] = []
        names = [] if name is None else [encode(name) or None]
        items = [_item_of(value, kept) for value in values]
        c.builder_set_line(self.handle, users_frame()[1])
        result = function(self.handle, *names, *items)
        c.builder_status(self.handle)
        return None if result is None else self._value_of(result)


building: ContextVar[Builder | None] = ContextVar("building", default=None)


def current() -> Builder:
    builder = building.get()
    if builder is None or not builder.is_open:
        raise RuntimeError("this describes a circuit, so it belongs inside a function under @sc.circuit")
    return builder


def add_element(name: str, ports: list[Any], params: Mapping[str, Any]) -> Any:
    return current().call(c.add_element, ports, params or None, name=name)


def _gate(name: str, *ports: object) -> Wire:
    wire: Wire = add_element(name, list(ports), {})
    return wire


def _given(**params: object) -> dict[str, object] | None:
    return {name: value for name, value in params.items() if value is not None} or None


def input(name: str, bits: int | None = None, coding: str | None = None) -> Part:
    """An input of 1 to 16 bits, "unipolar" or "bipolar". `current` and `previous` are pixels."""
    part: Part = current().call(c.add_input, _given(bits=bits, coding=coding), name=name)
    return part


def stream(name: str, coding: str | None = None) -> Wire:
    """An input that is a bit stream. A run takes a bool array for it, with time last, or a value."""
    wire: Wire = current().call(c.add_stream, _given(coding=coding), name=name)
    return wire


def pixel(dx: int = 0, dy: int = 0, age: int = 0) -> Part:
    """A neighbour, `age` frames ago. dx is to the right and dy down, and borders repeat the edge."""
    part: Part = current().call(c.add_pixel, dx, dy, age)
    return part


def output(
    name: str,
    wire: Any,
    coding: str | None = None,
    scale: float | None = None,
    offset: float | None = None,
    above: float | None = None,
) -> None:
    """Counts a wire or a bus. Its value is offset + scale * x, and a mask is set where that exceeds `above`."""
    current().call(c.add_output, wire, _given(coding=coding, scale=scale, offset=offset, above=above), name=name)


def wire(name: str, wires: T) -> T:
    """Names a wire or a bus for streams, faults and Verilog, and returns it."""
    current().call(c.name_wire, wires, name=name)
    return wires


def cycles(n: int) -> None:
    """Fixes the length. A conventional circuit has one cycle."""
    current().call(c.fix_length, n)


def register(first: int = 0) -> Wire:
    """A flip-flop, the only way to close a loop. Use its output, and later `set` its input."""
    wire: Wire = current().call(c.add_register, first)
    return wire


def source(kind: str | None = None, **options: Any) -> Part:
    """A new source of numbers, of this kind or else of the run's."""
    part: Part = current().call(c.add_source, options or None, name=kind or "")
    return part


def permute(source: Part, order: Any) -> Part:
    """The same source with its top bits rewired. Bit i is bit order[i], and as in Lua, 1 is the top."""
    part: Part = current().call(c.permute_source, source, order)
    return part


def invert(source: Part) -> Part:
    """The same source, with every bit inverted."""
    part: Part = current().call(c.invert_source, source)
    return part


def param(name: str, default: Any = None, **limits: Any) -> Any:
    """A parameter with `min`, `max`, `integer` or `list`. The function's keyword arguments are the plainer way."""
    return current().call(c.add_param, default, limits or None, name=name)


def data(name: str) -> Array:
    """The numbers that a run gives as data={name: array}."""
    n_columns = ctypes.c_size_t()

    def read(*given: object) -> Any:
        return c.read_data(*given, ctypes.byref(n_columns))

    values: Array = current().call(read, name=name)
    return values.reshape(-1, n_columns.value) if 1 < n_columns.value < values.size else values


def bernstein(function: Callable[[float], float], degree: int) -> Array:
    """The coefficients that `resc(x, fit=function)` would use."""
    curve, coefficients = _sample_curve(function), np.empty(as_whole(degree, "degree", 0, 1000) + 1)
    c.fit_bernstein(address(curve), len(coefficients) - 1, address(coefficients))
    return coefficients


def exact(function: Callable[..., Any]) -> Callable[..., Any]:
    """The exact model. It is called on arrays, for the inputs that its arguments name, and returns the outputs'
    values: one, a tuple or a dict. With one argument of another name it gets them all, as `v.a` or `v[handle]`."""
    if not callable(function):
        raise TypeError(f"exact needs a function, not {type(function).__name__}")
    builder, model = current(), PythonModel(function)
    c.set_model(builder.handle, model.callback, None, None)
    c.builder_status(builder.handle)
    builder.model = model
    return function
