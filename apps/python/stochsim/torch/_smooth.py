"""The designs' smooth models, through which the backward pass goes. Operands are on a scale of 1."""

from typing import Any, cast

import torch
from torch import Tensor

from ._plan import Plan
from ._windows import Windows, in_chunks


def _or_gate(sums: Tensor, limit: int) -> Tensor:
    """The mean of min(limit, n), where n has a Poisson distribution of mean `sums`. At limit 1 it is 1 - exp(-sums)."""
    chance = torch.exp(-sums)
    shortfall = limit * chance
    for n in range(1, limit):
        chance = chance * sums / n
        shortfall = shortfall + (limit - n) * chance
    return -shortfall + limit


def smooth_sums(plan: Plan, windows: Windows, x: Tensor, weights: Tensor) -> Tensor:
    group, limit = plan.about.n_or_products, plan.about.or_limit
    if not group:
        return windows.exact(x, weights)
    # A weight of exactly 0 counts as positive, so that it has a gradient.
    positive = weights.clamp(min=0)
    signs = positive, positive - weights
    if group >= weights[0, 0].numel():
        up, down = (_or_gate(windows.exact(x, magnitudes), limit) for magnitudes in signs)
        return up - down
    inputs = in_chunks(windows.unfolded(x), group)
    up, down = (
        _or_gate(torch.einsum("bsgckp,bgnck->bsgncp", inputs, in_chunks(windows.by_group(magnitudes), group)), limit)
        for magnitudes in signs
    )
    return (up - down).sum(4).reshape(*x.shape[:2], -1, *windows.output_size(x))


def sums_of_data(windows: Windows, x: Tensor, weights: Tensor, moving: Tensor) -> Tensor:
    """The exact sums of x, once clipped. They need no gradient of x, which is slow to find for a few channels.

    `moving` equals the weights, and takes the gradient that x would have passed to its scales. A clipped x passes none.
    """
    is_clipped = x.abs() > 1
    sums = windows.exact(x.masked_fill(is_clipped, 0), moving)
    return sums + windows.exact(x.sign() * is_clipped, weights) if is_clipped.any() else sums


class _WithGradientOf(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *operands: Any, **_: Any) -> Any:
        return operands[0].clone()

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        return None, gradients[0]


def with_gradient_of(smooth: Tensor, simulated: Tensor) -> Tensor:
    """Has the simulated values, and passes its gradient on to the smooth ones."""
    return cast(Tensor, _WithGradientOf.apply(simulated, smooth))


def needs_gradient(*operands: Tensor) -> bool:
    return torch.is_grad_enabled() and any(operand.requires_grad for operand in operands)
