"""Every product is put into one form, that of a convolution with several sets of weights.

Inputs go by set, sample, channel, row and column, and outputs likewise. Weights go by set, output, input channel of its
group, row and column. A layer has one set. A product of two activations has a set for each sample of the model, a
group for each head, and a sample for each row of its first operand.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Windows(NamedTuple):
    """Pairs go by height, then width. The padding is at the top, left, bottom and right."""

    size: tuple[int, ...] = (1, 1)
    stride: tuple[int, ...] = (1, 1)
    padding: tuple[int, ...] = (0, 0, 0, 0)
    dilation: tuple[int, ...] = (1, 1)
    n_groups: int = 1

    def is_dense(self, x: Tensor) -> bool:
        return self.size == x.shape[3:] == (1, 1) and not any(self.padding)

    def output_size(self, x: Tensor) -> tuple[int, ...]:
        spans = (self.dilation[axis] * (self.size[axis] - 1) + 1 for axis in (0, 1))
        return tuple(
            (x.shape[3 + axis] + sum(self.padding[axis::2]) - span) // self.stride[axis] + 1
            for axis, span in enumerate(spans)
        )

    def _evenly_padded(self, pictures: Tensor) -> tuple[Tensor, tuple[int, int]]:
        """PyTorch's operations pad both ends of an axis alike, so any more at the end is added here."""
        top, left, bottom, right = self.padding
        if (top, left) != (bottom, right):
            pictures = functional.pad(pictures, (0, right - left, 0, bottom - top))
        return pictures, (top, left)

    def exact(self, x: Tensor, weights: Tensor) -> Tensor:
        """The sums of the products in floating point."""
        n_sets, n_samples = x.shape[:2]
        if not self.is_dense(x):
            pictures, padding = self._evenly_padded(x.squeeze(0))
            sums = functional.conv2d(
                pictures, weights.squeeze(0), None, self.stride, padding, self.dilation, self.n_groups
            )
            return sums.unsqueeze(0)
        if n_sets == self.n_groups == 1:
            sums = functional.linear(x.reshape(n_samples, -1), weights.reshape(weights.shape[1:3]))
        else:
            rows = x.reshape(n_sets, n_samples, self.n_groups, -1)
            sums = torch.einsum("bsgk,bgnk->bsgn", rows, self.by_group(weights))
        return sums.reshape(n_sets, n_samples, -1, 1, 1)

    def unfolded(self, x: Tensor) -> Tensor:
        """The windows' values, by set, sample, group, place in the window, and output position."""
        if self.is_dense(x):
            return x.reshape(*x.shape[:2], self.n_groups, -1, 1)
        pictures, padding = self._evenly_padded(x.squeeze(0))
        windows = functional.unfold(pictures, self.size, self.dilation, padding, self.stride)
        return windows.reshape(1, len(windows), self.n_groups, -1, windows.shape[-1])

    def by_group(self, weights: Tensor) -> Tensor:
        """The weights by set, group, output of the group, and place in the window."""
        return weights.reshape(len(weights), self.n_groups, weights.shape[1] // self.n_groups, -1)


def in_chunks(values: Tensor, chunk: int) -> Tensor:
    """Splits axis 3, the places in a window, into chunks and places in a chunk. Zeros fill up the last chunk."""
    if n_missing := -values.shape[3] % chunk:
        values = functional.pad(values, (0, 0) * (values.ndim - 4) + (0, n_missing))
    return values.reshape(*values.shape[:3], -1, chunk, *values.shape[4:])
