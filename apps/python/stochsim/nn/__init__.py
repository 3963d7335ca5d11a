"""Neural networks, with every stream simulated.

>>> import stochsim as sc
>>> net = sc.nn.Network([sc.nn.Dense([[0.5, -0.25]])], design=sc.nn.UGemm())
>>> round(float(net.run([[0.5, 0.5]], length=256).value[0, 0]), 1)
0.1
"""

from ._designs import Apc, Design, Hybrid, Margin, Mux, Scmp, SplitOr, UGemm
from ._layers import (
    ELU,
    GELU,
    Activation,
    AdaptiveAveragePool,
    AdaptiveMaxPool,
    Add,
    AveragePool,
    Clip,
    Concatenate,
    Conv,
    Dense,
    Erf,
    Flatten,
    Hardswish,
    Layer,
    LeakyReLU,
    MaxPool,
    Multiply,
    Pad,
    Quantise,
    ReLU,
    Rescale,
    Reshape,
    Sigmoid,
    SiLU,
    Slice,
    Tanh,
    Transpose,
)
from ._network import Network
from ._onnx import from_onnx
from ._results import NetworkResult
from ._sklearn import from_sklearn
from ._torch import from_torch

__all__ = [
    "Activation", "AdaptiveAveragePool", "AdaptiveMaxPool", "Add", "Apc", "AveragePool", "Clip", "Concatenate", "Conv",
    "Dense", "Design", "ELU", "Erf", "Flatten", "GELU", "Hardswish", "Hybrid", "Layer", "LeakyReLU", "Margin",
    "MaxPool", "Multiply", "Mux", "Network", "NetworkResult", "Pad", "Quantise", "ReLU", "Rescale", "Reshape", "Scmp",
    "SiLU", "Sigmoid", "Slice", "SplitOr", "Tanh", "Transpose", "UGemm", "from_onnx", "from_sklearn", "from_torch",
]  # fmt: skip
