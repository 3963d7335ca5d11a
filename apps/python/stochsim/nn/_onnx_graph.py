"""Goes through the nodes that lead to one output of an ONNX model, and collects their layers."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from .._messages import unknown_name
from ._graph import Obstacles
from ._layers import INPUT, Layer, Rescale
from ._onnx_axes import Variable
from ._onnx_quantised import QuantisedNodeReader
from ._onnx_tensors import require

SIZES = {"kernel_shape", "strides", "dilations", "pads"}
FLOAT_TYPES = (1, 10, 11, 16)  # These are ONNX's numbers for float, float16, double and bfloat16.
QONNX_DOMAINS = ("qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas")
DOMAINS = {"ZipMap": ("ai.onnx.ml",), "Scaler": ("ai.onnx.ml",)} | dict.fromkeys(
    ("Quant", "IntQuant", "BipolarQuant"), QONNX_DOMAINS
)
# A node that has been refused gives this. Those that read it are checked only by their names.
UNREAD = object()


def chosen_output(graph: Any, output: str | int | None) -> str:
    """Without a choice it is the one output of real numbers, so a classifier's scores, and not its labels."""
    names = [str(given.name) for given in graph.output]
    if output is not None:
        if isinstance(output, int) and -len(names) <= output < len(names):
            return names[output]
        if output not in names:
            raise unknown_name("output", str(output), names)
        return str(output)
    real = [
        str(given.name)
        for given in graph.output
        if len(names) == 1 or given.type.HasField("sequence_type") or given.type.tensor_type.elem_type in FLOAT_TYPES
    ]
    require(len(real) == 1, f"this model has the outputs {names}; choose one with output=")
    return real[0]


def nodes_leading_to(graph: Any, output: str) -> list[Any]:
    needed, nodes = {output}, []
    for node in reversed(graph.node):
        if needed.intersection(node.output) - {""}:
            needed.update(node.input)
            nodes.append(node)
    return nodes[::-1]


class GraphReader(QuantisedNodeReader):
    """`stored` has the initializers, and the values of the nodes that make constants."""

    def __init__(self, model: Any, folder: Path | None, shape: list[int]) -> None:
        super().__init__(folder, shape)
        self.model, self.softmax = model, ""
        self.classes: list[Any] | None = None
        self.stored: dict[str, Array] = {}

    def on_ZipMap(self, x: Variable, *, classlabels_int64s: Any = (), classlabels_strings: Any = ()) -> Variable:
        self.classes = [*classlabels_int64s, *(label.decode() for label in classlabels_strings)]
        return x

    def on_Scaler(self, x: Variable, *, offset: Any, scale: Any) -> Variable:
        x, offsets, factors = self.by_channel(x._replace(is_integer=False), np.array(offset), np.array(scale))
        return self.add_for_each(Rescale(factors, -offsets * factors), x)

    def _is_training(self, node: Any, attributes: dict[str, Any]) -> bool:
        """Operator sets say so in three ways: up to 6 by `is_test`, up to 13 by more outputs, and then by name."""
        if node.op_type not in ("BatchNormalization", "Dropout"):
            return False
        is_early = any(used.domain in ("", "ai.onnx") and used.version < 7 for used in self.model.opset_import)
        gives_means = node.op_type == "BatchNormalization" and any(node.output[1:])
        return bool(gives_means or attributes.get("training_mode") or not attributes.get("is_test", not is_early))

    def _read_node(self, node: Any, values: dict[str, Any]) -> Any:
        from onnx import helper

        read: Callable[..., Any] | None = getattr(self, f"on_{node.op_type}", None)
        if read is None or node.domain not in DOMAINS.get(node.op_type, ("", "ai.onnx")):
            raise ValueError("no design has this operation")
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
        require(not self._is_training(node, attributes), "it is in training mode; export the model in evaluation mode")
        with np.errstate(all="ignore"):  # The library refuses a weight that is not finite, and names it.
            return UNREAD if any(given is UNREAD for given in inputs) else read(*inputs, **attributes)

    def _read_stored(self, needed: set[str]) -> None:
        for tensor in (tensor for tensor in self.model.graph.initializer if tensor.name in needed):
            try:
                self.stored[tensor.name] = self.tensors.array_of(tensor)
            except Exception as cause:  # A broken tensor can fail in any way, inside numpy and onnx too.
                raise ValueError(f"tensor {tensor.name!r}: {cause}") from None

    def read(self, given: Any, nodes: list[Any], output: str) -> list[Layer]:
        """`given` is the graph's input."""
        self._read_stored({name for node in nodes for name in node.input})
        rank, is_integer = len(self.graph.shapes[INPUT] or ()) + 1, given.type.tensor_type.elem_type not in FLOAT_TYPES
        values: dict[str, Any] = {"": None, given.name: Variable(INPUT, rank, is_integer=is_integer), **self.stored}
        self.is_input_shared = sum(given.name in node.input and node.op_type != "Shape" for node in nodes) > 1
        obstacles = Obstacles()
        for node in nodes:
            self.name, result = str(node.name or node.output[0]), UNREAD
            try:
                result = self._read_node(node, values)
            except ValueError as cause:
                obstacles.add(self.name, node.op_type, cause)
            except Exception as cause:  # So can a broken node.
                obstacles.add(self.name, node.op_type, f"it is broken, or of a form that no design has ({cause})")
            values |= dict.fromkeys(filter(None, node.output) if result is UNREAD else node.output[:1], result)
            if node.op_type in ("Constant", "ConstantOfShape") and isinstance(result, np.ndarray):
                self.stored[node.output[0]] = result
        obstacles.refuse_any()
        last = values.get(output)
        last = self.padded(self.arranged(last)) if isinstance(last, Variable) else None
        if last is None or last.layer == INPUT:
            raise ValueError("no layer leads from the model's input to its output")
        self.softmax = last.softmax
        return self.graph.leading_to(last.layer)
