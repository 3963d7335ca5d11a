"""A simulator for stochastic computing. Every bit is simulated, with the same result on every engine.

>>> import stochsim as sc
>>> float(sc.load("mul").run({"a": 0.5, "b": 0.25}, length=256, source="sobol")["y"].value)
0.125

Each element of the library, such as `sng`, `mul` and `stanh`, is a function here too, for use under `@sc.circuit`.
"""

from collections.abc import Callable as _Callable
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING
from typing import Any as _Any

from . import _elements, _messages, _native, plot
from ._approximate import Approximation, approximate
from ._builder import (
    bernstein,
    cycles,
    data,
    exact,
    frame_position,
    input,
    invert,
    kept,
    mask_pixel,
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
from ._modules import Module, module
from ._parts import Bus, Part, Wire
from ._pictures import PictureResult, filter, score, segment
from ._results import Output, Result
from ._search import pareto, search
from ._simulation import Simulation
from ._sweep import sweep
from ._upsets import UpsetResult, upsets

if _TYPE_CHECKING:
    from . import nn
    from . import torch as torch
    from .nn._matmul import matmul

__all__ = [
    "Approximation", "Bus", "Circuit", "Module", "Output", "Part", "PictureResult", "Result", "Simulation",
    "StochsimWarning", "UpsetResult", "Wire", "approximate", "bernstein", "circuit", "cycles", "data", "devices",
    "exact", "filter", "frame_position", "input", "invert", "kept", "load", "mask_pixel", "matmul", "module", "nn",
    "output", "param", "pareto", "permute", "pixel", "plot", "progressive_error", "register", "scc", "score", "search",
    "segment", "source", "stability", "stream", "sweep", "upsets", "wire", "zce",
]  # fmt: skip
__version__ = _native.decode(_native.c.version())


def devices() -> list[tuple[str, str]]:
    """The kind and name of each of the CPU's vector paths, and of each OpenCL device."""
    return _native.visited_pairs(_native.c.each_device)


def __getattr__(name: str) -> _Callable[..., _Any]:
    """Networks and PyTorch are imported when they are first used. This also tells type checkers of the elements."""
    if name in ("nn", "torch", "matmul"):
        found: _Any = _import_module(".nn._matmul" if name == "matmul" else f".{name}", __name__)
        globals()[name] = found = found.matmul if name == "matmul" else found
        return found  # type: ignore[no-any-return]
    raise AttributeError(str(_messages.unknown_name("name in stochsim", name, [*__all__, *_elements.ELEMENTS])))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


globals().update(_elements.ELEMENTS)
