"""Holds an imported network to the model that it came from."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._arrays import Array
from ._network import Network

# Random samples of these sizes reach limits and branches that the calibration samples may not.
PROBE_SCALES = (1, 30, 1000)
# The calibration samples that are tried, and those in one batch, hold at most so many values and products.
MOST_PROBED_WORK, MOST_BATCH_WORK = 1 << 28, 1 << 26
MOST_PROBED_SAMPLES = 512
TOLERANCE = 1e-7


def _most_extreme_first(samples: Array) -> Array:
    """Indices that take the samples with the highest, the lowest and the largest values in turn."""
    rankings = np.argsort([-samples.max(1), samples.min(1), -np.einsum("sv,sv->s", samples, samples)], kind="stable")
    in_turn = rankings.T.ravel()
    return np.asarray(in_turn[np.sort(np.unique(in_turn, return_index=True)[1])])


def _batches(network: Network, n_values: int) -> Iterator[tuple[str, Array]]:
    """Flat samples, and what they are."""
    if network._calibration is not None:
        built, samples = network._prepared({})[0], network._calibration.reshape(-1, n_values)
        work = n_values + sum(map(math.prod, built.shapes)) + sum(layer.n_products for layer in built.summaries)
        chosen = _most_extreme_first(samples)[: min(max(MOST_PROBED_WORK // work, 2), MOST_PROBED_SAMPLES)]
        step = max(MOST_BATCH_WORK // work, 2)
        for start in range(0, len(chosen), step):
            yield "a calibration sample", samples[chosen[start : start + step]]
    random = np.random.default_rng(1).normal(size=(len(PROBE_SCALES), n_values))
    yield "a random sample", random * np.reshape(PROBE_SCALES, (-1, 1))


def _with_softmax(logits: Array, softmax: str) -> Array:
    if not softmax:
        return logits
    logarithms = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    return np.asarray(np.exp(logarithms) if softmax == "softmax" else logarithms)


def check_import(
    network: Network, model: Callable[[Array], Array], shape: Sequence[int], softmax: str, advice: str = ""
) -> None:
    """`model` gives the outputs for samples of this shape. `softmax` names the last operation, if that was left out."""
    for what, samples in _batches(network, math.prod(shape)):
        with np.errstate(all="ignore"):
            wanted = model(samples.reshape(-1, *shape))
            found = _with_softmax(network.exact(samples).reshape(len(samples), -1), softmax)
        if wanted.size != found.size:
            finding = f"it gives {wanted.size} values for {len(samples)} samples, and they give {found.size}"
        else:
            wanted = wanted.reshape(found.shape)
            if not np.isfinite(wanted).all():
                raise ValueError(f"this model gives {wanted[~np.isfinite(wanted)][0]} for {what}{advice}")
            is_close = np.abs(found - wanted) <= TOLERANCE * (1 + np.abs(wanted).max(1, keepdims=True))
            if is_close.all():
                continue
            finding = f"for {what} it gives {wanted[~is_close][0]:.9g}, and they give {found[~is_close][0]:.9g}"
        raise ValueError(f"the imported layers do not give this model's outputs: {finding}{advice}")
