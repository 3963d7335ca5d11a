"""A product of matrices, as a network of one layer."""

from typing import Any

import numpy as np

from .._arrays import Array, as_doubles
from .._columns import column_names, is_series, with_columns
from ._designs import Design, Hybrid, SplitOr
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

    A binary design, such as the default, takes its scales from p. One of streams takes both as they are, from -1
    to 1, unless it is given rows to `calibrate` with; p itself will do. As in pandas, named columns of p are
    matched to the named rows of q.
    """
    p = _aligned(p, q)
    calibrate = with_columns(_aligned(calibrate, q), column_names(p), "calibrate")
    rows, columns = as_doubles(p, "p"), as_doubles(q, "q")
    if not (rows.ndim and columns.ndim in (1, 2) and rows.shape[-1] == len(columns)):
        raise ValueError(f"p has the shape {rows.shape} and q has {columns.shape}, so they cannot be multiplied")
    samples = rows.reshape(-1, len(columns))
    if calibrate is None and len(samples) and isinstance(design or Hybrid(), Hybrid | SplitOr):
        calibrate = samples
    result = Network([Dense(np.atleast_2d(columns.T), name="q")], design, calibrate).run(samples, **settings)
    return result.value.reshape(result.value.shape[:-2] + rows.shape[:-1] + columns.shape[1:])
