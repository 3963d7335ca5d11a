"""The inputs of a run, checked against its circuit."""

import math
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from ._arrays import Array, Shape, as_array, as_bits, common_shape, encode_values, pointer_to
from ._built import Built
from ._columns import check_once_each, names_in
from ._messages import unknown_name
from ._native import Handle, Pointer, c, owned


class GivenInputs:
    """A run's inputs, as codes or for some streams as bits, each still in its own shape.

    Those that are not `needed` may be left out.
    """

    def __init__(self, built: Built, inputs: Any, needed: Container[str], may_be_bits: bool = True) -> None:
        names = inputs if isinstance(inputs, Mapping) else names_in(inputs)
        if names is None:
            raise TypeError(f"give the inputs as a dict or a DataFrame, with the keys {', '.join(built.inputs)}")
        if isinstance(names, Mapping):
            for unknown in names.keys() - built.inputs.keys():
                raise unknown_name(f"input of {built.name}", unknown, built.inputs)
        else:
            check_once_each(built.inputs, names, "the table of inputs")
        self._built = built
        self.codes: dict[str, Array] = {}
        self.bits: dict[str, Array] = {}
        for name, declared in built.inputs.items():
            if name not in names and name in needed:
                raise ValueError(f"{built.name} needs a value for its input {name!r}")
            if name in names:
                self._take(name, declared, inputs[name], may_be_bits)
        shapes = {name: codes.shape for name, codes in self.codes.items()}
        self.shapes = shapes | {name: bits.shape[:-1] for name, bits in self.bits.items()}
        self.shape = common_shape(self.shapes)

    def _take(self, name: str, declared: Pointer, given: Any, may_be_bits: bool) -> None:
        array = as_array(given, name)
        if declared.takes_bits and array.ndim and array.dtype == bool:
            if not may_be_bits:
                raise ValueError(f"this takes values for {name}, not bits; give floats")
            self.bits[name] = as_bits(array, name)
            return
        self.codes[name] = encode_values(declared, array, name)
        # Without flip-flops, a lane for each 0 or 1 gives the same results as a cycle for each.
        is_ambiguous = declared.takes_bits and may_be_bits and not self._built.is_combinational_module
        if is_ambiguous and array.size > 1 and array.dtype.kind in "iu" and array.min() >= 0:
            raise ValueError(
                f"the whole numbers given for {name} could be bits or values; "
                "give bool for a stream of bits, or floats for a value in each lane"
            )

    def spread(self, shape: Shape, n_cycles: int = 0, onto: Array | None = None) -> Array:
        """Broadcasts the codes to this shape of lanes, and gives them by input and then lane.

        Bits get the code of their value over `n_cycles`. An input that was left out keeps its code in `onto`.
        """
        codes = np.empty((len(self._built.inputs), math.prod(shape)), np.uint32) if onto is None else onto.copy()
        for index, (name, declared) in enumerate(self._built.inputs.items()):
            if name in self.bits:
                share = self.bits[name][..., :n_cycles].mean(-1)
                codes[index].reshape(shape)[...] = encode_values(
                    declared, 2 * share - 1 if declared.bipolar else share, name
                )
            elif name in self.codes:
                codes[index].reshape(shape)[...] = self.codes[name]
        return codes


def points_with(built: Built, codes: Array) -> Handle:
    """The library's points, from codes by input and then point."""
    points = owned(c.points_new(built.handle), c.points_free)
    for index, (declared, own) in enumerate(zip(built.inputs.values(), codes, strict=True)):
        values = np.empty(own.size)
        c.decode_all(declared, pointer_to(own), own.size, pointer_to(values))
        c.list_input(points, index, pointer_to(values), values.size)
    return points


def points_of(built: Built, inputs: Any) -> Handle:
    """With no inputs, the points are those of the option `grid`."""
    if inputs is None:
        return owned(c.points_new(built.handle), c.points_free)
    given = GivenInputs(built, inputs, built.inputs, may_be_bits=False)
    return points_with(built, given.spread(given.shape))
