"""Turns the nodes of an ONNX model into layers. Every size in the file is checked before it is used."""

import math
from typing import Any

import numpy as np

from .._arrays import Array
from . import _layers as nn
from ._graph import normalisation
from ._layers import INPUT, Add, AveragePool, Clip, Conv, Dense, Flatten, Layer, MaxPool, ReLU, Rescale, Sigmoid, Tanh
from ._onnx_axes import AxisTracker, Variable
from ._onnx_tensors import require

# In a shape that the model computes, these stand for the number of samples, and for any other unknown size.
BATCH, UNKNOWN = -(2**40), -(2**40) - 1


class NodeReader(AxisTracker):
    """Each of its methods `on_OP` takes a node's inputs, and its attributes as keywords."""

    def on_Gemm(
        self,
        x: Variable,
        weights: Any,
        bias: Any = None,
        *,
        alpha: float = 1,
        beta: float = 1,
        transA: int = 0,
        transB: int = 0,
        broadcast: int = 1,
    ) -> Variable:
        require(
            isinstance(x, Variable) and x.rank == 2 and not transA, "it must multiply flat samples by constant weights"
        )
        by_output = alpha * (self.constant(weights) if transB else self.constant(weights).T).astype(float)
        biases = None if bias is None else beta * np.broadcast_to(self.by_channel(x, bias)[1], len(by_output))
        return self.add(Dense(by_output, biases), x)

    def on_MatMul(self, x: Variable, weights: Any) -> Variable:
        return self.on_Gemm(x, weights)

    def on_Conv(
        self, x: Variable, weights: Any, bias: Any = None, *, group: int = 1, kernel_shape: Any = None, **windows: Any
    ) -> Variable:
        biases = None if bias is None else self.constant(bias)
        x = self.arranged(x)
        rules, numbers = self.windows(x, **windows), self.constant(weights)
        numbers = numbers.reshape(*numbers.shape[:2], *self.for_layer(x, numbers.shape[2:], 1))
        return self.add(Conv(numbers, biases, groups=group, **rules), x._replace(pads=()))

    def on_MaxPool(
        self, x: Variable, *, kernel_shape: Any, ceil_mode: int = 0, storage_order: int = 0, **windows: Any
    ) -> Variable:
        x = self.padded(self.arranged(x))
        rules = self.windows(x, **windows)
        return self.add(MaxPool(self.for_layer(x, kernel_shape, 1), ceil_mode=bool(ceil_mode), **rules), x)

    def on_AveragePool(
        self, x: Variable, *, kernel_shape: Any, ceil_mode: int = 0, count_include_pad: int = 0, **windows: Any
    ) -> Variable:
        x = self.arranged(x)
        counts_padding = bool(count_include_pad or x.pads)
        require(not x.pads or not (ceil_mode or np.any(windows.get("pads", 0))), "it pads what is padded already")
        rules = self.windows(x, **windows)
        rules |= {"ceil_mode": bool(ceil_mode), "count_padding": counts_padding}
        return self.add(AveragePool(self.for_layer(x, kernel_shape, 1), **rules), x._replace(pads=()))

    def on_GlobalAveragePool(self, x: Variable) -> Variable:
        return self.add(AveragePool(), x)

    def on_GlobalMaxPool(self, x: Variable) -> Variable:
        return self.add(MaxPool(), x)

    def _are_spatial(self, x: Variable, axes: Any) -> bool:
        return axes is not None and sorted(axis % x.rank for axis in np.ravel(axes)) == list(range(2, x.rank))

    def _reduce(self, pool: Layer, x: Variable, axes: Any, keepdims: int) -> Variable:
        kept = set(range(1, x.rank)) - {axis % x.rank for axis in np.ravel([0] if axes is None else axes)}
        require(len(kept) == 1 and np.size(axes) == x.rank - 2, "it must be over the whole picture, for each channel")
        pooled = self.add_for_each(pool, self.along(x, kept.pop()))
        return pooled if keepdims else self.on_Flatten(pooled._replace(order=()))

    def on_ReduceMean(
        self, x: Variable, axes: Any = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Variable:
        return self._reduce(AveragePool(), x, axes, keepdims)

    def on_ReduceMax(
        self, x: Variable, axes: Any = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Variable:
        return self._reduce(MaxPool(), x, axes, keepdims)

    def on_BatchNormalization(
        self,
        x: Variable,
        *numbers: Any,
        epsilon: float = 1e-5,
        training_mode: int = 0,
        spatial: int = 1,
        momentum: float = 0,
        is_test: int = 1,
    ) -> Variable:
        require(spatial, "it must have one mean for each channel")
        gain, shift, mean, variance = (self.constant(value).astype(float) for value in numbers)
        return self.add_for_each(normalisation(mean, variance, epsilon, gain, shift), self.along(x, 1))

    def _combine(self, layer: Layer, a: Variable, b: Variable) -> Variable:
        require(a.rank == b.rank, "its two inputs differ in shape")
        a, b = self.padded(a), self.padded(b)
        if a.added_height != b.added_height:
            a, b = self.with_own_shape(a), self.with_own_shape(b)
        larger, smaller = sorted((a, b), key=lambda x: -math.prod(self.shape_of(x)))
        own_axes = [axis for axis, size in enumerate(self.shape_of(smaller), 1) if size > 1]
        if self.shape_of(a) != self.shape_of(b) and len(own_axes) == 1:
            larger = self.along(larger, own_axes[0])
        return self._append(layer, self.arranged(a, larger.order), self.arranged(b, larger.order))

    def _of_constants(self, operation: np.ufunc, a: Any, b: Any) -> Array:
        a, b = self.tensors.broadcast(a, b)
        if a.dtype.kind == "f":
            return np.asarray(operation(a.astype(float), b))
        whole = np.floor_divide if operation is np.divide else operation
        require(operation is not np.divide or (np.all(b > 0) and np.all((a >= 0) | (a <= BATCH))), "it would round")
        return np.asarray(np.where((a <= BATCH) | (b <= BATCH), UNKNOWN, whole(a, b)))

    def on_Add(self, a: Any, b: Any) -> Any:
        if isinstance(a, Variable) == isinstance(b, Variable):
            return self._combine(Add(), a, b) if isinstance(a, Variable) else self._of_constants(np.add, a, b)
        x, biases = self.by_channel(a, b) if isinstance(a, Variable) else self.by_channel(b, a)
        return self.add_for_each(Rescale(np.ones_like(biases), biases), x)

    def on_Sub(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Variable) and not isinstance(b, Variable):
            return self._of_constants(np.subtract, a, b)
        return self.on_Add(a, self.on_Neg(b))

    def on_Neg(self, x: Any) -> Any:
        return (
            self.add_for_each(Rescale([-1]), x)
            if isinstance(x, Variable)
            else np.asarray(-self.constant(x).astype(float))
        )

    def on_Mul(self, a: Any, b: Any) -> Any:
        if isinstance(a, Variable) == isinstance(b, Variable):
            return (
                self._combine(nn.Multiply(), a, b) if isinstance(a, Variable) else self._of_constants(np.multiply, a, b)
            )
        x, factors = self.by_channel(a, b) if isinstance(a, Variable) else self.by_channel(b, a)
        return self.add_for_each(Rescale(factors), x)

    def on_Div(self, x: Any, value: Any) -> Any:
        require(self.constant(value).all(), "it divides by 0")
        if not isinstance(x, Variable):
            return self._of_constants(np.divide, x, value)
        x, divisors = self.by_channel(x, value)
        return self.add_for_each(Rescale(1 / divisors), x)

    def on_Sqrt(self, x: Any) -> Array:
        require(not isinstance(x, Variable), "no design has this operation, except on constants")
        return np.asarray(np.sqrt(self.constant(x).astype(float)))

    def on_Relu(self, x: Variable) -> Variable:
        return self.add_for_each(ReLU(), x)

    def on_Tanh(self, x: Variable) -> Variable:
        return self.add_for_each(Tanh(), x)

    def on_Sigmoid(self, x: Variable) -> Variable:
        return self.add_for_each(Sigmoid(), x)

    def on_Erf(self, x: Variable) -> Variable:
        return self.add_for_each(nn.Erf(), x)

    def on_LeakyRelu(self, x: Variable, *, alpha: float = 0.01) -> Variable:
        return self.add_for_each(nn.LeakyReLU(alpha), x)

    def on_PRelu(self, x: Variable, slopes: Any) -> Variable:
        x, slopes = self.by_channel(x, slopes)
        return self.add_for_each(nn.LeakyReLU(slopes), x)

    def on_Elu(self, x: Variable, *, alpha: float = 1) -> Variable:
        return self.add_for_each(nn.ELU(alpha), x)

    def on_Gelu(self, x: Variable, *, approximate: bytes = b"none") -> Variable:
        return self.add_for_each(nn.GELU(approximate.decode()), x)

    def on_HardSwish(self, x: Variable) -> Variable:
        return self.add_for_each(nn.Hardswish(), x)

    def on_HardSigmoid(self, x: Variable, *, alpha: float = 0.2, beta: float = 0.5) -> Variable:
        return self.add_for_each(Clip(0, 1), self.add_for_each(Rescale([alpha], [beta]), x))

    def on_Clip(self, x: Any, min: Any = None, max: Any = None) -> Any:
        require(not isinstance(min, Variable) and not isinstance(max, Variable), "its limits must be constants")
        low, high = (
            usual if limit is None else np.asarray(limit).item() for limit, usual in ((min, -math.inf), (max, math.inf))
        )
        if not isinstance(x, Variable):
            return np.asarray(np.clip(self.constant(x), low, high).astype(x.dtype))
        return self.add_for_each(Clip(low, high), x)

    def on_Flatten(self, x: Variable, *, axis: int = 1) -> Variable:
        require(axis % x.rank == 1, "it must keep the samples apart")
        return self.add(Flatten(), x, rank=2)

    def on_Reshape(self, x: Any, shape: Any, *, allowzero: int = 0) -> Any:
        sizes = self.constant(shape).tolist()
        if not isinstance(x, Variable):
            return x.reshape([size or x.shape[axis] for axis, size in enumerate(sizes)])
        require(sizes[0] in (BATCH, -1, 0, self.batch or 1), "it must keep the samples apart")
        if len(sizes) == 1:
            return self.add(Flatten(1), x, rank=2)
        if len(sizes) == 2 and (sizes[1] > 0 or (sizes[1] in (-1, UNKNOWN) and sizes[0] != -1)):
            return self.add(Flatten(sizes[1] if sizes[1] > 0 else None), x, rank=2)
        known = self.shape_of(x)
        shape = [size or known[axis] for axis, size in enumerate(sizes[1:])]
        rest = math.prod(known) // math.prod(size for size in shape if size != -1)
        shape = [rest if size == -1 else size for size in shape]
        require(min(shape) > 0 and math.prod(shape) == math.prod(known), "it must keep the samples apart")
        if self._is_bare_input(x) and len(shape) in (2, 3):
            self.graph.shapes[INPUT] = tuple(shape)
            return x._replace(rank=len(sizes), added_height=0)
        return self.reshaped(x, tuple(shape))

    def _is_bare_input(self, x: Variable) -> bool:
        """Whether the network can still take its samples in another shape."""
        return x.layer == INPUT and not (self.graph.layers or x.pads or x.order or self.is_input_shared)

    def on_Squeeze(self, x: Any, axes: Any = None) -> Any:
        if not isinstance(x, Variable):
            return np.squeeze(x, None if axes is None else tuple(np.ravel(axes)))
        x = self.padded(x)
        if x.rank == 4 and np.ravel(axes).tolist() in ([2], [-2]) and not x.order:
            return x._replace(rank=3, added_height=x.added_height - 1)
        if axes is None or x.rank == 2:
            return self.add(Flatten(1 if x.rank == 2 else None), x, rank=2)
        if self._are_spatial(x, axes):
            return self.on_Flatten(x)
        dropped = {axis % x.rank for axis in np.ravel(axes)}
        return self.reshaped(x, tuple(size for axis, size in enumerate(self.shape_of(x), 1) if axis not in dropped))

    def on_Identity(self, x: Any) -> Any:
        return x

    def on_Dropout(
        self, x: Any, ratio: Any = None, training_mode: Any = False, *, seed: int = 0, is_test: int = 1
    ) -> Any:
        require(not training_mode, "it is in training mode")
        return x

    def on_Cast(self, x: Any, *, to: int, saturate: int = 1) -> Any:
        is_to_float = to in (1, 11)
        require(is_to_float or (not isinstance(x, Variable) and x.dtype.kind == "i" and to in (6, 7)), "it would round")
        return x._replace(is_integer=False) if isinstance(x, Variable) else x

    def on_Pad(self, x: Variable, pads: Any, *rest: Any, mode: bytes = b"", value: float = 0) -> Variable:
        sides = np.reshape(pads if isinstance(pads, list) else self.constant(pads), (2, x.rank))
        require(sides.min() >= 0, "its pads are negative, and no design crops")
        is_of_zeros = mode in (b"", b"constant") and not value and len(rest) < 2 and not any(map(np.any, rest))
        if not sides.any():
            return x
        whole = [axis for axis in range(1, x.rank) if not sides[:, axis].any()]
        require(is_of_zeros and whole and not sides[:, 0].any(), "it must add zeros round a picture")
        x = self.padded(x)
        if not x.order and whole[0] == 1:
            return x._replace(pads=tuple(sides[:, 2:].ravel().tolist()))
        x = self.along(x, whole[-1])
        by_layer = sides[:, 1:][:, np.argsort(x.order or range(x.rank - 1))]
        return self.add_for_each(nn.Pad(by_layer[:, 1:].ravel().tolist()), x)

    def on_Constant(self, **values: Any) -> Array:
        (value,) = values.values()
        return self.tensors.array_of(value) if hasattr(value, "dims") else np.asarray(value)

    def on_ConstantOfShape(self, shape: Any, *, value: Any = None) -> Array:
        sizes = self.constant(shape).tolist()
        require(min(sizes, default=0) >= 0, "its sizes must be constants")
        self.tensors.count(math.prod(sizes))
        return np.full(sizes, 0.0 if value is None else self.tensors.array_of(value).item())

    def on_Shape(self, x: Any, *, start: int = 0, end: int | None = None) -> Array:
        return np.array((BATCH, *self.shape_of(x)) if isinstance(x, Variable) else x.shape)[start:end]

    def _sliced(self, x: Variable, axis: int, kept: range) -> Variable:
        require(len(kept) == 1 or (kept and kept.step == 1), "it must keep neighbouring channels")
        return self.add_for_each(nn.Slice(kept[0], kept[-1] + 1), self.along(x, axis))

    def on_Gather(self, x: Any, indices: Any, *, axis: int = 0) -> Any:
        if not isinstance(x, Variable):
            require(self.constant(x).ndim == 1, "it can only pick from a shape, or one channel")
            return np.asarray(np.take(x, self.constant(indices), axis))
        require(self.constant(indices).size == 1 >= indices.ndim, "it can only pick from a shape, or one channel")
        index = range((1, *self.shape_of(x))[axis])[indices.item()]
        picked = self._sliced(x, axis, range(index, index + 1))
        return picked if indices.ndim else self.on_Squeeze(picked, [axis])

    def on_Slice(self, x: Any, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
        start, end, axis, step = (
            np.ravel(usual if given is None else given)
            for given, usual in ((starts, 0), (ends, 0), (axes, 0), (steps, 1))
        )
        require(len(start) == 1 and start.dtype.kind == "i", "it must cut one axis, at constant places")
        kept = slice(start[0], end[0], step[0])
        if isinstance(x, Variable):
            return self._sliced(x, axis[0], range((1, *self.shape_of(x))[axis[0]])[kept])
        return self.constant(x)[(slice(None),) * (axis[0] % x.ndim) + (kept,)]

    def on_Unsqueeze(self, x: Any, axes: Any) -> Any:
        if not isinstance(x, Variable):
            return np.expand_dims(self.constant(x), tuple(np.ravel(axes)))
        added, shape = sorted(axis % (x.rank + np.size(axes)) for axis in np.ravel(axes)), list(self.shape_of(x))
        if added == [1] and self._is_bare_input(x) and not x.added_height:
            self.graph.shapes[INPUT] = (1, *shape)
            return x._replace(rank=x.rank + 1)
        if added == [2] and x.rank == 3 and not x.order:
            pads = (0, x.pads[0], 0, x.pads[1]) if x.pads else ()
            return x._replace(rank=4, pads=pads, added_height=x.added_height + 1)
        require(added[0], "it must keep the samples apart")
        for axis in added:
            shape.insert(axis - 1, 1)
        return self.reshaped(x, tuple(shape))

    def on_Concat(self, *parts: Any, axis: int) -> Any:
        if all(isinstance(part, np.ndarray) and part.size <= 8 for part in parts):
            return np.concatenate(parts, axis)
        require(
            all(isinstance(part, Variable) and part.rank == parts[0].rank for part in parts),
            "it can only join layers' results, or shapes",
        )
        require(not any(part.softmax for part in parts), "only a last softmax can be left out")
        first = self.along(self.with_own_shape(parts[0]), axis)
        others = (self.arranged(self.with_own_shape(part), first.order).layer for part in parts[1:])
        return first._replace(layer=self.graph.concatenate(self.name, first.layer, *others))

    def on_Transpose(self, x: Any, *, perm: Any = None) -> Any:
        if not isinstance(x, Variable):
            return np.transpose(x, perm)
        require(perm and perm[0] == 0 and sorted(perm) == list(range(x.rank)), "it must keep the samples apart")
        x = self.with_own_shape(x)
        order = tuple((x.order or range(x.rank))[axis - 1] for axis in perm[1:])
        return x._replace(order=() if list(order) == sorted(order) else order)

    def on_Softmax(self, x: Variable, *, axis: int = 1) -> Variable:
        require(
            x.rank == 2 and axis in (1, -1) and not x.softmax, "only a last softmax over the classes can be left out"
        )
        return x._replace(softmax="softmax")

    def on_LogSoftmax(self, x: Variable, *, axis: int = 1) -> Variable:
        return self.on_Softmax(x, axis=axis)._replace(softmax="logsoftmax")
