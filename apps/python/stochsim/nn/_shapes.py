"""The shapes of layers' results, which an importer needs before there is a network. The library checks them later."""

import math

import numpy as np

from .._arrays import Shape
from . import _layers as nn


def _after_windows(layer: "nn.Conv | nn._Pool", sides: Shape, window: nn.Sizes, stride: nn.Sizes) -> Shape:
    sizes, steps = np.array(sides), np.broadcast_to(stride, len(sides))
    if steps.min() < 1:
        raise ValueError(f"stride must be at least 1, not {stride}")
    if isinstance(layer.padding, str) and layer.padding != "valid":
        return tuple((-(-sizes // steps)).tolist())
    before, after = nn.sides_of(0 if isinstance(layer.padding, str) else layer.padding, len(sides))
    room = before + sizes + after - (np.array(window) - 1) * layer.dilation - 1
    last = room // steps
    if getattr(layer, "ceil_mode", False):
        last += (room % steps > 0) & ((last + 1) * steps < before + sizes)
    return tuple((last + 1).tolist())


def shape_after(layer: nn.Layer, shape: Shape | None, other: Shape | None = ()) -> Shape | None:
    if isinstance(layer, nn.Dense):
        return (len(layer.weights),)
    if shape is None or other is None:
        return None
    if isinstance(layer, nn.Conv):
        fits = layer.weights.ndim == len(shape) + 1
        return (
            (len(layer.weights), *_after_windows(layer, shape[1:], layer.weights.shape[2:], layer.stride))
            if fits
            else None
        )
    if isinstance(layer, nn._Pool) and len(shape) > 1:
        size = shape[1:] if layer.size is None else layer.size
        return (shape[0], *_after_windows(layer, shape[1:], size, size if layer.stride is None else layer.stride))
    if isinstance(layer, nn._AdaptivePool):
        return (shape[0], *np.where(layer.size, layer.size, shape[1:]).tolist())
    if isinstance(layer, nn.Pad):
        return (shape[0], *(shape[1:] + np.add(*nn.sides_of(layer.padding, len(shape) - 1))).tolist())
    if isinstance(layer, nn.Concatenate | nn.Slice):
        return (layer.stop - layer.start if isinstance(layer, nn.Slice) else shape[0] + other[0], *shape[1:])
    if isinstance(layer, nn.Transpose):
        return tuple(shape[axis] for axis in layer.axes)
    if isinstance(layer, nn.Flatten | nn.Reshape):
        return tuple(layer.shape) if isinstance(layer, nn.Reshape) else (math.prod(shape),)
    return max(shape, other, key=math.prod) if other else shape
