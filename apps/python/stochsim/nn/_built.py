"""A network that the library has built and calibrated, and the calls that run it."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._arrays import Array, Shape, check_fits, pointer_to
from .._built import Built
from .._messages import warn
from .._native import NULL, Handle, Pointer, c, callback, decode, each, encode, ffi, made_by, new
from .._settings import Settings, as_whole
from .._waiting import Monitor, awaited, borrowed_engine, interruptibly, stop_if_cancelled
from ._designs import Design
from ._layers import INPUT, Activation, Layer, _Sum


class NetworkRun:
    """The settings of one call of a network, and the warnings that the call has given."""

    def __init__(self, settings: Settings, design: Design, first_sample: int, layer_lengths: Array | None) -> None:
        """`layer_lengths` has one for each layer, where they differ."""
        self.settings, self.options = settings, settings.options()
        self.first_sample = as_whole(first_sample, "first_sample", 0, 2**32 - 1)
        first_trial, n_trials, length = (
            int(c.options_whole(self.options, n)) for n in (b"trial", b"trials", b"length")
        )
        if layer_lengths is not None:
            c.options_set_data(self.options, b"lengths", pointer_to(layer_lengths), 1, len(layer_lengths))
        if "length" not in settings and (own_length := c.design_length(design._handle())):
            length = own_length
            c.options_set(self.options, b"length", b"%d" % length)
        self.trials = range(first_trial, first_trial + n_trials)
        self.lengths = np.unique(np.array(settings.lengths or [length], np.uint32))
        self.warnings: dict[str, None] = {}

    def one_length(self) -> int:
        if self.settings.lengths:
            raise ValueError("this takes one length")
        return int(self.lengths[0])

    def as_asked(self, array: Array, has_lengths: bool = True) -> Array:
        """Turns the leading axes, of trials and of distinct lengths, into those that the caller asked for."""
        array = array.swapaxes(0, 1) if has_lengths else array[np.newaxis]
        array = array if "trials" in self.settings else array[:, 0]
        if self.settings.lengths is None:
            return array[0, ...]
        places = np.searchsorted(self.lengths, self.settings.lengths)
        return array if np.array_equal(places, range(len(array))) else array[places]

    def in_pieces(self, inputs: Array, n_at_a_time: int, work: Callable[[Any, Pointer, int, slice], None]) -> None:
        """Calls `work` with an engine, for each piece of the samples, and within that for each trial."""
        as_whole(self.first_sample + len(inputs), "first_sample plus the samples", 0, 2**32)
        starts, n_done = range(0, max(len(inputs), 1), max(n_at_a_time, 1)), 0
        visit = callback("text_visitor", lambda _, text: self.warnings.setdefault(decode(text)))

        def run(monitor: Monitor) -> None:
            nonlocal n_done
            samples = new("samples", lengths=pointer_to(self.lengths), n_lengths=len(self.lengths), warn=visit)
            samples.progress, samples.progress_context = c.tell_monitor, monitor
            with borrowed_engine(self.settings.of_scope(c.FOR_ENGINES)) as engine:
                for start in starts:
                    piece = slice(start, start + starts.step)
                    for index, trial in enumerate(self.trials):
                        stop_if_cancelled(monitor)
                        c.options_set(self.options, b"trial", b"%d" % trial)
                        samples.inputs, samples.n_samples = pointer_to(inputs[piece]), len(inputs[piece])
                        samples.first_sample = self.first_sample + start
                        work(engine, samples, index, piece)
                        monitor.share_done, n_done = 0, n_done + 1

        interruptibly(
            run, self.settings.shows_progress, lambda share: (n_done + share) / len(starts) / len(self.trials)
        )
        warn(self.warnings)


class BuiltNetwork:
    """`circuits` are those of the Activation layers, in order."""

    def __init__(
        self,
        layers: Sequence[Layer],
        design: Design,
        shape: Shape,
        calibration: Array | None,
        circuits: Sequence[Built],
    ) -> None:
        self.circuits, unplaced = circuits, iter(circuits)
        natives = ffi.new("stochsim_layer[]", len(layers))
        scales = ffi.new("stochsim_given_scales[]", len(layers))
        names = [ffi.new("char[]", encode(str(layer.name))) for layer in layers]
        places, n_axes = {INPUT: -1}, {INPUT: len(shape) - 1}
        for index, (layer, native) in enumerate(zip(layers, natives, strict=True)):
            name, axes = str(layer.name), max(n_axes[read] for read in layer.inputs)
            native.kind, native.name = layer.kind, names[index]
            native.n_skipped = [index - 1 - places[read] for read in layer.inputs]
            try:
                layer._describe(native, axes)
            except (TypeError, ValueError) as cause:
                raise type(cause)(f"layer {name!r}: {cause}") from None
            if isinstance(layer, Activation):
                native.circuit = next(unplaced).handle
            if isinstance(layer, _Sum):
                layer._describe_scales(scales[index])
            places[name], n_axes[name] = index, layer._axes_after(axes)
        given = scales if any(own.input_scales or own.weight_scales for own in scales) else NULL
        samples = np.empty(0) if calibration is None else calibration
        picture = (shape[0], *(1, 1, *shape[1:])[-2:])

        def build() -> Handle:
            arguments = (design._handle(), picture, natives, given, len(layers), pointer_to(samples), len(samples))
            return made_by(c.network_new_with_scales, c.network_free, *arguments, needs=(names, layers, circuits))

        self.handle = awaited(build)
        self.summaries: list[Pointer] = list(each(c.layer_at, self.handle))
        self.shapes = [
            (s.shape.channels, *(s.shape.height, s.shape.width)[2 - n_axes[str(layer.name)] :])
            for s, layer in zip(self.summaries, layers, strict=True)
        ]

    def empty(self, leading: Shape, layer: int, dtype: type) -> Array:
        shape = (*leading, *self.shapes[layer])
        check_fits(math.prod(shape) * np.dtype(dtype).itemsize, "these results")
        return np.empty(shape, dtype)

    def exact(self, inputs: Array, layers: Sequence[int], shows_progress: bool = True) -> list[Array]:
        found = [self.empty((len(inputs),), layer, float) for layer in layers]
        step = max(1, 10**9 // (1 + sum(summary.n_products for summary in self.summaries)))

        def compute(monitor: Monitor) -> None:
            for start in range(0, len(inputs), step):
                stop_if_cancelled(monitor)
                targets = ffi.new("double *[]", len(self.summaries))
                for layer, values in zip(layers, found, strict=True):
                    targets[layer] = pointer_to(values[start:])
                c.network_exact(self.handle, pointer_to(inputs[start:]), min(step, len(inputs) - start), targets)
                monitor.share_done = start / len(inputs)

        interruptibly(compute, shows_progress)
        return found

    def scales(self, run: NetworkRun) -> list[dict[str, Any]]:
        """For each layer of a binary design, the columns of the summary that depend on the run."""
        natives = ffi.new("stochsim_layer_scales[]", len(self.summaries))
        rows: list[dict[str, Any]] = []
        for index, (s, native) in enumerate(zip(self.summaries, natives, strict=True)):
            sizes = {"correction": s.shape.channels} if s.n_products else {}
            if s.has_channel_scales:
                sizes |= {
                    "input_scale": s.n_input_channels,
                    "input_offset": s.n_input_channels,
                    "weight_scale": s.shape.channels,
                }
            rows.append({name: np.empty(size) for name, size in sizes.items()})
            native.layer = index
            for name, array in rows[-1].items():
                setattr(native, f"{name}s", pointer_to(array))

        def find(_: Monitor) -> None:
            with borrowed_engine(run.settings.of_scope(c.FOR_ENGINES)) as engine:
                c.network_scales(engine, self.handle, run.options, natives, len(natives))

        interruptibly(find, shows_progress=False)
        return [
            row | {"clipped_weights": own.clipped_weights, "length": own.length}
            for row, own in zip(rows, natives, strict=True)
        ]

    def simulate(self, engine: Any, run: NetworkRun, samples: Pointer, *results: Pointer) -> None:
        wanted = [result[0] for result in results]
        c.network_run(engine, self.handle, run.options, samples, wanted, len(results))
