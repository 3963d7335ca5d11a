"""A layer's fixed scales, which are buffers and parameters of its module.

The buffers hold ranges that were measured. The parameters are the logarithms of factors on those ranges, so they start
at 0, any step leaves the scales positive, and weight decay leads back to what was measured.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ..nn import Design, SplitOr
from ._windows import Windows

PARAMETERS = ("log_input_scale", "log_weight_scale")
BUFFERS = ("input_range", "weight_range", "typical_inputs")
# A channel's range is at least this share of the largest, since calibration may have missed its values.
LEAST_SHARE = 1 / 50
# In a step of training, a range falls by at most this factor.
RANGE_DECAY = 0.98
N_TYPICAL, N_RENEWED = 128, 8
# An OR gate saturates as its inputs' values add up past 1, and at half of that it is still close to linear.
GATE_LOAD = 0.5


def _by_channel(x: Tensor) -> Tensor:
    return x.transpose(0, 2).reshape(x.shape[2], -1)


def _or_1(scales: Tensor) -> Tensor:
    return torch.where(scales > 0, scales, 1.0)


class FixedScales:
    """An input's code stands for a share of its input scale. A product of the two highest codes stands for the weight
    scale. So a weight's code is that of the weight, times its input's scale, over its weight scale."""

    def __init__(self, module: Any, design: Design, n_inputs: int, n_outputs: int) -> None:
        self._module, self._design = module, design
        self._is_by_channel = getattr(design, "scales", None) == "channel"
        n_input_scales, n_weight_scales = (n_inputs, n_outputs) if self._is_by_channel else (1, 1)
        like = next(module.parameters(), None)
        zeros = (module.weight if like is None else like).new_zeros
        module.log_input_scale = nn.Parameter(zeros(n_input_scales))
        module.log_weight_scale = nn.Parameter(zeros(n_weight_scales))
        module.register_buffer("input_range", zeros(n_input_scales))
        self._has_or_gates = isinstance(design, SplitOr)
        if self._has_or_gates:
            module.register_buffer("weight_range", zeros(1) + 1)
        if getattr(design, "correction", False):
            module.register_buffer("typical_inputs", zeros(N_TYPICAL, n_inputs))

    def remove(self) -> None:
        for name in (*PARAMETERS, *BUFFERS):
            if hasattr(self._module, name):
                delattr(self._module, name)

    def typical_inputs(self) -> Tensor | None:
        """Rows of a value for each channel, on which the correction of the bias is measured."""
        return getattr(self._module, "typical_inputs", None)

    def of_inputs(self, dtype: torch.dtype) -> Tensor:
        ranges: Tensor = self._module.input_range.to(dtype)
        ranges = _or_1(torch.maximum(ranges, ranges.max() * LEAST_SHARE))
        return ranges * torch.exp(self._module.log_input_scale.to(dtype))

    def of_weights(self, weights: Tensor, input_scales: Tensor, windows: Windows) -> Tensor:
        if not self._has_or_gates:
            ranges = self.folded(weights.detach().abs().amax((3, 4), keepdim=True), input_scales, windows)
            ranges = _or_1(ranges.amax(2).flatten() if self._is_by_channel else ranges.max().reshape(1))
        else:
            ranges = self._module.weight_range.to(weights.dtype)
        return ranges * torch.exp(self._module.log_weight_scale.to(weights.dtype))

    def folded(self, weights: Tensor, input_scales: Tensor, windows: Windows) -> Tensor:
        """Each weight times the scale of its input."""
        if windows.n_groups == 1 or not self._is_by_channel:
            return weights * input_scales.view(-1, 1, 1)
        grouped = weights.reshape(windows.n_groups, -1, *weights.shape[2:])
        return (grouped * input_scales.view(windows.n_groups, 1, -1, 1, 1)).reshape(weights.shape)

    def _largest(self, x: Tensor) -> Tensor:
        largest = x.detach().abs().amax((0, 1)).amax((1, 2))
        return largest if self._is_by_channel else largest.max()

    def calibrate(self, x: Tensor, weights: Tensor, windows: Windows) -> None:
        module = self._module
        module.input_range.copy_(torch.maximum(module.input_range, self._largest(x)))
        if (typical := self.typical_inputs()) is not None:
            ordered = _by_channel(x).sort().values
            # The quantiles are shuffled, since training replaces them a few at a time.
            ranks = torch.arange(N_TYPICAL, device=x.device) * 49 % N_TYPICAL
            typical.copy_(ordered[:, (2 * ranks + 1) * ordered.shape[1] // (2 * N_TYPICAL)].T)
        if self._has_or_gates:
            module.weight_range.copy_(self._range_for_gates(x, weights, windows))

    def _range_for_gates(self, x: Tensor, weights: Tensor, windows: Windows) -> Tensor:
        """The weight scale at which the products at an OR gate add up to GATE_LOAD on average.

        It is at least that of a typical weight, since a small layer would otherwise clip most of its weights.
        """
        group, limit = getattr(self._design, "group", None), getattr(self._design, "limit", 1)
        means = windows.unfolded(x.detach().mean(1, keepdim=True)).mean(4)[0].unsqueeze(2)
        products = means * windows.by_group(weights.detach()).abs()
        load = products.sum(3).mean() / 2 / limit / -(-means.shape[3] // (group or means.shape[3]))
        typical_product = weights.detach().square().mean().sqrt() * self.of_inputs(x.dtype).detach()
        return _or_1(torch.maximum(load / GATE_LOAD, typical_product))

    def follow(self, x: Tensor, weights: Tensor, windows: Windows, step: int) -> None:
        """Keeps the ranges and the typical inputs current in training, as a layer's inputs and weights drift.

        An OR gate's result depends on its scales, so a layer that was not calibrated keeps those that it has.
        """
        module = self._module
        if module.log_input_scale.requires_grad and not (self._has_or_gates and not module.input_range.any()):
            module.input_range.copy_(torch.maximum(module.input_range * RANGE_DECAY, self._largest(x)))
            if self._has_or_gates:
                module.weight_range.lerp_(self._range_for_gates(x, weights, windows).to(module.weight_range), 0.1)
        if (typical := self.typical_inputs()) is not None:
            generator, (_, n_samples, _, height, width) = torch.Generator().manual_seed(step), x.shape
            sample, row, column = (
                torch.randint(n, (N_RENEWED,), generator=generator, device="cpu") for n in (n_samples, height, width)
            )
            first = step * N_RENEWED % N_TYPICAL
            typical[first : first + N_RENEWED] = x.detach()[0][sample, :, row, column]
