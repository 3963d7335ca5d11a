"""From arrays as people have them to the library's, and back."""

import ctypes
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import c

Array = NDArray[Any]
Shape = tuple[int, ...]


def address(array: Array) -> int:
    """Of an array that the caller keeps alive."""
    return int(array.__array_interface__["data"][0])


def view_of(start: int, shape: Shape, dtype: type) -> Array:
    """The library's memory, for as long as that lasts."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, memoryview((ctypes.c_char * n_bytes).from_address(start)))


def as_array(given: Any, name: str) -> Array:
    """Any real dtype stays as it is. A missing value becomes NaN."""
    if hasattr(given, "detach"):
        given = given.detach().double() if given.is_floating_point() else given.detach()
    try:
        if hasattr(given, "isna") and np.asarray(given).dtype == object:
            given = np.where(np.asarray(given.isna()), np.nan, np.asarray(given))
        array = np.asarray(given)
        if hasattr(given, "filled") and np.any(given.mask):
            array = given.astype(float).filled(np.nan)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as cause:
        raise ValueError(f"{name} is not an array of numbers: {cause}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers, not {array.dtype}")
    return array


def as_doubles(given: Any, name: str) -> Array:
    array = np.asarray(as_array(given, name), np.float64, order="C")
    return array if array.flags.aligned else array.copy()


def place_in(name: str, shape: Shape, flat_index: int) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(flat_index, shape)))}]" if shape else name


def require(is_sound: Array, values: Array, name: str, wanted: str) -> None:
    if not is_sound.all():
        index = int(np.argmin(is_sound))
        raise ValueError(f"{place_in(name, values.shape, index)} must be {wanted}, not {values.flat[index]}")


def encode_values(declared: _native.Input, given: Any, name: str) -> Array:
    values = as_doubles(given, name)
    codes, bad = np.empty(values.shape, np.uint32), ctypes.c_size_t()
    try:
        c.encode_all(ctypes.byref(declared), address(values), values.size, address(codes), ctypes.byref(bad))
    except ValueError as cause:
        raise ValueError(f"{place_in(name, values.shape, bad.value)}: {cause}") from None
    return codes


def common_shape(shapes: dict[str, Shape]) -> Shape:
    distinct = set(shapes.values())
    try:
        return distinct.pop() if len(distinct) == 1 else np.broadcast_shapes(*distinct)
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise ValueError(f"the shapes do not broadcast together: {listed}") from None


def check_fits(n_bytes: float, what: str) -> None:
    """The system would hand out more, and kill the process once it was used."""
    if n_bytes < 1 << 28:
        return
    most = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for limit in map(Path, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")):
        if limit.exists() and limit.read_text().strip().isdigit():
            most = min(most, int(limit.read_text()))
    if n_bytes > 0.9 * most:
        raise MemoryError(f"{what} would take {n_bytes / 1e9:.3g} GB, and there are {most / 1e9:.3g}")


def as_bits(given: Any, name: str) -> Array:
    bits = as_array(given, name)
    if not bits.ndim or not 1 <= bits.shape[-1] <= _native.MAX_LENGTH:
        raise ValueError(f"{name} must have 1 to 2^30 cycles on its last axis, but has the shape {bits.shape}")
    if bits.dtype != bool:
        require((bits == 0) | (bits == 1), bits, name, "0 or 1")
    return bits.astype(bool, copy=False)


class PackedStreams:
    """Bits with time last, as the library takes them."""

    def __init__(self, bits: Array, shape: Shape) -> None:
        n_lanes, n_cycles = math.prod(shape), bits.shape[-1]
        check_fits(n_lanes * n_cycles, "these streams")
        by_lane = np.broadcast_to(bits, (*shape, n_cycles)).reshape(n_lanes, n_cycles)
        self._rows = np.zeros((n_cycles, -(-n_lanes // 32) * 4), np.uint8)
        self._rows[:, : -(-n_lanes // 8)] = np.packbits(by_lane, axis=0, bitorder="little").T
        self._streams = _native.Streams(address(self._rows), n_lanes, n_cycles, self._rows.shape[1] // 4)
        self._as_parameter_ = ctypes.byref(self._streams)


def unpack_streams(streams: _native.Streams) -> Array:
    """By lane, then cycle."""
    rows = view_of(streams.words, (streams.n_cycles, 4 * streams.row_words), np.uint8)
    return np.unpackbits(rows, axis=1, count=streams.n_lanes, bitorder="little").T.view(bool)
