"""Measures of bit streams and of trials. Bits have time on their last axis, and the other axes are broadcast."""

import math
from typing import Any

import numpy as np

from ._arrays import Array, PackedStreams, Shape, as_bits, as_doubles, check_fits, common_shape, pointer_to
from ._native import NULL, c


def _correlate(a: Any, b: Any) -> tuple[Array, Array]:
    first, second = as_bits(a, "a"), as_bits(b, "b")
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"a has {first.shape[-1]} cycles, but b has {second.shape[-1]}")
    shape = common_shape({"a": first.shape[:-1], "b": second.shape[:-1]})
    streams, scc, zce = (PackedStreams(first, shape), PackedStreams(second, shape)), np.empty(shape), np.empty(shape)
    c.correlate(streams[0].pointer, streams[1].pointer, pointer_to(scc), pointer_to(zce))
    return scc[()], zce[()]


def scc(a: Any, b: Any) -> Array:
    """Stochastic cross-correlation: 1 where the ones overlap as much as they can, and -1 as little."""
    return _correlate(a, b)[0]


def zce(a: Any, b: Any) -> Array:
    """Zero correlation error: what correlation adds to a product, beyond rounding."""
    return _correlate(a, b)[1]


def _against_exact(bits: Any, exact: Any, coding: str) -> tuple[PackedStreams, Array, Shape, int]:
    if coding not in ("unipolar", "bipolar"):
        raise ValueError(f"coding must be unipolar or bipolar, not {coding!r}")
    streams, values = as_bits(bits, "bits"), as_doubles(exact, "exact")
    shape = common_shape({"bits": streams.shape[:-1], "exact": values.shape})
    return PackedStreams(streams, shape), np.broadcast_to(values, shape).flatten(), shape, streams.shape[-1]


def progressive_error(bits: Any, exact: Any, coding: str = "unipolar") -> Array:
    """For each cycle, the value of the bits so far, less the exact one. It has the bits' shape."""
    streams, values, shape, n_cycles = _against_exact(bits, exact, coding)
    check_fits(8.0 * n_cycles * math.prod(shape), "these errors")
    errors = np.empty((n_cycles, *shape))
    c.progressive_error(streams.pointer, coding == "bipolar", pointer_to(values), pointer_to(errors))
    return np.moveaxis(errors, 0, -1)


def stability(
    bits: Any, exact: Any, threshold: float = 0.05, coding: str = "unipolar", normalised: bool = False
) -> Array:
    """The share of the cycles after the last whose progressive error exceeds the threshold.

    Normalised, it is divided by that of the best stream of this value and length.
    """
    streams, values, shape, _ = _against_exact(bits, exact, coding)
    found = np.empty(shape)
    places = (NULL, pointer_to(found)) if normalised else (pointer_to(found), NULL)
    c.stability(streams.pointer, coding == "bipolar", pointer_to(values), float(threshold), *places)
    return found[()]


def interval(values: Any) -> float:
    """Half the width of Student's 95% interval for the mean, without any NaN."""
    doubles = as_doubles(values, "the errors")
    return float(c.interval(pointer_to(doubles), doubles.size))
