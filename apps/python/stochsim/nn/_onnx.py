"""Networks from ONNX files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._designs import Design
from ._import_check import check_import
from ._layers import INPUT
from ._network import Network
from ._onnx_evaluator import Evaluator
from ._onnx_graph import GraphReader, chosen_output, nodes_leading_to
from ._onnx_tensors import MOST_FILE_BYTES, require

MOST_NODES = 1 << 15


def _load(source: Any) -> tuple[Any, Path | None]:
    try:
        import onnx
    except ImportError:
        raise ImportError("from_onnx needs the package onnx: pip install onnx") from None

    if isinstance(source, onnx.ModelProto):
        return source, None
    path = Path(source)
    with path.open("rb") as file:
        is_too_large = os.fstat(file.fileno()).st_size > MOST_FILE_BYTES
        data = b"" if is_too_large else file.read(MOST_FILE_BYTES)
    require(not is_too_large, f"{path}: a model file is limited to 1 GB")
    require(not data.startswith(b"version https://git-lfs"), f"{path} is a Git LFS pointer; fetch the model itself")
    require(data[4:8] != b"TFL3", f"{path} is a TensorFlow Lite model; convert it to ONNX first, as with tf2onnx")
    require(not data.startswith(b"\x89HDF"), f"{path} is an HDF5 file, as Keras saves; export the model to ONNX first")
    try:
        return onnx.load_model_from_string(data), path.parent
    except Exception:  # The exception's class depends on the build of protobuf.
        hint = "; it is a ZIP file, as PyTorch saves, so see from_torch" * data.startswith(b"PK")
        raise ValueError(f"{path} is not an ONNX model, or is damaged{hint}") from None


def from_onnx(
    model: Any,
    design: Design | None = None,
    calibrate: Any = None,
    *,
    input_shape: Sequence[int] | None = None,
    output: str | int | None = None,
) -> Network:
    """An ONNX model, by its path or as loaded. A last softmax is left out, so the outputs are then its logits.

    The network is checked against a separate evaluation of the model's graph, on the samples of `calibrate` too.
    `input_shape` is that of one sample, for a model that leaves it open. The samples of `calibrate` give it too.
    `output` chooses among several, by name or number. Without it, a classifier gives its scores.
    """
    loaded, folder = _load(model)
    graph = loaded.graph
    stored = {tensor.name for tensor in graph.initializer}
    require(1 <= len(graph.node) <= MOST_NODES, f"a model has 1 to {MOST_NODES} nodes, and this has {len(graph.node)}")
    last = chosen_output(graph, output)
    nodes = nodes_leading_to(graph, last)
    needed = {last, *(name for node in nodes for name in node.input)}
    inputs = [given for given in graph.input if given.name not in stored]
    inputs = [given for given in inputs if given.name in needed] or inputs
    require(len(inputs) == 1, f"a model has one input, and this has {len(inputs)}")
    declared = [axis.dim_value for axis in inputs[0].type.tensor_type.shape.dim]
    if input_shape is None and min(declared[1:], default=0) <= 0:
        require(calibrate is not None, "the model leaves its input's shape open; give input_shape or calibrate")
        input_shape = np.shape(calibrate)[1:]
    batch, shape = next(iter(declared), 0), list(declared[1:] if input_shape is None else input_shape)
    reader = GraphReader(loaded, folder, [batch, *shape])
    layers = reader.read(inputs[0], nodes, last)
    network = Network(layers, design, calibrate, input_shape=reader.graph.shapes[INPUT], classes=reader.classes)
    evaluator = Evaluator(nodes, reader.stored, inputs[0].name, last)
    check_import(network, lambda x: evaluator.outputs(x, batch), shape, reader.softmax)
    return network
