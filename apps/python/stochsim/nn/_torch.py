"""Networks from PyTorch, by tracing a module's forward pass."""

import copy
import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._arrays import Array, as_doubles
from ._designs import Design
from ._graph import Graph, normalisation
from ._import_check import check_import
from ._layers import INPUT, Add, AveragePool, Clip, Conv, Dense, Flatten, Layer, MaxPool, ReLU, Rescale, Sigmoid, Tanh
from ._network import Network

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
}
PLAIN = {"relu": ReLU, "tanh": Tanh, "sigmoid": Sigmoid}
UNCHANGING = ("identity", "dropout", "contiguous", "float")
SOFTMAXES = ("softmax", "logsoftmax")


def _operation_of(name: str) -> str:
    """The result is the same for MaxPool2d, max_pool2d and max_pool1d, and for relu and relu_."""
    return re.sub(r"_|[12]d$", "", name.lower())


def _weighted_layer(operation: str, module: Any) -> Layer:
    if operation == "linear":
        return Dense(module.weight, module.bias)
    if operation == "conv":
        if module.padding_mode != "zeros":
            raise ValueError(f"padding is of zeros, not {module.padding_mode!r}")
        return Conv(module.weight, module.bias, module.stride, module.padding, module.dilation, module.groups)
    if module.training:
        raise ValueError("it stays in training mode after eval(), so its result depends on the batch")
    if module.running_mean is None:
        raise ValueError("it keeps no running means, so its result depends on the batch")
    gain, shift = (as_doubles(part, "it") for part in ((module.weight, module.bias) if module.affine else (1, 0)))
    return normalisation(
        as_doubles(module.running_mean, "it"), as_doubles(module.running_var, "it"), module.eps, gain, shift
    )


def _layers_of(operation: str, given: dict[str, Any]) -> list[Layer]:
    if operation in PLAIN:
        return [PLAIN[operation]()]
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
    if operation in ("adaptiveavgpool", "adaptivemaxpool") and np.all(np.equal(given["output_size"], 1)):
        return [AveragePool() if operation == "adaptiveavgpool" else MaxPool()]
    if operation == "mean" and sorted(np.ravel(given.get("dim", 0))) in ([2], [-1], [2, 3], [-2, -1]):
        return [AveragePool()] + [Flatten()] * (not given.get("keepdim"))
    if operation == "squeeze":
        return [Flatten()]
    if operation == "flatten" and (given.get("start_dim"), given.get("end_dim", -1)) == (1, -1):
        return [Flatten()]
    raise ValueError("no design has this operation, or not with these arguments")


def _arithmetic(operation: str, first: Any, second: Any) -> tuple[Layer, list[str]]:
    """An operand is a layer's name, or a number."""
    if operation == "add" and isinstance(first, str) and isinstance(second, str):
        return Add(), [first, second]
    x, number = (second, first) if operation in ("add", "mul") and isinstance(second, str) else (first, second)
    if not isinstance(x, str) or not isinstance(number, int | float):
        raise ValueError("no design has this operation, except with a number")
    factor, shift = {"add": (1, number), "sub": (1, -number), "mul": (number, 0)}.get(operation) or (1 / number, 0)
    return Rescale([factor], [shift] if shift else None), [x]


class Tracer:
    def __init__(self, model: Any) -> None:
        import torch.fx

        fx: Any = torch.fx
        try:
            self.traced = fx.symbolic_trace(model)
        except Exception as cause:  # The model's own code runs here.
            raise ValueError(f"torch.fx cannot trace this model ({cause}); export it, and see from_onnx") from cause
        self.graph, self.softmax = Graph(), ""
        self.input_shape: Any = None
        self.adds_channel = False
        self.values: dict[Any, Any] = {}  # Each node has the name of the layer that gives it, or None if it is a size.

    def reshape(self, name: str, x: str, sizes: Any) -> str:
        if len(sizes) == 1:
            return self.graph.add(Flatten(1), name, x)
        if len(sizes) == 2:
            return self.graph.add(Flatten(sizes[1] if sizes[1] and sizes[1] > 0 else None), name, x)
        if x != INPUT or not all(sizes[1:]) or min(sizes[1:], default=0) < 1:
            raise ValueError("it can only flatten, or shape the input")
        self.input_shape = sizes[1:]
        return x

    def read(self, node: Any) -> Any:
        import torch.fx

        arguments, keywords = torch.fx.node.map_arg((node.args, node.kwargs), self.values.get)
        module = self.traced.get_submodule(node.target) if node.op == "call_module" else None
        name = node.name if module is None else node.target
        operation = _operation_of(
            getattr(node.target, "__name__", node.target) if module is None else type(module).__name__
        )
        if operation in ("size", "getattr") or (arguments and all(argument is None for argument in arguments[:1])):
            return None
        if arguments and operation in UNCHANGING:
            return arguments[0]
        if self.softmax or node.op == "get_attr":
            raise ValueError("no design has a softmax before its end" if self.softmax else "weights must be a module's")
        x = arguments[0]
        if operation in SOFTMAXES:
            self.softmax = operation
            return x
        if operation == "unsqueeze" and x == INPUT and [*arguments[1:], *keywords.values()] == [1]:
            self.adds_channel = True
            return x
        if operation in ("view", "reshape"):
            return self.reshape(name, x, arguments[1] if isinstance(arguments[1], tuple | list) else arguments[1:])
        if operation in ("add", "iadd", "sub", "mul", "div", "truediv") and not keywords:
            layer, inputs = _arithmetic(operation.removeprefix("i"), *arguments)
            return self.graph.add(layer, name, *inputs)
        if module is not None and operation in ("linear", "conv", "batchnorm"):
            return self.graph.add(_weighted_layer(operation, module), name, x)
        given = dict(zip(ARGUMENTS.get(operation, ()), arguments[1:], strict=False)) | dict(keywords)
        for layer in _layers_of(operation, given if module is None else vars(module)):
            x = self.graph.add(layer, name, x)
        called = str(getattr(node.target, "__name__", node.target))
        if getattr(module, "inplace", False) or keywords.get("inplace") or (module is None and called.endswith("_")):
            self.values = {known: x if value == arguments[0] else value for known, value in self.values.items()}
        return x

    def layers(self) -> list[Layer]:
        *nodes, output = self.traced.graph.nodes
        for node in nodes:
            try:
                is_input = node.op == "placeholder"
                self.values[node] = (None if self.values else INPUT) if is_input else self.read(node)
            except (TypeError, ValueError, KeyError, IndexError, ZeroDivisionError) as cause:
                what = type(self.traced.get_submodule(node.target)).__name__ if node.op == "call_module" else node.op
                raise ValueError(
                    f"node {node.target if node.op == 'call_module' else node.name!r} ({what}): {cause}"
                ) from None
        last = self.values.get(output.args[0]) if hasattr(output.args[0], "op") else None
        if last in (None, INPUT):
            raise ValueError("the model must give one tensor, from at least one layer")
        return self.graph.leading_to(str(last))


def _outputs_of(model: Any, samples: Array) -> Array:
    import torch

    with torch.no_grad():
        return np.asarray(model(torch.tensor(samples)))


def _advice_for(model: Any) -> str:
    """A trace does not show everything, such as a hook, or a tensor that is changed in place through a view of it."""
    hooked = [
        name or "the model" for name, part in model.named_modules() if part._forward_hooks or part._forward_pre_hooks
    ]
    if hooked:
        return f"; a trace does not see the hooks on {', '.join(hooked)}, so put what they do into forward()"
    training = [name or "the model" for name, part in model.named_modules() if part.training]
    if training:
        return f"; eval() leaves {', '.join(training)} in training mode"
    return "; export it, and see from_onnx"


def from_torch(
    model: Any, design: Design | None = None, calibrate: Any = None, *, input_shape: Sequence[int] | None = None
) -> Network:
    """A module, as it is in evaluation mode. A last softmax is left out, so the outputs are then its logits.

    The network is checked against the module's own outputs, on the samples of `calibrate` too.
    `input_shape` is that of one sample, as the module takes it. The samples of `calibrate` give it too.
    """
    import torch

    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"from_torch takes a torch.nn.Module, not {type(model).__name__}")
    own = copy.deepcopy(model).cpu().double().eval()
    own = own if list(own.children()) else torch.nn.Sequential(own)
    tracer = Tracer(own)
    layers = tracer.layers()
    first = next(layer for layer in layers if not isinstance(layer, Flatten | Rescale) or layer is layers[-1])
    if input_shape is None and calibrate is not None:
        input_shape = as_doubles(calibrate, "calibrate").shape[1:]
    elif input_shape is None and tracer.input_shape:
        input_shape = tracer.input_shape
    elif input_shape is None and isinstance(first, Dense):
        input_shape = first.weights.shape[1:]
    elif input_shape is None:
        raise ValueError("a module does not say its input's shape; give input_shape or calibrate")
    network = Network(layers, design, calibrate, input_shape=tracer.input_shape or input_shape)
    as_taken: Any = input_shape if tracer.input_shape or tracer.adds_channel else network.input_shape
    check_import(network, partial(_outputs_of, own), as_taken, tracer.softmax, _advice_for(own))
    return network
