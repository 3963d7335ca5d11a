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
ROUNDINGS = {
    name: getattr(c, f"ROUND_{name.upper()}")
    for name in ("half_to_even", "half_from_zero", "half_to_zero", "floor", "ceiling", "to_zero", "from_zero")
}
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

    def _axes_after(self, n_axes: int) -> int:
        return n_axes


@dataclass(eq=False, repr=False)
class _Weighted(Layer):
    weights: Any
    bias: Any = None
    _ranks: ClassVar[tuple[int, ...]]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("weights", "bias", "input_scales", "weight_scales") and value is not None:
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
class _Sum(_Weighted):
    """A layer that was trained for a binary design keeps its scales: one number, or one for each channel.

    An input's highest code stands for its `input_scales`, and a product of two highest codes for its `weight_scales`.
    """

    input_scales: Any = field(default=None, kw_only=True)
    weight_scales: Any = field(default=None, kw_only=True)

    def _describe_scales(self, native: Pointer) -> None:
        for name in ("input_scales", "weight_scales"):
            if (scales := getattr(self, name)) is not None:
                setattr(native, name, pointer_to(scales))
                setattr(native, f"n_{name}", scales.size)


@dataclass(eq=False, repr=False)
class Dense(_Sum):
    """`weights` is (out, in). A picture is flattened first."""

    kind = c.DENSE
    _ranks = (2,)

    def _axes_after(self, n_axes: int) -> int:
        return 0


@dataclass(eq=False, repr=False)
class Rescale(_Weighted):
    """Multiplies each channel by its weight and adds its bias, as batch normalisation does. One weight serves all.

    After a dense or convolution layer that nothing else reads, it is folded into that, unless that would
    move a gain across an OR gate or change scales that the layer is given.
    """

    kind = c.RESCALE
    _ranks = (1,)


def _pair(given: Sizes, what: str, n_axes: int, least: int = 1) -> list[int]:
    sizes = [as_whole(size, what, least, 2**31) for size in np.ravel(given).tolist()]
    if len(sizes) not in (1, n_axes):
        raise ValueError(f"{what} takes one number, or one for each of the {n_axes} axes, not {given!r}")
    return [least] * (2 - n_axes) + sizes * (n_axes // len(sizes))


def sides_of(padding: Sizes, n_axes: int) -> tuple[list[int], list[int]]:
    """The padding before each axis, and that after each."""
    sides = np.ravel(padding).tolist()
    before, after = (sides[:n_axes], sides[n_axes:]) if len(sides) == 2 * n_axes else (sides, sides)
    return _pair(before, "padding", n_axes, 0)[2 - n_axes :], _pair(after, "padding", n_axes, 0)[2 - n_axes :]


def _describe_windows(native: Pointer, stride: Sizes, padding: Sizes | str, dilation: Sizes, n_axes: int) -> None:
    native.stride, native.dilation = _pair(stride, "stride", n_axes), _pair(dilation, "dilation", n_axes)
    if isinstance(padding, str):
        if padding not in PADDING_RULES:
            raise ValueError(f"padding is numbers, or one of {', '.join(PADDING_RULES)}; not {padding!r}")
        native.padding_rule = PADDING_RULES[padding]
        return
    native.padding = [side for sides in sides_of(padding, n_axes) for side in [0, 0, *sides][-2:]]


@dataclass(eq=False, repr=False)
class Conv(_Sum):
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


@dataclass(eq=False, repr=False)
class _AdaptivePool(Layer):
    size: Sizes

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if not n_axes:
            raise ValueError("a pool needs a picture or a signal, with its channels first")
        native.window = _pair(self.size, "size", n_axes, 0)


class AdaptiveAveragePool(_AdaptivePool):
    """`size` is that of the result. A size of 0 keeps the input's."""

    kind = c.ADAPTIVE_AVERAGE_POOL


class AdaptiveMaxPool(_AdaptivePool):
    """`size` is that of the result. A size of 0 keeps the input's."""

    kind = c.ADAPTIVE_MAX_POOL


class ReLU(Layer):
    kind = c.RELU


class Tanh(Layer):
    kind = c.TANH


class Sigmoid(Layer):
    kind = c.SIGMOID


class SiLU(Layer):
    kind = c.SILU


class Hardswish(Layer):
    kind = c.HARDSWISH


class Erf(Layer):
    kind = c.ERF


@dataclass(eq=False, repr=False)
class GELU(Layer):
    """`approximate` is "none" or "tanh", as in PyTorch."""

    approximate: str = "none"
    kind = c.GELU

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if self.approximate not in ("none", "tanh"):
            raise ValueError(f"approximate is 'none' or 'tanh', not {self.approximate!r}")
        native.kind = c.TANH_GELU if self.approximate == "tanh" else c.GELU


@dataclass(eq=False, repr=False)
class ELU(Layer):
    alpha: float = 1.0
    kind = c.ELU

    def _describe(self, native: Pointer, n_axes: int) -> None:
        native.low = float(self.alpha)


@dataclass(eq=False, repr=False)
class _ByChannel(Layer):
    """Each of its members in `_numbers` is one number, or one for each channel."""

    _numbers: ClassVar[tuple[str, ...]]

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, np.ravel(as_doubles(value, name)).copy() if name in self._numbers else value)


@dataclass(eq=False, repr=False)
class LeakyReLU(_ByChannel):
    """With a `slope` for each channel, it is PReLU."""

    slope: Any = 0.01
    kind = c.LEAKY_RELU
    _numbers = ("slope",)

    def _describe(self, native: Pointer, n_axes: int) -> None:
        native.weights, native.n_outputs, native.n_weights = pointer_to(self.slope), self.slope.size, self.slope.size


@dataclass(eq=False, repr=False)
class Quantise(_ByChannel):
    """(round(x / step + zero) - zero) * step, where the whole number is held from `low` to `high`.

    `step` and `zero` may have a number for each channel. `rounding` is "half_to_even", "half_from_zero",
    "half_to_zero", "floor", "ceiling", "to_zero" or "from_zero".
    """

    step: Any
    zero: Any = 0
    low: float = -math.inf
    high: float = math.inf
    rounding: str = "half_to_even"
    kind = c.QUANTISE
    _numbers = ("step", "zero")

    def __post_init__(self) -> None:
        self.step, self.zero = np.broadcast_arrays(self.step, self.zero)

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if self.rounding not in ROUNDINGS or self.step.size != self.zero.size:
            raise ValueError(f"it needs as many zeros as steps, and a rounding of {', '.join(ROUNDINGS)}")
        native.weights, native.biases = pointer_to(self.step), pointer_to(self.zero)
        native.n_outputs = native.n_weights = self.step.size
        native.low, native.high, native.rounding = float(self.low), float(self.high), ROUNDINGS[self.rounding]


class Add(Layer):
    """The sum of two layers. If `inputs` names one, the other is the layer before.

    One of them may have a single value for each channel.
    """

    kind = c.ADD


class Multiply(Layer):
    """The product of two layers, which are as in `Add`. It is binary arithmetic, and is not made of streams."""

    kind = c.MULTIPLY


class Concatenate(Layer):
    """The channels of two layers, which are named as in `Add`."""

    kind = c.CONCATENATE


@dataclass(eq=False, repr=False)
class Slice(Layer):
    """The channels from `start` to below `stop`."""

    start: int
    stop: int
    kind = c.SLICE

    def _describe(self, native: Pointer, n_axes: int) -> None:
        start = as_whole(self.start, "start", 0, 2**31)
        native.window, native.n_outputs = [start, 0], as_whole(self.stop, "stop", start + 1, 2**31) - start


@dataclass(eq=False, repr=False)
class Pad(Layer):
    """Zeros round a picture or a signal. `padding` is numbers, as in `Conv`."""

    padding: Sizes
    kind = c.PAD

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if not n_axes or isinstance(self.padding, str):
            raise ValueError("it takes numbers, and needs a picture or a signal")
        _describe_windows(native, 1, self.padding, 1, n_axes)


@dataclass(eq=False, repr=False)
class Transpose(Layer):
    """`axes` orders those of one sample, as in numpy. So (2, 0, 1) brings a picture's channels from last to first."""

    axes: Sequence[int]
    kind = c.TRANSPOSE

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if sorted(self.axes) != list(range(n_axes + 1)):
            raise ValueError(f"its input has {n_axes + 1} axes, which {self.axes!r} does not order")
        native.window = self.axes[:2] if n_axes == 2 else [2 * self.axes[0], 1]


@dataclass(eq=False, repr=False)
class Reshape(Layer):
    """`shape` is that of one sample's result, channels first."""

    shape: Sequence[int]
    kind = c.RESHAPE

    def _describe(self, native: Pointer, n_axes: int) -> None:
        if not 1 <= len(self.shape) <= 3:
            raise ValueError(f"a sample has 1 to 3 axes, not the shape {tuple(self.shape)}")
        native.n_outputs, *sides = (as_whole(size, "a size", 1, 2**31) for size in self.shape)
        native.window = [1, 1, *sides][-2:]

    def _axes_after(self, n_axes: int) -> int:
        return len(self.shape) - 1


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

    def _axes_after(self, n_axes: int) -> int:
        return 0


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
