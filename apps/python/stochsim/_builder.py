"""The functions that describe a circuit. Each is a call of the library's builder."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from ._arrays import Array, pointer_to
from ._items import Curve
from ._messages import warn
from ._native import NULL, c, decode, encode, new
from ._parts import Part, Wire, building, current
from ._settings import as_whole

T = TypeVar("T")


def _call(call: str, name: str, *arguments: Any) -> Any:
    """Makes a call of the builder that takes a name and then items."""
    return current().call(call, (encode(name) or NULL,), *arguments)


def _given(**params: object) -> dict[str, object] | None:
    return {name: value for name, value in params.items() if value is not None} or None


def input(name: str, bits: int | None = None, coding: str | None = None, range: Sequence[float] | None = None) -> Part:
    """An input of 1 to 16 bits, "unipolar", "bipolar" or with a (low, high). `current` and `previous` are pixels."""
    part: Part = _call("add_input", name, _given(bits=bits, coding=coding, range=range))
    return part


def stream(name: str, coding: str | None = None) -> Wire:
    """An input that is a bit stream. A run takes a bool array for it, with time last, or a value."""
    wire: Wire = _call("add_stream", name, _given(coding=coding))
    return wire


def pixel(dx: int = 0, dy: int = 0, age: int = 0) -> Part:
    """A neighbour, `age` frames ago. dx is to the right and dy down, and borders repeat the edge."""
    part: Part = current().call("add_pixel", (), dx, dy, age)
    return part


def mask_pixel(dx: int = 0, dy: int = 0) -> Wire:
    """A wire that is 1 where a neighbour is set, in a circuit that cleans masks."""
    wire: Wire = current().call("add_mask_pixel", (), dx, dy)
    return wire


def kept(name: str, bits: int | None = None, first: int | str | None = None) -> Part:
    """An input that each pixel keeps from frame to frame. `set` gives it its next bits.

    In the first frame it has the code `first`, or with "current" the value of that frame's pixel.
    """
    part: Part = _call("add_kept", name, _given(bits=bits, first=first))
    return part


def frame_position(bits: int | None = None) -> Part:
    """An input whose code is the frame's position, and stops at the largest."""
    part: Part = current().call("add_frame_position", (), _given(bits=bits))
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
    _call("add_output", name, wire, _given(coding=coding, scale=scale, offset=offset, above=above))


def wire(name: str, wires: T) -> T:
    """Names a wire or a bus for streams, faults and Verilog, and returns it."""
    _call("name_wire", name, wires)
    return wires


def cycles(n: int) -> None:
    """Fixes the length. A conventional circuit has one cycle."""
    current().call("fix_length", (), n)


def register(first: int = 0) -> Wire:
    """A flip-flop, the only way to close a loop. Use its output, and later `set` its input."""
    wire: Wire = current().call("add_register", (), first)
    return wire


def source(kind: str | None = None, **options: Any) -> Part:
    """A new source of numbers, of this kind or else of the run's."""
    part: Part = _call("add_source", kind or "", options or None)
    return part


def permute(source: Part, order: Any) -> Part:
    """The same source with its top bits rewired. Bit i is bit order[i], and as in Lua, 1 is the top."""
    part: Part = current().call("permute_source", (), source, order)
    return part


def invert(source: Part) -> Part:
    """The same source, with every bit inverted."""
    part: Part = current().call("invert_source", (), source)
    return part


def param(name: str, default: Any = None, **limits: Any) -> Any:
    """A parameter with `min`, `max`, `integer` or `list`. The function's keyword arguments are the plainer way."""
    return _call("add_param", name, default, limits or None)


def data(name: str) -> Array:
    """The numbers that a run gives as data={name: array}."""
    values: Array = _call("read_data", name)
    return values


def bernstein(function: Callable[[float], float], degree: int) -> Array:
    """The coefficients that `resc(x, fit=function)` would use. It warns of a poor fit, as `resc` does."""
    curve, n_coefficients = Curve(function), as_whole(degree, "degree", 0, 1000) + 1

    def fit() -> Array:
        coefficients = np.empty(n_coefficients)
        c.fit_bernstein(pointer_to(curve.samples), n_coefficients - 1, pointer_to(coefficients))
        warning = new("error")
        if c.is_poor_fit(pointer_to(curve.samples), n_coefficients - 1, pointer_to(coefficients), warning):
            warn([decode(warning.message)])
        return coefficients

    builder = building.get()
    return fit() if builder is None else builder.remember((curve, n_coefficients), fit, lambda _: True).copy()


def exact(function: Callable[..., Any]) -> Callable[..., Any]:
    """The exact model. It is called on arrays, for the inputs that its arguments name, and returns the outputs'
    values: one, a tuple or a dict. With one argument of another name it gets them all, as `v.a` or `v[handle]`."""
    if not callable(function):
        raise TypeError(f"exact needs a function, not {type(function).__name__}")
    builder = current()
    builder.call("set_model", ())
    builder.exact_function = function
    return function
