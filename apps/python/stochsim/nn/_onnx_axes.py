"""Keeps track of how the axes of an ONNX model's tensors lie in the results of our layers."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Shape
from . import _layers as nn
from ._graph import Graph
from ._layers import Clip, Flatten, Layer, MaxPool, ReLU
from ._onnx_tensors import TensorReader, require

PADDINGS = {b"VALID": "valid", b"SAME_UPPER": "same", b"SAME_LOWER": "same_lower"}
# These are the same on integers as on real numbers.
ONLY_SELECTING = (Flatten, MaxPool, ReLU, Clip, nn.Transpose, nn.Reshape, nn.Slice, nn.Concatenate)


class Variable(NamedTuple):
    """A tensor that depends on the samples. `layer` gives it, and `rank` counts its axes with that of the samples."""

    layer: str
    rank: int
    pads: tuple[int, ...] = ()  # The next layer must add these zeros, first before each axis and then after each.
    softmax: str = ""  # This operation has been left out, so no layer may follow.
    is_integer: bool = False
    # This is 1 if the model has added a height of 1, and -1 if it has dropped one. The layer's result keeps its shape.
    added_height: int = 0
    # Unless this is empty, it has the layer's axis for each of a sample's axes in the model. So a model that only
    # transposes to and fro, as Keras's do, needs no layers for that.
    order: tuple[int, ...] = ()


class AxisTracker:
    """Adds layers to a graph, with any others that bring their inputs' axes into the order that they need."""

    def __init__(self, folder: Path | None, shape: list[int]) -> None:
        self.batch, self.graph, self.name = shape[0], Graph(tuple(shape[1:])), ""
        self.is_input_shared = False  # Several nodes read it.
        self.tensors = TensorReader(folder)
        self.constant = self.tensors.constant

    def shape_of(self, x: Variable) -> Shape:
        """That of one sample, as the model has it."""
        shape = list(self.graph.shapes[x.layer] or ())
        shape[1 : 1 + (x.added_height < 0)] = [1] * (x.added_height > 0)
        if x.pads:
            shape[1:] = (shape[1:] + np.reshape(x.pads, (2, -1)).sum(0)).tolist()
        return tuple(shape[axis] for axis in x.order or range(len(shape)))

    def _append(self, layer: Layer, *inputs: Variable) -> Variable:
        require(not any(given.softmax for given in inputs), "only a last softmax can be left out")
        require(
            isinstance(layer, ONLY_SELECTING) or not any(given.is_integer for given in inputs),
            "it works on integers, which round and wrap; cast the input to float first",
        )
        return inputs[0]._replace(layer=self.graph.add(layer, self.name, *(given.layer for given in inputs)))

    def padded(self, x: Any) -> Variable:
        require(isinstance(x, Variable), "its first input must come from the samples")
        if not x.pads:
            return Variable(*x)
        sides = np.ravel([self.for_layer(x, side, 0) for side in np.reshape(x.pads, (2, -1))])
        return self._append(nn.Pad(sides.tolist()), x)._replace(pads=())

    def with_own_shape(self, x: Variable) -> Variable:
        """Makes a layer of a height that the model has added or dropped."""
        x = self.padded(x)
        return self._append(nn.Reshape(self.shape_of(x)), x)._replace(added_height=0) if x.added_height else x

    def arranged(self, x: Variable, order: tuple[int, ...] = ()) -> Variable:
        """The same tensor, from a layer whose axes are in this order."""
        require(isinstance(x, Variable), "its first input must come from the samples")
        order = () if list(order) == sorted(order) else order
        if x.order == order:
            return x
        x, plain = self.with_own_shape(x), range(x.rank - 1)
        axes = np.array(x.order or plain)[np.argsort(order or plain)]
        return self._append(nn.Transpose(axes.tolist()), x)._replace(order=order)

    def along(self, x: Variable, axis: int) -> Variable:
        """Makes this axis of the model the layer's channels."""
        require(isinstance(x, Variable) and -x.rank < axis < x.rank and axis, "it must keep the samples apart")
        axis = axis % x.rank - 1
        if (x.order or range(x.rank))[axis] == 0:
            return x
        return self.arranged(x, (*range(1, axis + 1), 0, *range(axis + 1, x.rank - 1)))

    def add(self, layer: Layer, x: Variable, rank: int | None = None) -> Variable:
        """For a layer that needs the axes in the model's order."""
        result = self._append(layer, self.padded(self.arranged(x)))
        return result._replace(rank=rank, added_height=0) if rank else result

    def add_for_each(self, layer: Layer, x: Variable) -> Variable:
        """For a layer that takes its axes in any order."""
        return self._append(layer, self.padded(x))

    def by_channel(self, x: Variable, *values: Any) -> tuple[Any, ...]:
        """Arranges x so that the constants vary only along its channels, and gives it and them."""
        require(isinstance(x, Variable), "its first input must come from the samples")
        numbers = np.broadcast_arrays(*self.tensors.broadcast(*values))
        shape = (1,) * (x.rank - numbers[0].ndim) + numbers[0].shape
        axes = [axis for axis, size in enumerate(shape) if size != 1]
        require(
            len(shape) == x.rank and len(axes) <= 1 and 0 not in axes,
            "its constant must be one number, or one a channel",
        )
        return self.along(x, axes[0]) if axes else x, *(own.astype(float).ravel() for own in numbers)

    def reshaped(self, x: Variable, shape: Shape) -> Variable:
        require(1 <= len(shape) <= 3, f"a sample has 1 to 3 axes, not the shape {shape}")
        if shape == self.shape_of(x):
            return x
        return self.add(nn.Reshape(shape) if len(shape) > 1 else Flatten(shape[0]), x, len(shape) + 1)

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
