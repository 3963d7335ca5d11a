"""A simulator for stochastic computing. Every bit is simulated, with the same result on every engine.

>>> import stochsim as sc
>>> float(sc.load("mul").run({"a": 0.5, "b": 0.25}, length=256, source="sobol")["y"].value)
0.125

Each element of the library, such as `sng`, `mul` and `stanh`, is a function here too, for use under `@sc.circuit`.
"""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from . import _elements, _messages, _native, nn, plot
from ._builder import (
    Bus,
    Part,
    Wire,
    bernstein,
    cycles,
    data,
    exact,
    input,
    invert,
    output,
    param,
    permute,
    pixel,
    register,
    source,
    stream,
    wire,
)
from ._circuit import Circuit, circuit, load
from ._messages import StochsimWarning
from ._metrics import progressive_error, scc, stability, zce
from ._pictures import PictureResult, filter, segment
from ._results import Output, Result
from ._simulation import Simulation
from ._sweep import sweep
from .nn._matmul import matmul

__all__ = [
    "Bus", "Circuit", "Output", "Part", "PictureResult", "Result", "Simulation", "StochsimWarning", "Wire",
    "bernstein", "circuit", "cycles", "data", "devices", "exact", "filter", "input", "invert", "load", "matmul",
    "nn", "output", "param", "permute", "pixel", "plot", "progressive_error", "register", "scc", "segment",
    "source", "stability", "stream", "sweep", "wire", "zce",
]  # fmt: skip
__version__ = _native.decode(_native.c.version())


def devices() -> list[tuple[str, str]]:
    """The kind and name of each of the CPU's vector paths, and of each OpenCL device."""
    found = []
    visit = _native.SiteVisitor(lambda _, kind, name: found.append((_native.decode(kind), _native.decode(name))))
    _native.c.each_device(visit, None)
    return found


def __getattr__(name: str) -> _Callable[..., _Any]:
    """This also tells type checkers of the elements, which are made at run time."""
    raise AttributeError(str(_messages.unknown_name("name in stochsim", name, [*__all__, *_elements.ELEMENTS])))


globals().update(_elements.ELEMENTS)
