"""A model's layers as a graph: each gets a name and named inputs, and rescalings are folded away."""

import copy
from collections import Counter
from collections.abc import Iterable

import numpy as np

from .._arrays import Array, Shape
from .._messages import unknown_name
from ._layers import INPUT, Add, Concatenate, Conv, Dense, Layer, Multiply, Rescale
from ._shapes import shape_after


class Graph:
    """Collects layers in order. An importer adds one for each node, and keeps the name that it is given back.

    `shapes` has that of one sample's result for each layer, or None where it is not known.
    """

    def __init__(self, input_shape: Shape | None) -> None:
        self.layers: dict[str, Layer] = {}
        self.shapes = {INPUT: input_shape}
        self._joined: dict[tuple[str, str], str] = {}

    def add(self, layer: Layer, name: str, *inputs: str) -> str:
        layer.name, layer.inputs, number = name, inputs, 1
        while layer.name in self.layers or layer.name == INPUT:
            number += 1
            layer.name = f"{name}_{number}"
        self.layers[layer.name] = layer
        self.shapes[layer.name] = shape_after(layer, *(self.shapes[read] for read in inputs))
        return layer.name

    def concatenate(self, name: str, first: str, *others: str) -> str:
        """Lists that start alike share their layers, as in a DenseNet."""
        for other in others:
            if (first, other) not in self._joined:
                self._joined[first, other] = self.add(Concatenate(), name, first, other)
            first = self._joined[first, other]
        return first

    def leading_to(self, last: str) -> list[Layer]:
        needed = {last}
        for name, layer in reversed(self.layers.items()):
            needed.update(layer.inputs if name in needed else ())
        return [layer for name, layer in self.layers.items() if name in needed]


class Obstacles:
    """The nodes that stand in the way of an import, so that one refusal can name them all."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, str], list[str]] = {}

    def add(self, name: str, operation: str, cause: object) -> None:
        self._names.setdefault((operation, str(cause)), []).append(repr(name))

    def refuse_any(self) -> None:
        lines = [
            f"node{'s' * (len(names) > 1)} {', '.join(names)} ({operation}): {cause}"
            for (operation, cause), names in self._names.items()
        ]
        if lines:
            raise ValueError("\n".join(lines))


def normalisation(mean: Array, variance: Array, epsilon: float, gain: Array | float, shift: Array | float) -> Rescale:
    with np.errstate(all="ignore"):  # The library refuses a weight that is not finite, and names it.
        factors = gain / np.sqrt(np.asarray(variance, float) + epsilon)
        return Rescale(factors, shift - mean * factors)


def _named(layers: Iterable[Layer]) -> dict[str, Layer]:
    named: dict[str, Layer] = {}
    counts, before = Counter[str](), INPUT
    for given in layers:
        if not isinstance(given, Layer):
            raise TypeError(f"a network is a list of layers such as sc.nn.Dense(W) and sc.nn.ReLU(), not {given!r}")
        layer, kind = copy.copy(given), type(given).__name__.lower()
        vars(layer).update({name: part.copy() for name, part in vars(given).items() if isinstance(part, np.ndarray)})
        counts[kind] += 1
        layer.name = layer.name or f"{kind}{counts[kind]}"
        inputs = [layer.inputs] if isinstance(layer.inputs, str) else list(layer.inputs)
        n_wanted = 2 if isinstance(layer, Add | Multiply | Concatenate) else 1
        layer.inputs = [before] * (len(inputs) == n_wanted - 1) + inputs
        if len(layer.inputs) != n_wanted:
            raise ValueError(f"layer {layer.name!r} reads {n_wanted} of the layers before it, not {len(inputs)}")
        for unknown in set(inputs) - named.keys() - {INPUT}:
            raise unknown_name(f"input of layer {layer.name!r},", unknown, [INPUT, *named])
        if layer.name in named or layer.name == INPUT:
            raise ValueError(f"the name {layer.name!r} is taken")
        named[before := layer.name] = layer
    return named


def _fold(rescale: Rescale, layer: Dense | Conv, has_or_gates: bool) -> bool:
    keeps_its_gain = has_or_gates or layer.weight_scales is not None
    if len(rescale.weights) not in (1, len(layer.weights)) or (keeps_its_gain and np.any(rescale.weights != 1)):
        return False
    factors = np.broadcast_to(rescale.weights, len(layer.weights))
    layer.weights = np.ascontiguousarray(layer.weights * factors.reshape(-1, *[1] * (layer.weights.ndim - 1)))
    if layer.bias is not None or rescale.bias is not None:
        own, added = (0 if bias is None else bias for bias in (layer.bias, rescale.bias))
        layer.bias = factors * own + added
    return True


def resolved(layers: Iterable[Layer], has_or_gates: bool) -> list[Layer]:
    """Gives read-only copies of the layers, each with a name and all its inputs, and with rescalings folded away."""
    named = _named(layers)
    n_readers = Counter(name for layer in named.values() for name in layer.inputs)
    kept: list[Layer] = []
    folded_into: dict[str, str] = {}
    for name, layer in named.items():
        is_only_reader = n_readers[layer.inputs[0]] == 1
        layer.inputs = [folded_into.get(read, read) for read in layer.inputs]
        before = named.get(layer.inputs[0])
        # The network's result is its last layer's, so that must stay the last.
        may_fold = is_only_reader and bool(n_readers[name] or (kept and before is kept[-1]))
        if (
            may_fold
            and isinstance(layer, Rescale)
            and isinstance(before, Dense | Conv)
            and _fold(layer, before, has_or_gates)
        ):
            folded_into[name] = layer.inputs[0]
        else:
            kept.append(layer)
    for array in (part for layer in kept for part in vars(layer).values() if isinstance(part, np.ndarray)):
        array.flags.writeable = False
    return kept
