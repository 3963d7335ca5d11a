"""PyTorch models whose products are simulated bit by bit, and which train like any other.

>>> import torch, stochsim as sc
>>> model = sc.torch.convert(torch.nn.Linear(4, 2), sc.nn.Hybrid(), length=64)
>>> model(torch.ones(3, 4)).shape
torch.Size([3, 2])
"""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as cause:
    raise ImportError("sc.torch needs PyTorch; install the package torch") from cause

from ._convert import configure, convert
from ._layers import Conv1d, Conv2d, Linear, matmul
from ._summary import summary

__all__ = ["Conv1d", "Conv2d", "Linear", "configure", "convert", "matmul", "summary"]
