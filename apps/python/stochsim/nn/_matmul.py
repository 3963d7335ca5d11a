"""A product of matrices, as a network of one layer."""

from typing import Any

import numpy as np

from .._arrays import Array, as_doubles
from .._columns import column_names, is_series, with_columns
from ._designs import Design
from ._layers import Dense
from ._network import Network


def _aligned(p: Any, q: Any) -> Any:
    """p, with its columns in the order of q's rows if both are pandas's and have names."""
    if not (hasattr(p, "iloc") and hasattr(q, "iloc")) or p.shape[-1] != len(q):
        return p
    names = tuple(q.index) if any(isinstance(name, str) for name in q.index) else None
    return with_columns(p.to_frame().T, names, "p").iloc[0] if is_series(p) else with_columns(p, names, "p")


def matmul(p: Any, q: Any, design: Design | None = None, *, calibrate: Any = None, **settings: Any) -> Array:
    """p @ q, with the rows of p as samples and q as the weights. The keywords are those of `Network.run`.

    Leading axes broadcast, as in numpy. The default design has row scales, so no row's result depends on another's.
    With scales of any other kind, p is taken as it is, from -1 to 1, unless there are rows to `calibrate` with; p
    itself will do. As in pandas, named columns of p are matched to the named rows of q.
    """
    p = _aligned(p, q)
    calibrate = with_columns(_aligned(calibrate, q), column_names(p), "calibrate")
    left, right = as_doubles(p, "p"), as_doubles(q, "q")
    rows, columns = np.atleast_2d(left), right[:, np.newaxis] if right.ndim == 1 else right
    refusal = ValueError(f"p has the shape {left.shape} and q has {right.shape}, so they cannot be multiplied")
    if not (left.ndim and right.ndim and rows.shape[-1] == columns.shape[-2]):
        raise refusal
    try:
        leading = np.broadcast_shapes(rows.shape[:-2], columns.shape[:-2])
    except ValueError:
        raise refusal from None
    if not columns.size:
        raise ValueError(f"q has no weights, as its shape is {right.shape}")
    # Each matrix of q is a network, whose samples are all the rows that meet it.
    n_inputs, n_outputs = columns.shape[-2:]
    sizes = (1,) * (len(leading) + 2 - columns.ndim) + columns.shape[:-2]
    rows = np.broadcast_to(rows, (*leading, *rows.shape[-2:]))
    first_sample, values = settings.pop("first_sample", 0), None
    for place, matrix in zip(np.ndindex(sizes), columns.reshape(-1, n_inputs, n_outputs), strict=True):
        own: Any = tuple(index if size > 1 else slice(None) for index, size in zip(place, sizes, strict=True))
        network, samples = Network([Dense(matrix.T, name="q")], design, calibrate), rows[own].reshape(-1, n_inputs)
        found = network.run(samples, first_sample=first_sample, **settings).value
        if values is None:
            values = np.empty((*found.shape[:-2], *rows.shape[:-1], n_outputs))
        part: Any = (..., *own, slice(None), slice(None))
        values[part] = found.reshape(*found.shape[:-2], *rows[own].shape[:-1], n_outputs)
        first_sample += len(samples)
    assert values is not None
    return np.asarray(values.squeeze((-2,) * (left.ndim == 1) + (-1,) * (right.ndim == 1)))
