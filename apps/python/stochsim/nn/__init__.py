"""Neural networks, with every stream simulated.

>>> import stochsim as sc
>>> net = sc.nn.Network([sc.nn.Dense([[0.5, -0.25]])], design=sc.nn.UGemm())
>>> round(float(net.run([[0.5, 0.5]], length=256).value[0, 0]), 1)
0.1
"""

from ._designs import Apc, Design, Hybrid, Margin, Mux, SplitOr, UGemm
from ._layers import (
    Activation,
    Add,
    AveragePool,
    Clip,
    Conv,
    Dense,
    Flatten,
    Layer,
    MaxPool,
    ReLU,
    Rescale,
    Sigmoid,
    Tanh,
)
from ._network import Network
from ._onnx import from_onnx
from ._results import NetworkResult
from ._sklearn import from_sklearn
from ._torch import from_torch

__all__ = [
    "Activation", "Add", "Apc", "AveragePool", "Clip", "Conv", "Dense", "Design", "Flatten", "Hybrid", "Layer",
    "Margin", "MaxPool", "Mux", "Network", "NetworkResult", "ReLU", "Rescale", "Sigmoid", "SplitOr", "Tanh", "UGemm",
    "from_onnx", "from_sklearn", "from_torch",
]  # fmt: skip
