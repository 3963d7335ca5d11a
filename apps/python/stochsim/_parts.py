"""The wires, buses, inputs and sources of a circuit that is being described."""

from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NoReturn

from ._native import c

if TYPE_CHECKING:
    from ._recording import Builder


building: "ContextVar[Builder | None]" = ContextVar("building", default=None)


def current() -> "Builder":
    builder = building.get()
    if builder is None or not builder.is_open:
        raise RuntimeError("this describes a circuit, so it belongs inside a function under @sc.circuit")
    return builder


class Part:
    """An input's value or a source of numbers, in a circuit that is being described."""

    __array_ufunc__ = None

    def __init__(self, kind: int, index: int) -> None:
        self._kind, self._index = kind, index

    @property
    def input_index(self) -> int | None:
        return self._index if self._kind == c.ITEM_INPUT else None

    def __repr__(self) -> str:
        return (
            f"<{ {c.ITEM_STREAM: 'wire', c.ITEM_INPUT: 'input', c.ITEM_SOURCE: 'source'}[self._kind] } {self._index}>"
        )

    def set(self, wires: Any) -> None:
        """Gives a value from `kept` its next bits, or a flip-flop from `register` its input."""
        current().call("set_kept" if self._kind == c.ITEM_INPUT else "set_register", (), self, wires)

    def __bool__(self) -> NoReturn:
        raise TypeError("a wire has no value while the circuit is described; use & | ^ ~ and sc.mux, not and, or, if")

    def _refuse_arithmetic(self, _: object) -> NoReturn:
        raise TypeError(f"{self!r} is not a number; use elements such as sc.mul and sc.add")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = _refuse_arithmetic

    def __and__(self, other: "Wire | int") -> "Wire":
        return current().add_gate(b"and_gate", self, other)

    def __or__(self, other: "Wire | int") -> "Wire":
        return current().add_gate(b"or_gate", self, other)

    def __xor__(self, other: "Wire | int") -> "Wire":
        return current().add_gate(b"xor_gate", self, other)

    def __rand__(self, other: int) -> "Wire":
        return current().add_gate(b"and_gate", other, self)

    def __ror__(self, other: int) -> "Wire":
        return current().add_gate(b"or_gate", other, self)

    def __rxor__(self, other: int) -> "Wire":
        return current().add_gate(b"xor_gate", other, self)

    def __invert__(self) -> "Wire":
        wire: Wire = current().call("add_element", (b"not_gate",), [self], None)
        return wire


class Wire(Part):
    """A bit stream. `& | ^ ~` make gates."""


class Bus(tuple[Wire, ...]):
    """Wires, least significant first. Any list of wires serves as one."""

    n_counted = 0
