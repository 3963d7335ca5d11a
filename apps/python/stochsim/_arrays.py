"""Converts users' arrays to the library's, and back."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Pointer, c, ffi, new

Array = NDArray[Any]
Shape = tuple[int, ...]

# The library's counts are unsigned. Ours are signed, so that users can subtract them.
_C_TYPES = {np.float64: "double", np.int64: "uint64_t", np.uint32: "uint32_t", np.int32: "int32_t", np.uint8: "uint8_t"}
_ARRAY_TYPES = {np.dtype(dtype): ffi.typeof(f"{name}[]") for dtype, name in _C_TYPES.items()}


def pointer_to(array: Array) -> Pointer:
    """The pointer has the array's type, so cffi refuses it where the library wants another. It must be contiguous."""
    return ffi.from_buffer(_ARRAY_TYPES[array.dtype], array)


def view_of(start: Pointer, shape: Shape, dtype: type) -> Array:
    """An array that shares the library's memory, and is valid only for as long as that is."""
    return np.ndarray(shape, dtype, ffi.buffer(start, math.prod(shape) * np.dtype(dtype).itemsize))


def as_array(given: Any, name: str) -> Array:
    """Converts a list, a tensor or a table. Any real dtype stays as it is, and a missing value becomes NaN."""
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


def encode_values(declared: Pointer, given: Any, name: str) -> Array:
    values = as_doubles(given, name)
    codes, bad = np.empty(values.shape, np.uint32), ffi.new("size_t *")
    try:
        c.encode_all(declared, pointer_to(values), values.size, pointer_to(codes), bad)
    except ValueError as cause:
        raise ValueError(f"{place_in(name, values.shape, bad[0])}: {cause}") from None
    return codes


def common_shape(shapes: dict[str, Shape]) -> Shape:
    distinct = set(shapes.values())
    try:
        return distinct.pop() if len(distinct) == 1 else np.broadcast_shapes(*distinct)
    except ValueError:
        listed = ", ".join(f"{name} has {shape}" for name, shape in shapes.items())
        raise ValueError(f"the shapes do not broadcast together: {listed}") from None


def check_fits(n_bytes: float, what: str) -> None:
    """Refuses what would not fit in memory. The system would allocate it, and kill the process once it was filled."""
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
    if not bits.ndim or not 1 <= bits.shape[-1] <= c.MAX_LENGTH:
        raise ValueError(f"{name} must have 1 to 2^30 cycles on its last axis, but has the shape {bits.shape}")
    if bits.dtype != bool:
        require((bits == 0) | (bits == 1), bits, name, "0 or 1")
    return bits.astype(bool, copy=False)


class PackedStreams:
    """Bits with time last, as the library takes them. `pointer` is valid for as long as this object lasts."""

    def __init__(self, bits: Array, shape: Shape) -> None:
        n_lanes, n_cycles = math.prod(shape), bits.shape[-1]
        check_fits(n_lanes * n_cycles, "these streams")
        by_lane = np.broadcast_to(bits, (*shape, n_cycles)).reshape(n_lanes, n_cycles)
        self._rows = np.zeros((n_cycles, -(-n_lanes // 32) * 4), np.uint8)
        self._rows[:, : -(-n_lanes // 8)] = np.packbits(by_lane, axis=0, bitorder="little").T
        words = self._rows.view(np.uint32)
        self.pointer = new(
            "streams", words=pointer_to(words), n_lanes=n_lanes, n_cycles=n_cycles, row_words=words.shape[1]
        )


def unpack_streams(streams: Pointer) -> Array:
    """The bits as bool, indexed by lane and then by cycle."""
    rows = view_of(streams.words, (streams.n_cycles, 4 * streams.row_words), np.uint8)
    return np.unpackbits(rows, axis=1, count=streams.n_lanes, bitorder="little").T.view(bool)
