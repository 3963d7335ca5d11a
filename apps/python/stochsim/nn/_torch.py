"""Networks from PyTorch, by tracing a module's forward pass."""

import math
import operator
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Shape, as_doubles
from . import _layers as nn
from ._designs import Design
from ._graph import Graph, Obstacles, normalisation
from ._import_check import check_import
from ._layers import INPUT, Add, AveragePool, Clip, Conv, Dense, Flatten, Layer, MaxPool, ReLU, Rescale, Sigmoid, Tanh
from ._network import Network
from ._torch_model import SCALES_ATTRIBUTE, advice_for, in_doubles, outputs_of

# The arguments of each function after its input, which are also the attributes of its module.
ARGUMENTS = {
    "hardtanh": ("min_val", "max_val"),
    "clamp": ("min", "max"),
    "clip": ("min", "max"),
    "maxpool": ("kernel_size", "stride", "padding", "dilation", "ceil_mode"),
    "avgpool": ("kernel_size", "stride", "padding", "ceil_mode", "count_include_pad", "divisor_override"),
    "adaptiveavgpool": ("output_size",),
    "adaptivemaxpool": ("output_size",),
    "flatten": ("start_dim", "end_dim"),
    "mean": ("dim", "keepdim"),
    "leakyrelu": ("negative_slope",),
    "elu": ("alpha",),
    "pad": ("pad", "mode", "value"),
    "cat": ("dim",),
    "concat": ("dim",),
}
PLAIN = {"relu": ReLU, "tanh": Tanh, "sigmoid": Sigmoid, "silu": nn.SiLU, "hardswish": nn.Hardswish, "erf": nn.Erf}
UNCHANGING = ("identity", "dropout", "contiguous", "float", "clone", "detach", "expandas", "stochasticdepth")
SOFTMAXES = ("softmax", "logsoftmax")
ARITHMETIC = ("add", "sub", "mul", "div", "truediv")
WEIGHTED = ("linear", "conv", "batchnorm")
KNOWN = {*ARGUMENTS, *PLAIN, *UNCHANGING, *SOFTMAXES, *ARITHMETIC, *WEIGHTED, "iadd", "size", "getattr", "getitem"}
KNOWN |= {"view", "reshape", "squeeze", "unsqueeze", "permute", "transpose", "zeropad", "constantpad"}
KNOWN |= {"relu6", "prelu", "gelu", "hardsigmoid"}
# A node that has been refused gives this.
UNREAD = "\0"


def _operation_of(name: str) -> str:
    """The result is the same for MaxPool2d, max_pool2d and max_pool1d, and for relu and relu_."""
    return re.sub(r"^parametrized|_|[12]d$", "", name.lower())


def _weighted_layer(operation: str, module: Any) -> Layer:
    scales = vars(module).get(SCALES_ATTRIBUTE, {})
    if operation == "linear":
        return Dense(module.weight, module.bias, **scales)
    if operation == "conv":
        if module.padding_mode != "zeros":
            raise ValueError(f"padding is of zeros, not {module.padding_mode!r}")
        return Conv(module.weight, module.bias, module.stride, module.padding, module.dilation, module.groups, **scales)
    if module.training:
        raise ValueError("it stays in training mode after eval(), so its result depends on the batch")
    if module.running_mean is None:
        raise ValueError("it keeps no running means, so its result depends on the batch")
    gain, shift = (as_doubles(part, "it") for part in ((module.weight, module.bias) if module.affine else (1, 0)))
    return normalisation(
        as_doubles(module.running_mean, "it"), as_doubles(module.running_var, "it"), module.eps, gain, shift
    )


def _adaptive_pool(takes_largest: bool, size: Any, shape: Shape | None) -> list[Layer]:
    """Where the windows are all alike it is an ordinary pool, which every design has, or nothing at all."""
    sizes = [wanted or 0 for wanted in np.ravel(np.array(size, object))]
    if set(sizes) == {1}:
        return [MaxPool() if takes_largest else AveragePool()]
    if shape is not None:
        windows, rests = np.divmod(shape[1:], np.where(sizes, sizes, shape[1:]))
        if not rests.any():
            return [(MaxPool if takes_largest else AveragePool)(windows.tolist())] * bool(windows.max() > 1)
    return [(nn.AdaptiveMaxPool if takes_largest else nn.AdaptiveAveragePool)(sizes)]


def _layers_of(operation: str, given: dict[str, Any], shape: Shape | None) -> list[Layer]:
    """`shape` is that of one sample of the input."""
    if operation in PLAIN:
        return [PLAIN[operation]()]
    if operation in ("leakyrelu", "prelu"):
        return [nn.LeakyReLU(given["weight"] if operation == "prelu" else given.get("negative_slope", 0.01))]
    if operation in ("elu", "gelu"):
        return [nn.ELU(given.get("alpha", 1)) if operation == "elu" else nn.GELU(given.get("approximate", "none"))]
    if operation == "hardsigmoid":
        return [Rescale([1 / 6], [0.5]), Clip(0, 1)]
    if (
        operation in ("pad", "zeropad", "constantpad")
        and given.get("mode", "constant") == "constant"
        and not given.get("value")
    ):
        sides = np.reshape(given["pad" if operation == "pad" else "padding"], (-1, 2))[::-1]
        n_axes = len(sides) if shape is None else len(shape) - 1
        if sides.min() >= 0 and not sides[: max(len(sides) - n_axes, 0)].any():
            return [nn.Pad(np.vstack([np.zeros((2, 2), int), sides])[-n_axes:].T.ravel().tolist())]
    if operation in ("hardtanh", "relu6"):
        return [Clip(0, 6) if operation == "relu6" else Clip(given.get("min_val", -1), given.get("max_val", 1))]
    if operation in ("clamp", "clip"):
        low, high = given.get("min"), given.get("max")
        return [Clip(-math.inf if low is None else low, math.inf if high is None else high)]
    if operation in ("maxpool", "avgpool") and given.get("divisor_override") is None:
        windows = given["kernel_size"], given.get("stride") or None, given.get("padding", 0), given.get("dilation", 1)
        rules = *windows, given.get("ceil_mode", False)
        return [
            MaxPool(*rules) if operation == "maxpool" else AveragePool(*rules, given.get("count_include_pad", True))
        ]
    if operation in ("adaptiveavgpool", "adaptivemaxpool"):
        return _adaptive_pool(operation == "adaptivemaxpool", given["output_size"], shape)
    if operation == "mean" and sorted(np.ravel(given.get("dim", 0))) in ([2], [-1], [2, 3], [-2, -1]):
        return [AveragePool()] + [Flatten()] * (not given.get("keepdim"))
    if operation == "squeeze":
        return [Flatten()]
    if operation == "flatten" and (given.get("start_dim"), given.get("end_dim", -1)) == (1, -1):
        return [Flatten()]
    raise ValueError("no design has this operation, or not with these arguments")


def _arithmetic(operation: str, first: Any, second: Any, shape: Shape | None) -> tuple[Layer, list[str]]:
    """An operand is a layer's name, or a constant."""
    if operation in ("add", "mul") and isinstance(first, str) and isinstance(second, str):
        return Add() if operation == "add" else nn.Multiply(), [first, second]
    x, constant = (first, second) if isinstance(first, str) else (second, first)
    if isinstance(constant, str) or constant is None or (x is second and "div" in operation):
        raise ValueError("no design has this operation, except with a number")
    numbers = as_doubles(constant, "its constant")
    if numbers.size > 1 and (shape is None or numbers.shape[-len(shape) :] != (numbers.size, *[1] * (len(shape) - 1))):
        raise ValueError("its constant must be one number, or one a channel")
    numbers = numbers.ravel()
    if operation in ("add", "sub"):
        sign = -1 if operation == "sub" else 1
        factor, shifts = (sign, numbers) if x is second else (1, sign * numbers)
        return Rescale(np.full(numbers.size, factor), shifts if shifts.any() else None), [x]
    if operation != "mul" and not numbers.all():
        raise ValueError("it divides by 0")
    return Rescale(numbers if operation == "mul" else 1 / numbers), [x]


class Tracer:
    """A node's value is the name of the layer that gives it, or a constant. An unknown size is None."""

    def __init__(self, model: Any, input_shape: Shape | None) -> None:
        import torch.fx

        fx: Any = torch.fx
        try:
            self.traced = fx.symbolic_trace(model)
        except Exception as cause:  # The model's own code runs here.
            raise ValueError(f"torch.fx cannot trace this model ({cause}); export it, and see from_onnx") from cause
        self.graph, self.softmax = Graph(input_shape), ""
        self.input_shape: Any = None
        self.adds_channel = False
        self.values: dict[Any, Any] = {}

    def shape_of(self, x: str) -> Shape:
        shape = self.graph.shapes[x]
        if shape is None:
            raise ValueError("it needs the input's shape; give input_shape or calibrate")
        return shape

    def reshape(self, name: str, x: str, sizes: Any) -> str:
        if len(sizes) == 1:
            return self.graph.add(Flatten(1), name, x)
        if len(sizes) == 2:
            return self.graph.add(Flatten(sizes[1] if sizes[1] and sizes[1] > 0 else None), name, x)
        if x == INPUT and not self.graph.layers and all(size and size > 0 for size in sizes[1:]):
            self.input_shape = self.graph.shapes[INPUT] = tuple(sizes[1:])
            return x
        rest = math.prod(self.shape_of(x)) // abs(math.prod(sizes[1:]))
        return self.graph.add(nn.Reshape([rest if size == -1 else size for size in sizes[1:]]), name, x)

    def unsqueeze(self, name: str, x: str, axis: int) -> str:
        if x == INPUT and axis == 1:
            known, self.adds_channel = self.graph.shapes[INPUT], True
            self.graph.shapes[INPUT] = known and (1, *known)
            return x
        sizes = [None, *self.shape_of(x)]
        sizes.insert(axis % (len(sizes) + 1), 1)
        return self.reshape(name, x, sizes)

    def pick_channels(self, name: str, x: str, key: Any) -> str:
        samples, channels, *rest = key
        if any(part != slice(None) for part in (samples, *rest)) or getattr(channels, "step", None) not in (None, 1):
            raise ValueError("it can only pick neighbouring channels")
        shape = self.shape_of(x)
        kept = range(shape[0])[channels]
        if isinstance(kept, range):
            return self.graph.add(nn.Slice(kept.start, kept.stop), name, x)
        return self.reshape(name, self.graph.add(nn.Slice(kept, kept + 1), name, x), [None, *shape[1:]])

    def size_of(self, x: Any, operation: str, asked: Sequence[Any]) -> Any:
        shape = self.graph.shapes.get(x) if isinstance(x, str) else None
        if shape is None or (operation == "getattr" and asked[0] != "shape"):
            return None
        return (None, *shape)[asked[0]] if asked and operation == "size" else (None, *shape)

    def move_values(self, name: str, operation: str, x: Any, rest: Sequence[Any], given: dict[str, Any]) -> str | None:
        """For the operations that only move values. None for any other."""
        listed = rest[0] if rest and isinstance(rest[0], tuple | list) else rest
        if operation in ("view", "reshape"):
            return self.reshape(name, x, listed)
        if operation == "unsqueeze":
            return self.unsqueeze(name, x, *rest, *given.values())
        if operation == "getitem":
            return self.pick_channels(name, x, rest[0])
        if operation in ("cat", "concat") and given.get("dim") in (1, -len(self.graph.shapes[x[0]] or [0] * 9)):
            return self.graph.concatenate(name, *x)
        if operation in ("permute", "transpose"):
            axes = list(range(len(self.shape_of(x)) + 1))
            if operation == "transpose":
                axes[rest[0]], axes[rest[1]] = axes[rest[1]], axes[rest[0]]
            axes = [axes[axis] for axis in listed] if operation == "permute" else axes
            return None if axes[0] else self.graph.add(nn.Transpose([axis - 1 for axis in axes[1:]]), name, x)
        return None

    def add_weighted(self, name: str, layer: Layer, x: str) -> str:
        """A convolution takes over the padding before it, as every design can pad there."""
        before = self.graph.layers.get(x)
        if isinstance(layer, Conv) and isinstance(before, nn.Pad) and not isinstance(layer.padding, str):
            layer.padding = np.add(before.padding, np.tile(layer.padding, 2)).tolist()
            x = before.inputs[0]
        return self.graph.add(layer, name, x)

    def read(self, node: Any) -> Any:
        import torch.fx

        if node.op == "get_attr":
            return operator.attrgetter(node.target)(self.traced)
        arguments, keywords = torch.fx.node.map_arg((node.args, node.kwargs), self.values.get)
        module = self.traced.get_submodule(node.target) if node.op == "call_module" else None
        name, called = node.name if module is None else node.target, str(getattr(node.target, "__name__", node.target))
        operation = _operation_of(called if module is None else type(module).__name__)
        if any(self.values[read] is UNREAD for read in node.all_input_nodes):
            return self.pass_over(operation)
        x, *rest = arguments or [keywords["input"]]
        if operation in ("size", "getattr"):
            return self.size_of(x, operation, [*rest, *keywords.values()])
        if not any(isinstance(self.values[read], str) for read in node.all_input_nodes):
            is_unknown = any(argument is None for argument in arguments)
            return (
                None
                if is_unknown
                else (getattr(x, called)(*rest) if node.op == "call_method" else node.target(*arguments))
            )
        if operation in UNCHANGING:
            return x
        if self.softmax:
            raise ValueError("no design has a softmax before its end")
        if operation in SOFTMAXES:
            self.softmax = operation
            return x
        given = dict(zip(ARGUMENTS.get(operation, ()), rest, strict=False)) | dict(keywords)
        if module is None and (moved := self.move_values(name, operation, x, rest, given)):
            return moved
        if operation.removeprefix("i") in ARITHMETIC and not keywords:
            shape = self.graph.shapes[x if isinstance(x, str) else rest[0]]
            layer, inputs = _arithmetic(operation.removeprefix("i"), x, rest[0], shape)
            return self.graph.add(layer, name, *inputs)
        if module is not None and operation in WEIGHTED:
            return self.add_weighted(name, _weighted_layer(operation, module), x)
        given = given if module is None else vars(module) | dict(module.named_parameters())
        for layer in _layers_of(operation, given, self.graph.shapes[x] if isinstance(x, str) else None):
            x = self.graph.add(layer, name, x)
        if getattr(module, "inplace", False) or keywords.get("inplace") or (module is None and called.endswith("_")):
            changed = [
                known for known, value in self.values.items() if isinstance(value, str) and value == arguments[0]
            ]
            self.values |= dict.fromkeys(changed, x)
        return x

    def pass_over(self, operation: str) -> str:
        """What follows a refused node can be checked only by its name."""
        if operation not in KNOWN:
            raise ValueError("no design has this operation, or not with these arguments")
        return UNREAD

    def layers(self) -> list[Layer]:
        *nodes, output = self.traced.graph.nodes
        obstacles = Obstacles()
        for node in nodes:
            try:
                is_input = node.op == "placeholder"
                self.values[node] = (None if self.values else INPUT) if is_input else self.read(node)
            except (TypeError, ValueError, KeyError, IndexError, ZeroDivisionError, RuntimeError) as cause:
                is_module = node.op == "call_module"
                what = type(self.traced.get_submodule(node.target)).__name__ if is_module else node.op
                obstacles.add(node.target if is_module else node.name, what, cause)
                self.values[node] = UNREAD
        obstacles.refuse_any()
        last = self.values.get(output.args[0]) if hasattr(output.args[0], "op") else None
        if not isinstance(last, str) or last == INPUT:
            raise ValueError("the model must give one tensor, from at least one layer")
        return self.graph.leading_to(last)


def from_torch(
    model: Any, design: Design | None = None, calibrate: Any = None, *, input_shape: Sequence[int] | None = None
) -> Network:
    """A module, as it is in evaluation mode. A last softmax is left out, so the outputs are then its logits.

    The network is checked against the module's own outputs, on the samples of `calibrate` too.
    `input_shape` is that of one sample, as the module takes it. The samples of `calibrate` give it too.
    A model from `sc.torch` keeps its design and its scales, unless it is given another design.
    """
    import torch

    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"from_torch takes a torch.nn.Module, not {type(model).__name__}")
    own, trained_as, last_shape = in_doubles(model)
    if design is not None and design != trained_as:
        for part in own.modules():
            vars(part).pop(SCALES_ATTRIBUTE, None)
    design = design or trained_as
    input_shape = last_shape if input_shape is None and calibrate is None else input_shape
    if input_shape is None and calibrate is not None:
        input_shape = as_doubles(calibrate, "calibrate").shape[1:]
    tracer = Tracer(own, None if input_shape is None else tuple(np.ravel(input_shape).tolist()))
    layers = tracer.layers()
    first = next(layer for layer in layers if not isinstance(layer, Flatten | Rescale) or layer is layers[-1])
    if input_shape is None and tracer.input_shape:
        input_shape = tracer.input_shape
    elif input_shape is None and isinstance(first, Dense):
        input_shape = first.weights.shape[1:]
    elif input_shape is None:
        raise ValueError("a module does not say its input's shape; give input_shape or calibrate")
    network = Network(layers, design, calibrate, input_shape=tracer.input_shape or input_shape)
    as_taken: Any = input_shape if tracer.input_shape or tracer.adds_channel else network.input_shape
    check_import(network, partial(outputs_of, own), as_taken, tracer.softmax, advice_for(own))
    return network
