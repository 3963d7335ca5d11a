"""Simulated layers and products for a model that is written for a design."""

import functools
import threading
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from .._settings import as_whole
from ..nn import Design, Hybrid, Scmp, SplitOr
from ._calls import Call
from ._forward import SimulatedForward, forward_of
from ._operations import are_plain, can_multiply, multiply
from ._rules import KEYWORDS, check_settings


def binary_design(design: Design | None, is_calibrated: bool = False) -> Design:
    """The design, with Hybrid's choice of scales made."""
    design = Hybrid() if design is None else design
    if not isinstance(design, Design):
        raise TypeError(f"design must be one such as sc.nn.Hybrid(), not {design!r}")
    if not isinstance(design, Hybrid | Scmp | SplitOr):
        raise ValueError(
            f"{type(design).__name__} passes streams between its layers, where PyTorch passes numbers. "
            "sc.torch takes Hybrid, Scmp and SplitOr, and sc.nn.from_torch takes any design"
        )
    if isinstance(design, Hybrid) and design.scales is None:
        return replace(design, scales="channel" if is_calibrated else "row")
    return design


class _Layer(nn.Module):
    def __init__(self, *arguments: Any, design: Design | None = None, **keywords: Any) -> None:
        # Here `device` is PyTorch's.
        settings = {name: keywords.pop(name) for name in sorted(KEYWORDS & keywords.keys() - {"device"})}
        check_settings(settings, [""])
        super().__init__(*arguments, **keywords)
        SimulatedForward(self, "", binary_design(design), {}).rules.update("", settings)

    def extra_repr(self) -> str:
        forward = forward_of(self)
        return str(super().extra_repr()) + (f", design={forward.design!r}" if forward else "")


class Linear(_Layer, nn.Linear):
    """torch.nn.Linear, computed by `design`. It also takes the keywords of `configure`, such as length."""


class Conv1d(_Layer, nn.Conv1d):
    """torch.nn.Conv1d, computed by `design`. It also takes the keywords of `configure`, such as length."""


class Conv2d(_Layer, nn.Conv2d):
    """torch.nn.Conv2d, computed by `design`. It also takes the keywords of `configure`, such as length."""


@functools.lru_cache(8)
def _multiplier(design: Design, _thread: int) -> SimulatedForward:
    """Keeps the plans of `matmul` between its calls."""
    forward = SimulatedForward(nn.Module(), "", design, {})
    forward.further_product("matmul1").number = 0
    return forward


def matmul(a: Tensor, b: Tensor, design: Design | None = None, *, step: int = 0, **settings: Any) -> Tensor:
    """torch.matmul, computed by `design` with a scale for each row of a and each column of b; SplitOr's are 1.

    The keywords are those of `configure`. A `step` of training other than 0 has random numbers and faults of its own.
    """
    if not (isinstance(a, Tensor) and isinstance(b, Tensor) and a.is_floating_point() and b.is_floating_point()):
        raise TypeError("sc.torch.matmul takes two tensors of floating-point numbers; sc.matmul takes arrays")
    design = binary_design(design)
    if getattr(design, "scales", "row") != "row":
        raise ValueError("sc.torch.matmul has no calibration, and so takes row scales; a Linear layer has fixed ones")
    check_settings(settings, [""])
    if not (a.numel() and b.numel()):
        return torch.matmul(a, b)
    if not are_plain(a, b):
        raise ValueError("a and b must be dense tensors on one device, with at least one axis")
    if not can_multiply(a, b):
        raise ValueError(f"a has the shape {tuple(a.shape)} and b has {tuple(b.shape)}, so they cannot be multiplied")
    forward = _multiplier(design, threading.get_ident())
    forward.rules.update("", dict.fromkeys(KEYWORDS) | settings)
    forward.further_product("matmul1").forget_settings()
    forward.step = as_whole(step, "step", 0, 2**32 - 1)
    return multiply(Call(forward, None), a, b, True)
