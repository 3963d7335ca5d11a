"""A circuit that the library has built, and a run of it that is ready to start."""

import math
from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np

from ._arrays import Array, Shape, as_array, as_bits, common_shape, encode_values, pointer_to
from ._columns import check_once_each, names_in
from ._messages import unknown_name, warn
from ._model import PythonModel
from ._native import (
    NULL,
    Handle,
    Pointer,
    c,
    callback,
    decode,
    each,
    new,
    owned,
)
from ._settings import Settings
from ._waiting import Monitor, awaited, interruptibly, stop_if_cancelled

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
        """Codes go by input, then point, and the values by output. A signal's points go by sample, then lane."""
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


class GivenInputs:
    """A run's inputs: codes, or bits for some streams. Each is still in its own shape. Only those `needed` must be given."""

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
        """The codes by input, then lane. For bits, they are those of their value over n_cycles."""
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


class Prepared:
    """Settings that have been checked against a circuit."""

    def __init__(self, built: Built, settings: Settings) -> None:
        self.built, self.options, self.engine = built, settings.options(), settings.of_scope(c.FOR_ENGINES)
        self.first_trial, self.n_trials, length = (
            int(c.options_whole(self.options, name)) for name in (b"trial", b"trials", b"length")
        )
        asked = [built.fixed_length or length for length in settings.lengths or [length]]
        self.lengths = sorted(set(asked))
        self._places = None if settings.lengths is None else np.searchsorted(self.lengths, asked)
        self._has_trial_axis = "trials" in settings
        self.unwatched = self.experiment(None)
        self.warnings: list[str] = []
        self.most_quick_lanes = -1  # Up to this many, a run is known to need no watching.

    def review(self) -> None:
        found: dict[str, None] = {}
        visit = callback("text_visitor", lambda _, text: found.setdefault(decode(text)))
        awaited(c.review, self.unwatched, visit, NULL)
        self.warnings += found

    def experiment(self, monitor: Monitor | None) -> Handle:
        made = owned(c.experiment_new(self.built.handle, self.options), c.experiment_free, self.built, monitor)
        c.experiment_set_lengths(made, self.lengths, len(self.lengths))
        if monitor:
            c.experiment_on_progress(made, c.tell_monitor, monitor)
        return made

    def as_asked(self, array: Array) -> Array:
        """From axes of distinct lengths and of trials to those that the caller asked for."""
        array = array if self._has_trial_axis else array[:, 0]
        return array[0, ...] if self._places is None else array[self._places]
