"""A circuit that the library has built, and its exact values."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import Array, pointer_to
from ._messages import warn
from ._model import PythonModel
from ._native import Handle, c, decode, each, new
from ._waiting import Monitor, interruptibly, stop_if_cancelled

N_PROBES = 257


class Built:
    """`made_from` is what shows whether it is still current: a recording, the files that it read, or a network."""

    def __init__(self, name: str, handle: Handle, model: PythonModel | None = None, made_from: Any = None) -> None:
        summary = c.circuit_summary(handle)
        self.name, self.handle, self.model, self.made_from = name, handle, model, made_from
        self.fixed_length: int = summary.fixed_length
        self.has_exact: bool = summary.has_exact
        self.is_combinational_module = False
        self.inputs = {decode(port.name): port for port in each(c.input_at, handle)}
        self.outputs = {decode(port.name): port for port in each(c.output_at, handle)}
        self.params = {decode(param.name): decode(param.value) for param in each(c.param_at, handle)}
        if model:
            model.inputs, model.outputs = list(self.inputs), self.outputs

    def exact(self, codes: Array, n_samples: int | None = None) -> Array:
        """The model's values by output and point, for codes by input and point.

        With `n_samples` the points are those of a signal, in order of sample and then lane.
        """
        values = np.empty(codes.shape)
        for declared, row, decoded in zip(self.inputs.values(), codes, values, strict=True):
            c.decode_all(declared, pointer_to(row), row.size, pointer_to(decoded))
        n_points = codes.shape[1]
        exact = np.full((len(self.outputs), n_points), np.nan)
        if n_samples:
            pieces = (slice(lane, None, n_points // n_samples) for lane in range(n_points // n_samples))
        else:
            step = max(n_points, 1) if self.model else 4096
            pieces = (slice(first, first + step) for first in range(0, n_points, step))
        if self.model:
            for piece in pieces:
                self.model.answer(np.ascontiguousarray(values[:, piece]), exact[:, piece])
        else:
            self._ask_library(values, exact, pieces, bool(n_samples))
        exact[np.isinf(exact)] = np.nan
        return exact

    def _ask_library(self, values: Array, exact: Array, pieces: Iterable[slice], is_signal: bool) -> None:
        doubts = set()

        def ask(monitor: Monitor) -> None:
            for piece in pieces:
                stop_if_cancelled(monitor)
                given = np.ascontiguousarray(values[:, piece])
                found = np.empty((len(self.outputs), given.shape[1]))
                batch = new("model_batch", n_points=given.shape[1], first_sample=int(is_signal))
                batch.values, batch.exact = pointer_to(given), pointer_to(found)
                c.exact_batch(self.handle, batch)
                exact[:, piece] = found
                doubts.update([decode(batch.doubt)] if batch.doubt else [])

        interruptibly(ask)
        warn(doubts)

    def probe_model(self) -> bytes:
        """A Python model's values at some fixed points, in single precision so that machines agree on them."""
        if not self.model:
            return b""
        # Successive multiples of the golden ratio spread evenly over the codes.
        shares = np.arange(len(self.inputs) * N_PROBES).reshape(-1, N_PROBES) * 0.6180339887498949 % 1
        n_codes = np.array([1 << declared.n_bits for declared in self.inputs.values()]).reshape(-1, 1)
        try:
            with np.errstate(all="ignore"):
                values = self.exact((shares * n_codes).astype(np.uint32)).astype("<f4")
        except Exception:  # A model may hold only on the inputs of its own study.
            return b""
        return np.where(np.isnan(values), np.float32("inf"), values).tobytes()
