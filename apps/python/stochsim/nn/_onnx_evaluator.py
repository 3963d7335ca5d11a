"""Computes an ONNX graph on whole arrays, as the operators' specification says, so that an import can be checked.

It shares no logic with the importer, and knows nothing of layers. It runs only graphs that the importer has accepted.
Real numbers are doubles, so that a difference from the imported network is never one of rounding.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._arrays import Array

MOST_VALUES = 1 << 28


def _windows(
    x: Array,
    fill: float,
    overhang_fill: float,
    *,
    kernel_shape: Any,
    strides: Any = 1,
    dilations: Any = 1,
    pads: Any = 0,
    auto_pad: bytes = b"NOTSET",
    ceil_mode: int = 0,
    storage_order: int = 0,
) -> Array:
    """A view by sample, channel, position and place in the window.

    Pads hold `fill`. With `ceil_mode` a last window may reach past them, where it finds `overhang_fill`.
    """
    sizes = np.array(x.shape[2:])
    kernel, steps, gaps = (np.broadcast_to(given, sizes.shape) for given in (kernel_shape, strides, dilations))
    spans = (kernel - 1) * gaps + 1
    before, after = np.broadcast_to(0 if auto_pad == b"VALID" else pads, 2 * len(sizes)).reshape(2, -1)
    if auto_pad.startswith(b"SAME"):
        total = np.maximum((-(-sizes // steps) - 1) * steps + spans - sizes, 0)
        before = total // 2 if auto_pad == b"SAME_UPPER" else total - total // 2
        after = total - before
    room = before + sizes + after - spans
    last = room // steps * steps
    if ceil_mode and auto_pad in (b"NOTSET", b""):
        last = np.where((last < room) & (last + steps < before + sizes), last + steps, last)
    overhang = np.maximum(last - room, 0)
    if math.prod((*x.shape[:2], *(room + spans + overhang).tolist())) > MOST_VALUES:
        raise ValueError("its padded input is too large")
    x = np.pad(x, [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=fill)
    x = np.pad(x, [(0, 0), (0, 0), *((0, n) for n in overhang)], constant_values=overhang_fill)
    every = sliding_window_view(x, tuple(spans), tuple(range(2, x.ndim)))  # type: ignore[call-overload]
    return np.asarray(every[(..., *(slice(None, None, step) for step in (*steps, *gaps)))])


def _last_axes(x: Array) -> tuple[int, ...]:
    """As many as a sample of x has besides its channels."""
    return tuple(range(2 - x.ndim, 0))


def _conv(x: Array, weights: Array, bias: Array | None = None, *, group: int = 1, **rules: Any) -> Array:
    rules.setdefault("kernel_shape", weights.shape[2:])
    windows = _windows(x, 0, 0, **rules)
    positions = windows.shape[2 : x.ndim]
    by_group = weights.reshape(group, -1, *weights.shape[1:])
    y = np.zeros((len(x), *by_group.shape[:2], math.prod(positions)))
    for place in np.ndindex(weights.shape[2:]):
        at: Any = (..., *place)
        y += by_group[at].copy() @ windows[at].reshape(len(x), group, weights.shape[1], -1)
    y = y.reshape(len(x), len(weights), *positions)
    return y if bias is None else np.asarray(y + bias.reshape(-1, *[1] * len(positions)))


def _average_pool(x: Array, *, count_include_pad: int = 0, **rules: Any) -> Array:
    counted = _windows(np.ones_like(x[:1, :1]), bool(count_include_pad), 0, **rules)
    return np.asarray(_windows(x, 0, 0, **rules).sum(_last_axes(x)) / counted.sum(_last_axes(x)))


def _gemm(
    a: Array, b: Array, c: Array | None = None, *, alpha: float = 1, beta: float = 1, transB: int = 0, **_: int
) -> Array:
    return np.asarray(alpha * (a @ (b.T if transB else b)) + (0 if c is None else beta * c))


def _normalise(x: Array, *by_channel: Array, epsilon: float = 1e-5, **_: Any) -> Array:
    gain, shift, mean, variance = (part.reshape(-1, *[1] * (x.ndim - 2)) for part in by_channel)
    return np.asarray((x - mean) / np.sqrt(variance + epsilon) * gain + shift)


def _pad(x: Array, pads: Any, *_: Any, **__: Any) -> Array:
    sides = np.reshape(pads, (2, x.ndim))
    if math.prod((sides.sum(0) + x.shape).tolist()) > MOST_VALUES:
        raise ValueError("its result is too large")
    return np.pad(x, sides.T)


def _log_softmax(x: Array, axis: int = -1) -> Array:
    shifted = x - x.max(axis, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis, keepdims=True)))


def _axes(axes: Any) -> Any:
    return None if axes is None else tuple(np.ravel(axes))


def _slice(x: Array, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Array:
    cut = slice(starts[0], ends[0], 1 if steps is None else steps[0])
    axis = 0 if axes is None else axes[0]
    return np.asarray(np.take(x, np.arange(x.shape[axis])[cut], axis))


def _gelu(x: Array, approximate: bytes = b"none") -> Array:
    inner = np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3)) if approximate == b"tanh" else _erf(x / 2**0.5)
    return np.asarray(x / 2 * (1 + inner))


_erf = np.vectorize(math.erf, otypes=[float])
ROUNDINGS: dict[bytes, Callable[[Array], Any]] = {
    b"ROUND": np.rint,
    b"HALF_EVEN": np.rint,
    b"HALF_UP": lambda x: np.sign(x) * np.floor(abs(x) + 0.5),
    b"HALF_DOWN": lambda x: np.sign(x) * np.ceil(abs(x) - 0.5),
    b"FLOOR": np.floor,
    b"CEIL": np.ceil,
    b"DOWN": np.trunc,
    b"UP": lambda x: np.sign(x) * np.ceil(abs(x)),
}


def _on_steps(x: Array) -> Array:
    """A value that only the rounding of a sum keeps from a whole or half step is on it."""
    return np.asarray(np.where(abs(x - np.rint(2 * x) / 2) < 1e-9, np.rint(2 * x) / 2, x))


def _along(numbers: Any, x: Array, axis: int) -> Any:
    return np.reshape(numbers, (-1, *[1] * (x.ndim - 1 - axis % x.ndim)) if np.size(numbers) > 1 else ()).astype(float)


def _quantise(
    x: Array, scale: Array, zero: Array | None = None, *, axis: int = 1, output_dtype: int = 2, **_: int
) -> Array:
    kind = np.dtype({3: "i1", 4: "u2", 5: "i2"}.get(output_dtype, "u1")) if zero is None else zero.dtype
    whole = np.rint(_on_steps(x / _along(scale, x, axis))) + _along(0 if zero is None else zero, x, axis)
    return np.asarray(np.clip(whole, np.iinfo(kind).min, np.iinfo(kind).max))


def _bipolar(x: Array, scale: Array) -> Array:
    return np.asarray(np.where(_on_steps(x / (2 * scale)) >= 0, scale, -scale))


def _quant(
    x: Array,
    scale: Array,
    zero: Array,
    bits: Array,
    *,
    signed: int = 1,
    narrow: int = 0,
    rounding_mode: bytes = b"ROUND",
) -> Array:
    if signed and bits == 1:
        return _bipolar(x, scale)
    low: Any = -(2.0 ** (bits - 1)) + narrow if signed else 0
    high = 2.0 ** (bits - 1) - 1 if signed else 2.0**bits - 1 - narrow
    return np.asarray(
        (ROUNDINGS[rounding_mode.upper()](_on_steps(np.clip(x / scale + zero, low, high))) - zero) * scale
    )


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _normalise,
    "BipolarQuant": _bipolar,
    "Cast": lambda x, to, saturate=1: x.astype(float if to in (1, 11) else np.int64),
    "Clip": lambda x, min=None, max=None: np.clip(x, -np.inf if min is None else min, np.inf if max is None else max),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Conv": _conv,
    "DequantizeLinear": lambda x, scale, zero=None, axis=1: (x - _along(0 if zero is None else zero, x, axis))
    * _along(scale, x, axis),
    "Div": lambda a, b: a / b if a.dtype.kind == "f" else a // b,
    "Dropout": lambda x, *_, **__: x,
    "Elu": lambda x, alpha=1: np.where(x < 0, alpha * np.expm1(x), x),
    "Erf": _erf,
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "Gelu": _gelu,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean(_last_axes(x), keepdims=True),
    "GlobalMaxPool": lambda x: x.max(_last_axes(x), keepdims=True),
    "HardSigmoid": lambda x, alpha=0.2, beta=0.5: np.clip(alpha * x + beta, 0, 1),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Identity": lambda x: x,
    "IntQuant": _quant,
    "LeakyRelu": lambda x, alpha=0.01: np.where(x < 0, alpha * x, x),
    "LogSoftmax": _log_softmax,
    "MatMul": np.matmul,
    "MaxPool": lambda x, **rules: _windows(x, -np.inf, -np.inf, **rules).max(_last_axes(x)),
    "Mul": np.multiply,
    "Neg": np.negative,
    "PRelu": lambda x, slope: np.where(x < 0, slope * x, x),
    "Pad": _pad,
    "Quant": _quant,
    "QuantizeLinear": _quantise,
    "ReduceMax": lambda x, axes, keepdims=1, noop_with_empty_axes=0: x.max(_axes(axes), keepdims=bool(keepdims)),
    "ReduceMean": lambda x, axes, keepdims=1, noop_with_empty_axes=0: x.mean(_axes(axes), keepdims=bool(keepdims)),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape, allowzero=0: x.reshape(
        [n if n or allowzero else x.shape[i] for i, n in enumerate(shape)]
    ),
    "Scaler": lambda x, offset, scale: (x - offset) * scale,
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end]),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Slice": _slice,
    "Softmax": lambda x, axis=-1: np.exp(_log_softmax(x, axis)),
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes=None: np.squeeze(x, _axes(axes)),
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, _axes(axes)),
    "ZipMap": lambda x, **_: x,
}


class Evaluator:
    """`tensors` has the graph's initializers, and the values of its Constant nodes."""

    def __init__(self, nodes: list[Any], tensors: dict[str, Array], input_name: str, output_name: str) -> None:
        from onnx import helper

        self._input, self._output = input_name, output_name
        self._tensors = {name: t if t.dtype.kind in "iu" else t.astype(float) for name, t in tensors.items()}
        self._steps: list[tuple[Any, dict[str, Any], set[str]]] = []
        needed = {self._output}
        for node in reversed(nodes):
            if node.output[0] in needed and node.output[0] not in tensors:
                attributes = {given.name: helper.get_attribute_value(given) for given in node.attribute}
                self._steps.append((node, attributes, set(node.input) - needed))
                needed.update(node.input)
        self._steps.reverse()

    def _run(self, x: Array) -> Array:
        values: dict[str, Any] = self._tensors | {self._input: x}
        for node, attributes, last_read in self._steps:
            try:
                inputs = [values[name] if name else None for name in node.input]
                values[node.output[0]] = np.asarray(OPERATORS[node.op_type](*inputs, **attributes))
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as cause:
                place = f"node {node.name or node.output[0]!r} ({node.op_type})"
                raise ValueError(f"{place}: it cannot be computed on its inputs ({cause})") from None
            for name in last_read:
                values.pop(name, None)
        return np.asarray(values[self._output])

    def outputs(self, samples: Array, batch: int) -> Array:
        """`batch` is the number of samples that the model declares, or 0 if it leaves that open.

        An exporter may have fixed that number, or else 1, in the model's reshapes, so the batches are of that size.
        """
        size = max(batch, 1)
        if size * samples[0].size > MOST_VALUES:
            raise ValueError(f"the model's batch of {batch} samples is too large")
        found = []
        for start in range(0, len(samples), size):
            some = samples[start : start + size]
            outputs = self._run(np.resize(some, (size, *some.shape[1:])))
            found.append(outputs.ravel()[: outputs.size * len(some) // size])
        return np.concatenate(found)
