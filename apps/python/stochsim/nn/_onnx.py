"""Networks from ONNX files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._designs import Design
from ._import_check import check_import
from ._network import Network
from ._onnx_evaluator import Evaluator
from ._onnx_nodes import MOST_FILE_BYTES, NodeReader, require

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
    try:
        return onnx.load_model_from_string(data), path.parent
    except Exception:  # The exception's class depends on the build of protobuf.
        hint = "; it is a ZIP file, as PyTorch saves, so see from_torch" * data.startswith(b"PK")
        raise ValueError(f"{path} is not an ONNX model, or is damaged{hint}") from None


def from_onnx(
    model: Any, design: Design | None = None, calibrate: Any = None, *, input_shape: Sequence[int] | None = None
) -> Network:
    """An ONNX model, by its path or as loaded. A last softmax is left out, so the outputs are then its logits.

    The network is checked against a separate evaluation of the model's graph, on the samples of `calibrate` too.
    `input_shape` is that of one sample, for a model that leaves it open. The samples of `calibrate` give it too.
    """
    loaded, folder = _load(model)
    graph = loaded.graph
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [given for given in graph.input if given.name not in stored]
    require(1 <= len(graph.node) <= MOST_NODES, f"a model has 1 to {MOST_NODES} nodes, and this has {len(graph.node)}")
    require(
        len(inputs) == len(graph.output) == 1,
        f"a model has one input and one output, and this has {len(inputs)} and {len(graph.output)}",
    )
    declared = [axis.dim_value for axis in inputs[0].type.tensor_type.shape.dim]
    if input_shape is None and min(declared[1:], default=0) <= 0:
        require(calibrate is not None, "the model leaves its input's shape open; give input_shape or calibrate")
        input_shape = np.shape(calibrate)[1:]
    batch, shape = next(iter(declared), 0), list(declared[1:] if input_shape is None else input_shape)
    reader = NodeReader(loaded, folder, [batch, *shape])
    layers = reader.read(inputs[0])
    network = Network(layers, design, calibrate, input_shape=reader.shape)
    evaluator = Evaluator(graph, reader.tensors, inputs[0].name)
    check_import(network, lambda x: evaluator.outputs(x, batch), shape, reader.softmax)
    return network
