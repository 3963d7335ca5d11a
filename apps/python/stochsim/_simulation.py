"""Runs that keep their state: simulations, signals and streams."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from ._arrays import Array, PackedStreams, Shape, check_fits, pointer_to, unpack_streams
from ._built import Built
from ._inputs import GivenInputs
from ._messages import unknown_name
from ._native import NOT_FOUND, Handle, c, decode, each, encode, made_by, new
from ._prepared import Prepared
from ._results import Counts, Result
from ._settings import as_whole
from ._waiting import Monitor, borrowed_engine, interruptibly, new_engine, stop_if_cancelled

Batch = tuple[int, int]  # The number of its first lane, and the number of lanes in the whole job.
BITS_IN_AN_ADVANCE = 1 << 26


class Lanes:
    """Wraps one of the library's simulations, which covers one trial."""

    def __init__(self, prepared: Prepared, engine: Handle, shape: Shape, trial: int, batch: Batch) -> None:
        self.built, self.shape, self.size = prepared.built, shape, math.prod(shape)
        self.handle = made_by(
            c.simulation_new, c.simulation_free, engine, self.built.handle, prepared.options, self.size
        )
        c.place_points(self.handle, prepared.first_trial + trial, *batch)

    def give(self, codes: Array, bits: dict[str, Array], n_cycles: int) -> None:
        for index, name in enumerate(self.built.inputs):
            if name in bits:
                streams = PackedStreams(bits[name][..., :n_cycles], self.shape)
                c.feed(self.handle, index, streams.pointer)
            else:
                row = np.ascontiguousarray(codes[index])
                c.set_codes(self.handle, index, pointer_to(row))

    def advance(self, n_cycles: int, monitor: Monitor) -> None:
        stop_if_cancelled(monitor)
        c.simulation_on_progress(self.handle, c.tell_monitor, monitor)
        c.advance(self.handle, n_cycles)

    def counts(self) -> Array:
        counts = np.empty((len(self.built.outputs), self.size), np.int64)
        for index, row in enumerate(counts):
            c.read_counts(self.handle, index, pointer_to(row))
        return counts

    def bits_of(self, wire: int) -> Array:
        streams = new("streams")
        c.read_streams(self.handle, wire, streams)
        return unpack_streams(streams)


def check_fed(given: GivenInputs, n_cycles: int) -> None:
    for name, bits in given.bits.items():
        if bits.shape[-1] < n_cycles:
            raise ValueError(f"{name} has {bits.shape[-1]} cycles on its last axis, but the run has {n_cycles}")


class Simulation:
    """Lanes whose state and sources run on from one advance to the next. `Circuit.start` makes one."""

    def __init__(
        self,
        prepared: Prepared,
        shape: Shape,
        batch: Batch,
        length: int | None,
        sample_length: int | None,
        shows_progress: bool,
        check_model: Callable[[], None],
    ) -> None:
        self._prepared, self._shows_progress, self._check_model = prepared, shows_progress, check_model
        check_fits(24.0 * math.prod(shape) * (len(prepared.built.inputs) + 1), "these lanes")
        self._lanes = Lanes(prepared, new_engine(prepared.engine), shape, 0, batch)
        self._codes: Array | None = None
        self._lock = threading.Lock()
        if length is not None:
            c.set_total_length(self._lanes.handle, as_whole(length, "length", 1, c.MAX_LENGTH))
        if sample_length is not None:
            c.set_sample_length(self._lanes.handle, as_whole(sample_length, "sample_length", 1, c.MAX_LENGTH))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a simulation holds the library's own state, and cannot be copied or pickled; a Circuit can")

    @property
    def cycles(self) -> int:
        """The number of cycles in all the advances so far."""
        with self._lock:
            return int(c.cycles_done(self._lanes.handle))

    def advance(self, inputs: Any, cycles: int) -> Result:
        """Runs on for some cycles, which the result covers. An input that is left out keeps its value."""
        lanes, n_cycles = self._lanes, as_whole(cycles, "cycles", 1, c.MAX_LENGTH)
        given = GivenInputs(
            lanes.built, {} if inputs is None else inputs, lanes.built.inputs if self._codes is None else ()
        )
        check_fed(given, n_cycles)
        for name, shape in given.shapes.items():
            if len(shape) > len(lanes.shape) or any(
                n not in (1, m) for n, m in zip(shape[::-1], lanes.shape[::-1], strict=False)
            ):
                raise ValueError(f"{name} has the shape {shape}, but the lanes have {lanes.shape}")

        def work(monitor: Monitor) -> Result:
            with self._lock:
                codes = given.spread(lanes.shape, n_cycles, self._codes)
                lanes.give(codes, given.bits, n_cycles)
                lanes.advance(n_cycles, monitor)
                self._codes = codes
                counts = lanes.counts()[:, None, None]
            return Result(Counts(self._prepared, [n_cycles], lanes.shape, codes, counts, check_model=self._check_model))

        return interruptibly(work, self._shows_progress)


class Passes:
    """Each length and trial of a run, as a simulation of its own that is advanced in steps."""

    def __init__(self, prepared: Prepared, shape: Shape, batch: Batch, shows_progress: bool) -> None:
        self.prepared, self._shape, self._batch, self._shows_progress = prepared, shape, batch, shows_progress
        self._step = (0.0, 0.0)

    def run(self, one_pass: Callable[[Lanes, int, int], Iterator[tuple[int, float]]]) -> None:
        """`one_pass` gets the lanes, the length's index and the trial. It yields the cycles of each advance that it
        wants, with the share of the pass that this is."""
        prepared = self.prepared
        n_passes = len(prepared.lengths) * prepared.n_trials if math.prod(self._shape) else 0

        def work(monitor: Monitor) -> None:
            with borrowed_engine(prepared.engine) as engine:
                for place, trial in (divmod(index, prepared.n_trials) for index in range(n_passes)):
                    lanes = Lanes(prepared, engine, self._shape, trial, self._batch)
                    for n_cycles, share in one_pass(lanes, place, trial):
                        self._step = (sum(self._step), share / n_passes)
                        lanes.advance(n_cycles, monitor)

        interruptibly(work, self._shows_progress, lambda share: self._step[0] + share * self._step[1])


def empty_counts(prepared: Prepared, n_lanes: int) -> Array:
    shape = (len(prepared.built.outputs), len(prepared.lengths), prepared.n_trials, n_lanes)
    check_fits(8.0 * math.prod(shape) + 4.0 * n_lanes * len(prepared.built.inputs), "these counts")
    return np.empty(shape, np.int64)


def count_with_bits(passes: Passes, given: GivenInputs) -> Result:
    prepared = passes.prepared
    check_fed(given, prepared.lengths[-1])
    counts, codes = empty_counts(prepared, math.prod(given.shape)), given.spread(given.shape, prepared.lengths[-1])

    def one_pass(lanes: Lanes, place: int, trial: int) -> Iterator[tuple[int, float]]:
        c.set_total_length(lanes.handle, prepared.lengths[place])
        lanes.give(codes, given.bits, prepared.lengths[place])
        yield prepared.lengths[place], 1
        counts[:, place, trial] = lanes.counts()

    passes.run(one_pass)
    return Result(Counts(prepared, prepared.lengths, given.shape, codes, counts))


def count_samples(passes: Passes, given: GivenInputs) -> Result:
    prepared, n_samples, n_lanes = passes.prepared, given.shape[0], math.prod(given.shape[1:])
    if n_samples * prepared.lengths[-1] > c.MAX_LENGTH:
        raise ValueError(f"{n_samples} samples of {prepared.lengths[-1]} cycles are more than the limit of 2^30 cycles")
    check_fed(given, prepared.lengths[-1])
    counts, codes = empty_counts(prepared, n_samples * n_lanes), given.spread(given.shape, prepared.lengths[-1])
    bits = {name: np.broadcast_to(own, (*given.shape, own.shape[-1])) for name, own in given.bits.items()}

    def one_pass(lanes: Lanes, place: int, trial: int) -> Iterator[tuple[int, float]]:
        c.set_sample_length(lanes.handle, prepared.lengths[place])
        for sample in range(n_samples):
            own = slice(sample * n_lanes, (sample + 1) * n_lanes)
            lanes.give(codes[:, own], {name: bits[name][sample] for name in bits}, prepared.lengths[place])
            yield prepared.lengths[place], 1 / n_samples
            counts[:, place, trial, own] = lanes.counts()

    passes.run(one_pass)
    return Result(Counts(prepared, prepared.lengths, given.shape, codes, counts, is_signal=True))


def _wires_named(built: Built, name: str) -> list[int]:
    if name in built.outputs:
        index = list(built.outputs).index(name)
        wires = [c.output_wire(built.handle, index, bit) for bit in range(built.outputs[name].n_bits)]
        if NOT_FOUND in wires:
            raise ValueError(f"the output {name!r} has a literal 0 or 1, which is no wire; sc.constant makes one")
        return wires
    if c.find_wire(built.handle, encode(name)) == NOT_FOUND:
        raise unknown_name("wire", name, [*built.outputs, *map(decode, each(c.wire_at, built.handle))])
    return [c.find_wire(built.handle, encode(name))]


def record_streams(passes: Passes, given: GivenInputs, names: Sequence[str], packed: bool) -> dict[str, Array]:
    prepared, n_lanes = passes.prepared, math.prod(given.shape)
    (length,) = prepared.lengths
    check_fed(given, length)
    wires = {name: _wires_named(prepared.built, name) for name in names}
    n_wires, n_columns = sum(map(len, wires.values())), -(-length // 8) if packed else length
    check_fits(float(n_wires * n_columns + 32) * n_lanes * prepared.n_trials, "these streams")
    found = {
        name: np.empty((1, prepared.n_trials, n_lanes, len(own), n_columns), np.uint8 if packed else bool)
        for name, own in wires.items()
    }
    codes, step = given.spread(given.shape, length), max(BITS_IN_AN_ADVANCE // max(n_lanes, 32) // 8, 1) * 8

    def one_pass(lanes: Lanes, _: int, trial: int) -> Iterator[tuple[int, float]]:
        c.set_total_length(lanes.handle, length)
        for wire in (wire for own in wires.values() for wire in own):
            c.watch(lanes.handle, wire)
        lanes.give(codes, given.bits, length)
        for first in range(0, length, step):
            yield min(step, length - first), min(step, length - first) / length
            columns = slice(first // 8, (first + step) // 8) if packed else slice(first, first + step)
            for name, bit, wire in ((name, *pair) for name, own in wires.items() for pair in enumerate(own)):
                bits = lanes.bits_of(wire)
                found[name][0, trial, :, bit, columns] = np.packbits(bits, axis=1) if packed else bits

    passes.run(one_pass)
    return {
        name: prepared.as_asked(bits.reshape(*bits.shape[:2], *given.shape, *bits.shape[3 + (bits.shape[3] == 1) :]))
        for name, bits in found.items()
    }
