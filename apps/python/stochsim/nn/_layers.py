"""The layers of a floating-point model. Pictures are by channel, then row, then column."""

import math
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from .._arrays import as_doubles, pointer_to
from .._circuit import Circuit, load
from .._native import NULL, Pointer, c
from .._settings import as_whole

PADDING_RULES = {"valid": c.PAD_AS_GIVEN, "same": c.PAD_SAME_UPPER, "same_lower": c.PAD_SAME_LOWER}
INPUT = "input"

Sizes = int | Sequence[int]

# A network would not notice a change to one of these. A copy of one is not among them.
layers_in_networks: "weakref.WeakSet[Layer]" = weakref.WeakSet()


@dataclass(eq=False, repr=False)
class Layer:
    """`inputs` names the layers that it reads, where "input" is the network's own. By default it is the one before."""

    kind: ClassVar[int]
    name: str | None = field(default=None, kw_only=True)
    inputs: Sequence[str] | str = field(default=(), kw_only=True)

    def __setattr__(self, name: str, value: Any) -> None:
        if self in layers_in_networks:
            raise AttributeError(f"{self!r} is part of a network, which cannot be changed; make another of new layers")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name or ''}".rstrip() + ">"

    def _describe(self, native: Pointer, n_axes: int) -> None:
        """Fills in the library's structure. The layer's input has `n_axes` axes besides that of the channels."""


@dataclass(eq=False, repr=False)
class _Weighted(Layer):
    weights: Any
    bias: Any = None
    _ranks: ClassVar[tuple[int, ...]]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("weights", "bias") and value is not None:
            value = as_doubles(value, f"the {name} of {self.name or type(self).__name__}").copy()
        super().__setattr__(name, value)

    def __post_init__(self) -> None:
        self._check_shapes()

    def _check_shapes(self) -> None:
        what, shape = self.name or type(self).__name__, np.shape(self.weights)
        if len(shape) not in self._ranks or not math.prod(shape):
            ranks = " or ".join(map(str, self._ranks))
            raise ValueError(f"the weights of {what} must have {ranks} axes, not the shape {shape}")
        if self.bias is not None and self.bias.shape != shape[:1]:
            raise ValueError(
                f"{what} has {shape[0]} outputs, as its weights go by output first, "
                f"but its bias has the shape {self.bias.shape}"
            )

    def _describe(self, native: Pointer, n_axes: int) -> None:
        self._check_shapes()
        native.n_outputs, native.n_weights, native.weights = (
            len(self.weights),
            self.weights.size,
            pointer_to(self.weights),
        )
        native.biases = NULL if self.bias is None else pointer_to(self.bias)


@dataclass(eq=False, repr=False)
class Dense(_Weighted):
    """`weights` is (out, in). A picture is flattened first."""

    kind = c.DENSE
    _ranks = (2,)


@dataclass(eq=False, repr=False)
class Rescale(_Weighted):
    """Multiplies each channel by its weight and adds its bias, as batch normalisation does. One weight serves all.

    After a dense or convolution layer that nothing else reads, it is folded into that.
    """

    kind = c.RESCALE
    _ranks = (1,)


def _pair(given: Sizes, what: str, n_axes: int, least: int = 1) -> list[int]:
    sizes = [as_whole(size, what, least, 2**31) for size in np.ravel(given).tolist()]
    if len(sizes) not in (1, n_axes):
        raise ValueError(f"{what} takes one number, or one for each of the {n_axes} axes, not {given!r}")
    return [least] * (2 - n_axes) + sizes * (n_axes // len(sizes))


def _describe_windows(native: Pointer, stride: Sizes, padding: Sizes | str, dilation: Sizes, n_axes: int) -> None:
    native.stride, native.dilation = _pair(stride, "stride", n_axes), _pair(dilation, "dilation", n_axes)
    if isinstance(padding, str):
        if padding not in PADDING_RULES:
            raise ValueError(f"padding is numbers, or one of {', '.join(PADDING_RULES)}; not {padding!r}")
        native.padding_rule = PADDING_RULES[padding]
        return
    sides = np.ravel(padding).tolist()
    before, after = (sides[:n_axes], sides[n_axes:]) if len(sides) == 2 * n_axes else (sides, sides)
    native.padding = _pair(before, "padding", n_axes, 0) + _pair(after, "padding", n_axes, 0)


@dataclass(eq=False, repr=False)
class Conv(_Weighted):
    """`weights` is (out, in / groups, height, width), or has one axis fewer for signals.

    `padding` is zeros: a number, one for each axis, those before and then those after, or "same".
    """

    stride: Sizes = 1
    padding: Sizes | str = 0
    dilation: Sizes = 1
    groups: int = 1
    kind = c.CONVOLUTION
    _ranks = (3, 4)

    def _describe(self, native: Pointer, n_axes: int) -> None:
        super()._describe(native, n_axes)
        if self.weights.ndim != n_axes + 2:
            raise ValueError(f"its weights have the shape {self.weights.shape}, but its input has {n_axes + 1} axes")
        native.n_groups = as_whole(self.groups, "groups", 1, 2**31)
        native.window = _pair(self.weights.shape[2:], "the window", n_axes)
        _describe_windows(native, self.stride, self.padding, self.dilation, n_axes)


@dataclass(eq=False, repr=False)
class _Pool(Layer):
    size: Sizes | None = None
    stride: Sizes | None = None
    padding: Sizes | str = 0
    dilation: Sizes = 1
    ceil_mode: bool = False

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if not n_axes:
            raise ValueError("a pool needs a picture or a signal, with its channels first")
        size = 1 if self.size is None else self.size
        native.window = [0, 0] if self.size is None else _pair(size, "size", n_axes)
        native.padding_rule = c.PAD_ROUNDING_UP if self.ceil_mode else c.PAD_AS_GIVEN
        _describe_windows(native, size if self.stride is None else self.stride, self.padding, self.dilation, n_axes)


@dataclass(eq=False, repr=False)
class MaxPool(_Pool):
    """With no `size` it is global. The stride is the size unless it is given."""

    kind = c.MAX_POOL


@dataclass(eq=False, repr=False)
class AveragePool(_Pool):
    """With no `size` it is global. The stride is the size unless it is given."""

    count_padding: bool = True
    kind = c.AVERAGE_POOL

    def _describe(self, native: Pointer, n_axes: int) -> None:
        super()._describe(native, n_axes)
        native.averages_padding = bool(self.count_padding)


class ReLU(Layer):
    kind = c.RELU


class Tanh(Layer):
    kind = c.TANH


class Sigmoid(Layer):
    kind = c.SIGMOID


class Add(Layer):
    """The sum of two layers. If `inputs` names one, the other is the layer before."""

    kind = c.ADD


@dataclass(eq=False, repr=False)
class Clip(Layer):
    low: float = -math.inf
    high: float = math.inf
    kind = c.CLIP

    def _describe(self, native: Pointer, n_axes: int) -> None:
        native.low, native.high = float(self.low), float(self.high)


@dataclass(eq=False, repr=False)
class Flatten(Layer):
    """`size` is the number of values that it expects, if that is known."""

    size: int | None = None
    kind = c.FLATTEN

    def _describe(self, native: Pointer, n_axes: int) -> None:
        native.n_outputs = 0 if self.size is None else as_whole(self.size, "size", 1, 2**31)


@dataclass(eq=False, repr=False)
class Activation(Layer):
    """Any circuit with one input and one output, on each value. Its exact model is the floating-point one.

    Where streams pass between layers, its input must be an `sc.stream`. Its sources are of the run's kind.
    """

    circuit: Circuit | str
    params: dict[str, Any] | None = None
    data: dict[str, Any] | None = None
    kind = c.ACTIVATION

    def __post_init__(self) -> None:
        self.circuit = load(self.circuit)
