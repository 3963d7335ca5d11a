"""Turns the nodes of an ONNX model into layers. Every size in the file is checked before it is used."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from ._graph import Graph, normalisation
from ._layers import INPUT, Add, AveragePool, Clip, Conv, Dense, Flatten, Layer, MaxPool, ReLU, Rescale, Sigmoid, Tanh

MOST_FILE_BYTES = 1 << 30
MOST_NUMBERS = 1 << 28
# In a shape that the model computes, these stand for the number of samples, and for any other unknown size.
BATCH, UNKNOWN = -(2**40), -(2**40) - 1
PADDINGS = {b"VALID": "valid", b"SAME_UPPER": "same", b"SAME_LOWER": "same_lower"}
SIZES = {"kernel_shape", "strides", "dilations", "pads"}
FLOAT_TYPES = (1, 10, 11, 16)  # These are ONNX's numbers for float, float16, double and bfloat16.
ONLY_SELECTING = (Flatten, MaxPool, ReLU, Clip)  # These are the same on integers as on real numbers.


class Variable(NamedTuple):
    """A tensor that depends on the samples. `layer` gives it, and `rank` counts its axes with that of the samples."""

    layer: str
    rank: int
    pads: tuple[int, ...] = ()  # The next layer must add these zeros, first before each axis and then after each.
    softmax: str = ""  # This operation has been left out, so no layer may follow.
    is_integer: bool = False
    # This is 1 if the model has added a height of 1, and -1 if it has dropped one. The layer's result keeps its shape.
    added_height: int = 0


def require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


class NodeReader:
    """Each of its methods `on_OP` takes a node's inputs, and its attributes as keywords."""

    def __init__(self, model: Any, folder: Path | None, shape: list[int]) -> None:
        self.model, self.folder, self.batch, self.shape = model, folder, shape[0], shape[1:]
        self.graph, self.name, self.n_numbers = Graph(), "", 0
        self.softmax = ""
        self.tensors: dict[str, Array] = {}

    def count(self, n_numbers: int) -> None:
        self.n_numbers += n_numbers
        require(n_numbers >= 0 and self.n_numbers <= MOST_NUMBERS, "a model is limited to 2^28 numbers")

    def array_of(self, tensor: Any) -> Array:
        from onnx import external_data_helper, numpy_helper

        require(all(size >= 0 for size in tensor.dims), "a tensor has a negative size")
        self.count(math.prod(tensor.dims))
        if external_data_helper.uses_external_data(tensor):
            place = external_data_helper.ExternalDataInfo(tensor).location
            if self.folder is None or not (self.folder / place).resolve().is_relative_to(self.folder.resolve()):
                raise ValueError(f"the weights' file {place!r} must be in the model's folder")
            require((self.folder / place).is_file(), f"the weights' file {place!r} is not beside the model")
            require((self.folder / place).stat().st_size <= 2 * MOST_FILE_BYTES, f"{place!r} is larger than 2 GB")
        numbers = np.asarray(numpy_helper.to_array(tensor, str(self.folder or "")))
        require(numbers.dtype.kind not in "cOSU", "a tensor must hold real numbers")
        return numbers

    def add(self, layer: Layer, *inputs: Variable, rank: int | None = None) -> Variable:
        require(all(isinstance(given, Variable) for given in inputs), "its first input must come from the samples")
        require(not any(given.pads for given in inputs), "only a convolution or an average can follow padding")
        require(not any(given.softmax for given in inputs), "only a last softmax can be left out")
        require(
            isinstance(layer, ONLY_SELECTING) or not any(given.is_integer for given in inputs),
            "it works on integers, which round and wrap; cast the input to float first",
        )
        name = self.graph.add(layer, self.name, *(given.layer for given in inputs))
        return inputs[0]._replace(layer=name, rank=rank, added_height=0) if rank else inputs[0]._replace(layer=name)

    def constant(self, value: Any) -> Array:
        require(isinstance(value, np.ndarray), "its weights and sizes must be constants")
        self.count(value.size * (value.ndim > 1) // 4)
        return np.asarray(value)

    def by_channel(self, x: Variable, value: Any) -> Array:
        numbers = self.constant(value).astype(float)
        shape = (1,) * (x.rank - numbers.ndim) + numbers.shape
        require(len(shape) == x.rank and shape[1] == numbers.size, "its constant must be one number, or one a channel")
        return numbers.ravel()

    def windows(
        self, x: Variable, auto_pad: bytes = b"NOTSET", pads: Any = 0, strides: Any = 1, dilations: Any = 1
    ) -> dict[str, Any]:
        require(isinstance(x, Variable) and x.rank in (3, 4), "its input must be a signal or a picture")
        padding = pads if auto_pad in (b"NOTSET", b"") else PADDINGS[auto_pad]
        if x.pads:
            require(auto_pad in (b"NOTSET", b""), "it pads what is padded already")
            require(np.min(pads) >= 0, "its pads cannot be negative")
            padding = np.add(x.pads, pads)
        if not isinstance(padding, str) and np.ndim(padding):
            padding = np.ravel([self.for_layer(x, side, 0) for side in np.reshape(padding, (2, -1))])
        return {"stride": self.for_layer(x, strides), "padding": padding, "dilation": self.for_layer(x, dilations)}

    def for_layer(self, x: Variable, sizes: Any, neutral: int | None = None) -> Any:
        """From a size for each of the model's axes to one for each of the layer's.

        An added height can only be left out if its size is `neutral`, where that is given.
        """
        if not x.added_height or not np.ndim(sizes):
            return sizes
        if x.added_height < 0:
            return [1 if neutral is None else neutral, *sizes]
        require(neutral in (None, sizes[0]), "its window must be one row high, with no padding above or below")
        return sizes[1:]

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
        biases = None if bias is None else beta * np.broadcast_to(self.by_channel(x, bias), len(by_output))
        return self.add(Dense(by_output, biases), x)

    def on_MatMul(self, x: Variable, weights: Any) -> Variable:
        return self.on_Gemm(x, weights)

    def on_Conv(
        self, x: Variable, weights: Any, bias: Any = None, *, group: int = 1, kernel_shape: Any = None, **windows: Any
    ) -> Variable:
        biases = None if bias is None else self.constant(bias)
        rules, numbers = self.windows(x, **windows), self.constant(weights)
        numbers = numbers.reshape(*numbers.shape[:2], *self.for_layer(x, numbers.shape[2:], 1))
        return self.add(Conv(numbers, biases, groups=group, **rules), x._replace(pads=()))

    def on_MaxPool(
        self, x: Variable, *, kernel_shape: Any, ceil_mode: int = 0, storage_order: int = 0, **windows: Any
    ) -> Variable:
        rules = self.windows(x, **windows)
        return self.add(MaxPool(self.for_layer(x, kernel_shape, 1), ceil_mode=bool(ceil_mode), **rules), x)

    def on_AveragePool(
        self, x: Variable, *, kernel_shape: Any, ceil_mode: int = 0, count_include_pad: int = 0, **windows: Any
    ) -> Variable:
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

    def on_ReduceMean(
        self, x: Variable, axes: Any = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Variable:
        require(self._are_spatial(x, axes), "a mean must be over the whole picture, for each channel")
        pooled = self.on_GlobalAveragePool(x)
        return pooled if keepdims else self.on_Flatten(pooled)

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
        return self.add(normalisation(mean, variance, epsilon, gain, shift), x)

    def on_Add(self, a: Any, b: Any) -> Variable:
        if isinstance(a, Variable) and isinstance(b, Variable):
            require((a.rank, a.added_height) == (b.rank, b.added_height), "its two inputs differ in shape")
            return self.add(Add(), a, b)
        x, value = (a, b) if isinstance(a, Variable) else (b, a)
        biases = self.by_channel(x, value)
        return self.add(Rescale(np.ones_like(biases), biases), x)

    def on_Sub(self, x: Variable, value: Any) -> Variable:
        return self.on_Add(x, np.asarray(-self.constant(value).astype(float)))

    def on_Mul(self, a: Any, b: Any) -> Any:
        if not isinstance(a, Variable) and not isinstance(b, Variable):
            require(a.size == b.size == 1, "it can only multiply sizes")
            return np.asarray(np.where((a <= BATCH) | (b <= BATCH), UNKNOWN, a * b))
        x, value = (a, b) if isinstance(a, Variable) else (b, a)
        return self.add(Rescale(self.by_channel(x, value)), x)

    def on_Div(self, x: Variable, value: Any) -> Variable:
        require(self.constant(value).all(), "it divides by 0")
        return self.add(Rescale(1 / self.by_channel(x, value)), x)

    def on_Relu(self, x: Variable) -> Variable:
        return self.add(ReLU(), x)

    def on_Tanh(self, x: Variable) -> Variable:
        return self.add(Tanh(), x)

    def on_Sigmoid(self, x: Variable) -> Variable:
        return self.add(Sigmoid(), x)

    def on_Clip(self, x: Variable, min: Any = None, max: Any = None) -> Variable:
        require(not isinstance(min, Variable) and not isinstance(max, Variable), "its limits must be constants")
        low, high = (
            usual if limit is None else np.asarray(limit).item() for limit, usual in ((min, -math.inf), (max, math.inf))
        )
        return self.add(Clip(low, high), x)

    def on_Flatten(self, x: Variable, *, axis: int = 1) -> Variable:
        require(axis % x.rank == 1, "it must keep the samples apart")
        return self.add(Flatten(), x, rank=2)

    def on_Reshape(self, x: Any, shape: Any, *, allowzero: int = 0) -> Any:
        sizes = self.constant(shape).tolist()
        if not isinstance(x, Variable):
            return x.reshape([size or x.shape[axis] for axis, size in enumerate(sizes)])
        require(not x.pads, "only a convolution or an average can follow padding")
        require(sizes[0] in (BATCH, -1, 0, self.batch or 1), "it must keep the samples apart")
        if len(sizes) == 1:
            return self.add(Flatten(1), x, rank=2)
        if len(sizes) == 2 and (sizes[1] > 0 or (sizes[1] in (-1, UNKNOWN) and sizes[0] != -1)):
            return self.add(Flatten(sizes[1] if sizes[1] > 0 else None), x, rank=2)
        is_first = x.layer == INPUT and not self.graph.layers and len(sizes) in (3, 4) and min(sizes[1:]) > 0
        require(is_first and math.prod(sizes[1:]) == math.prod(self.shape), "it can only flatten, or shape the input")
        self.shape = sizes[1:]
        return x._replace(rank=len(sizes), added_height=0)

    def on_Squeeze(self, x: Any, axes: Any = None) -> Any:
        if not isinstance(x, Variable):
            return np.squeeze(x, None if axes is None else tuple(np.ravel(axes)))
        require(not x.pads, "only a convolution or an average can follow padding")
        if x.rank == 4 and np.ravel(axes).tolist() in ([2], [-2]):
            return x._replace(rank=3, added_height=x.added_height - 1)
        if axes is None or x.rank == 2:
            return self.add(Flatten(1 if x.rank == 2 else None), x, rank=2)
        require(self._are_spatial(x, axes), "it can only drop a pooled picture's height and width")
        return self.on_Flatten(x)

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
        require(
            not sides.any() or (is_of_zeros and not sides[:, :2].any() and not x.pads),
            "it must add zeros round a picture",
        )
        return x._replace(pads=tuple(sides[:, 2:].ravel().tolist())) if sides.any() else x

    def on_Constant(self, **values: Any) -> Array:
        (value,) = values.values()
        return self.array_of(value) if hasattr(value, "dims") else np.asarray(value)

    def on_Shape(self, x: Any, *, start: int = 0, end: int | None = None) -> Array:
        return np.array([BATCH] + [UNKNOWN] * (x.rank - 1) if isinstance(x, Variable) else x.shape)[start:end]

    def on_Gather(self, x: Any, indices: Any, *, axis: int = 0) -> Array:
        require(self.constant(x).ndim == 1, "it can only pick from a shape")
        return np.asarray(np.take(x, self.constant(indices), axis))

    def on_Unsqueeze(self, x: Any, axes: Any) -> Any:
        if not isinstance(x, Variable):
            return np.expand_dims(self.constant(x), tuple(np.ravel(axes)))
        added = [axis % (x.rank + 1) for axis in np.ravel(axes)]
        if added == [1] and x.layer == INPUT and not (self.graph.layers or x.pads or x.added_height):
            self.shape = [1, *self.shape]
            return x._replace(rank=x.rank + 1)
        require(added == [2] and x.rank == 3, "it can only give the input a channel, or a signal a height")
        pads = (0, x.pads[0], 0, x.pads[1]) if x.pads else ()
        return x._replace(rank=4, pads=pads, added_height=x.added_height + 1)

    def on_Concat(self, *parts: Any, axis: int) -> Array:
        require(all(isinstance(part, np.ndarray) and part.size <= 8 for part in parts), "it can only join shapes")
        return np.concatenate(parts, axis)

    def on_Transpose(self, x: Any, *, perm: Any = None) -> Array:
        require(
            not isinstance(x, Variable), "the samples cannot be transposed; export the model with its channels first"
        )
        return np.transpose(x, perm)

    def is_training(self, node: Any, attributes: dict[str, Any]) -> bool:
        """Operator sets say so in three ways: up to 6 by `is_test`, up to 13 by more outputs, and then by name."""
        if node.op_type not in ("BatchNormalization", "Dropout"):
            return False
        is_early = any(used.domain in ("", "ai.onnx") and used.version < 7 for used in self.model.opset_import)
        gives_means = node.op_type == "BatchNormalization" and any(node.output[1:])
        return bool(gives_means or attributes.get("training_mode") or not attributes.get("is_test", not is_early))

    def read_node(self, node: Any, values: dict[str, Any]) -> Any:
        from onnx import helper

        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        for name in SIZES & attributes.keys():
            require(
                all(isinstance(size, int) for size in np.ravel(attributes[name]).tolist()),
                f"its {name} must be whole numbers",
            )
        require(isinstance(attributes.get("group", 1), int), "its group must be one whole number")
        for missing in set(node.input) - values.keys():
            raise ValueError(f"nothing before it gives its input {missing!r}")
        inputs = [values[name] for name in node.input]
        require(not self.is_training(node, attributes), "it is in training mode; export the model in evaluation mode")
        if node.op_type in ("Softmax", "LogSoftmax"):
            is_over_classes = inputs[0].rank == 2 and attributes.get("axis", 1) in (1, -1)
            require(is_over_classes and not inputs[0].softmax, "only a last softmax over the classes can be left out")
            return inputs[0]._replace(softmax=node.op_type.lower())
        read: Callable[..., Any] | None = getattr(self, f"on_{node.op_type}", None)
        if read is None or node.domain not in ("", "ai.onnx"):
            raise ValueError("no design has this operation")
        return read(*inputs, **attributes)

    def read(self, given: Any) -> list[Layer]:
        """`given` is the graph's input."""
        graph, is_integer = self.model.graph, given.type.tensor_type.elem_type not in FLOAT_TYPES
        values: dict[str, Any] = {"": None, given.name: Variable(INPUT, len(self.shape) + 1, is_integer=is_integer)}
        place = "the model"
        try:
            for tensor in graph.initializer:
                place = f"tensor {tensor.name!r}"
                values[tensor.name] = self.tensors[tensor.name] = self.array_of(tensor)
            for node in graph.node:
                self.name = str(node.name or next(iter(node.output), ""))
                place = f"node {self.name!r} ({node.op_type})"
                values[node.output[0]] = self.read_node(node, values)
                if node.op_type == "Constant":
                    self.tensors[node.output[0]] = values[node.output[0]]
        except ValueError as cause:
            raise ValueError(f"{place}: {cause}") from None
        except Exception as cause:  # A broken node or tensor can fail in any way, inside numpy and onnx too.
            raise ValueError(f"{place}: it is broken, or of a form that no design has ({cause})") from cause
        last = values.get(graph.output[0].name)
        if not isinstance(last, Variable) or last.layer == INPUT or last.pads:
            raise ValueError("no layer leads from the model's input to its output")
        self.softmax = last.softmax
        return self.graph.leading_to(last.layer)
