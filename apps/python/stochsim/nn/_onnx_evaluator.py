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
    windows = _windows(x, 0, 0, **{"kernel_shape": weights.shape[2:]} | rules)
    positions = windows.shape[2 : x.ndim]
    by_group = weights.reshape(group, -1, *weights.shape[1:])
    y = np.zeros((len(x), *by_group.shape[:2], math.prod(positions)))
    for place in np.ndindex(weights.shape[2:]):
        y += by_group[(..., *place)].copy() @ windows[(..., *place)].reshape(len(x), group, weights.shape[1], -1)
    y = y.reshape(len(x), len(weights), *positions)
    return y if bias is None else y + bias.reshape(-1, *[1] * len(positions))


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


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "AveragePool": _average_pool,
    "BatchNormalization": _normalise,
    "Cast": lambda x, to, saturate=1: x.astype(float if to in (1, 11) else np.int64),
    "Clip": lambda x, min=None, max=None: np.clip(x, -np.inf if min is None else min, np.inf if max is None else max),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Conv": _conv,
    "Div": np.divide,
    "Dropout": lambda x, *_, **__: x,
    "Flatten": lambda x, axis=1: x.reshape(math.prod(x.shape[:axis]), -1),
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "Gemm": _gemm,
    "GlobalAveragePool": lambda x: x.mean(_last_axes(x), keepdims=True),
    "GlobalMaxPool": lambda x: x.max(_last_axes(x), keepdims=True),
    "Identity": lambda x: x,
    "LogSoftmax": _log_softmax,
    "MatMul": np.matmul,
    "MaxPool": lambda x, **rules: _windows(x, -np.inf, -np.inf, **rules).max(_last_axes(x)),
    "Mul": np.multiply,
    "Pad": _pad,
    "ReduceMean": lambda x, axes, keepdims=1, noop_with_empty_axes=0: x.mean(_axes(axes), keepdims=bool(keepdims)),
    "Relu": lambda x: np.maximum(x, 0),
    "Reshape": lambda x, shape, allowzero=0: x.reshape(
        [n if n or allowzero else x.shape[i] for i, n in enumerate(shape)]
    ),
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end]),
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softmax": lambda x, axis=-1: np.exp(_log_softmax(x, axis)),
    "Squeeze": lambda x, axes=None: np.squeeze(x, _axes(axes)),
    "Sub": np.subtract,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm=None: np.transpose(x, perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, _axes(axes)),
}


class Evaluator:
    """`tensors` has the graph's initializers, and the values of its Constant nodes."""

    def __init__(self, graph: Any, tensors: dict[str, Array], input_name: str) -> None:
        from onnx import helper

        self._input, self._output = input_name, graph.output[0].name
        self._tensors = {name: t.astype(np.int64 if t.dtype.kind in "iu" else float) for name, t in tensors.items()}
        self._steps: list[tuple[Any, dict[str, Any], set[str]]] = []
        needed = {self._output}
        for node in reversed(graph.node):
            if node.output[0] in needed and node.op_type != "Constant":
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
