"""The library's layer plan, for tensors on any device. Only codes and counts cross to the host."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import torch
from torch import Tensor

from .._messages import warn
from .._native import NULL, Pointer, c, callback, decode, encode, ffi, made_by, new
from .._settings import Options, Settings
from .._waiting import Monitor, borrowed_engine, interruptibly
from ..nn import Design
from ._windows import Windows

# A run of more products than this, times its cycles, may take seconds. It gets a thread, so that Ctrl-C stops it.
MOST_QUICK_WORK = 1 << 35
LEAST_SETS_OF_WORKER = 2


def _on_host(codes: Tensor) -> Tensor:
    if not codes.is_cuda:
        return codes.cpu().contiguous()
    return torch.empty(codes.shape, dtype=codes.dtype, pin_memory=True).copy_(codes)


def _address(tensor: Tensor, index: int) -> Pointer:
    """Of one member along the first axis of a contiguous tensor."""
    kind = "int16_t *" if tensor.dtype == torch.int16 else "int32_t *"
    return ffi.cast(kind, tensor.data_ptr()) + index * (tensor.numel() // len(tensor))


class Plan:
    """`picture` is the shape of one sample. Codes and counts have a first axis of sets, as in _windows."""

    def __init__(
        self, name: str, design: Design, picture: Sequence[int], n_outputs: int, windows: Windows, settings: Settings
    ) -> None:
        text = ffi.new("char[]", encode(name))
        layer = new("layer", kind=c.CONVOLUTION, name=text, n_outputs=n_outputs, n_groups=windows.n_groups)
        layer.window, layer.stride, layer.padding, layer.dilation = windows[:4]
        arguments = design._handle(), tuple(picture), layer, settings.options()
        self._handle = made_by(c.layer_plan_new, c.layer_plan_free, *arguments, needs=text)
        self.about: Pointer = c.layer_plan_describe(self._handle)
        self.code_type = torch.int16 if self.about.highest_code < 1 << 15 else torch.int32
        self._weights: Tensor | None = None
        self._step, self._form = (0, 0), (name, design, picture, n_outputs, windows)
        self._twins: list[Plan] = []
        self._adopt(settings)

    def _adopt(self, settings: Settings) -> None:
        options = settings.options()
        self._settings, self._is_reviewed = settings, False
        self.length = int(c.options_whole(options, b"length"))

    def prepare(self, settings: Settings, number: int, step: int) -> None:
        """The layer's number and the training step choose its faults and random numbers."""
        if settings != self._settings:
            c.layer_plan_set_options(self._handle, settings.options())
            self._adopt(settings)
        if (number, step) != self._step:
            c.layer_plan_set_step(self._handle, number, step)
            self._step = number, step

    def value_of_count(self) -> float:
        """What one count stands for, where the highest code stands for 1."""
        return float(self.about.gain / self.length)

    def _holds(self, weights: Tensor) -> bool:
        """Weights are compared, since a tensor can change without notice."""
        held = self._weights
        return held is not None and held.device == weights.device and torch.equal(held, weights)

    def _workers(self, n_sets: int) -> tuple[list["Plan"], Options]:
        """The plans that share the sets, and their engines' options.

        Attention has many small sets, each with its own weights, so each thread has a plan and takes whole sets.
        """
        options = {"threads": str(torch.get_num_threads())} | dict(self._settings.of_scope(c.FOR_ENGINES))
        n_threads = torch.get_num_threads() if options["threads"] == "auto" else int(options["threads"])
        n_workers = min(n_threads, n_sets // LEAST_SETS_OF_WORKER)
        if n_workers < 2 or options.get("engine", "auto") not in ("auto", "openmp") or "device" in options:
            return [self], tuple(options.items())
        self._twins += [Plan(*self._form, self._settings) for _ in range(n_workers - 1 - len(self._twins))]
        for twin in self._twins:
            twin.prepare(self._settings, *self._step)
        return [self, *self._twins[: n_workers - 1]], tuple((options | {"engine": "single", "threads": "1"}).items())

    def count(self, codes: Tensor, weights: Tensor, first_sample: int) -> Tensor:
        """The counts by set and sample, on the codes' device. A sample's are in the library's order."""
        about, (n_sets, n_samples) = self.about, codes.shape[:2]
        n_codes, n_counts = (s.channels * s.height * s.width for s in (about.input_shape, about.shape))
        assert codes.numel() == n_sets * n_samples * n_codes and weights.numel() == n_sets * about.n_weights
        inputs, new_weights = _on_host(codes), None if self._holds(weights) else _on_host(weights)
        counts = torch.empty((n_sets, n_samples, n_counts), dtype=torch.int32, device="cpu", pin_memory=codes.is_cuda)
        is_short, warnings = self.code_type == torch.int16, dict[str, None]()
        set_weights = c.layer_plan_set_short_weights if is_short else c.layer_plan_set_weights
        visit = NULL if self._is_reviewed else callback("text_visitor", lambda _, t: warnings.setdefault(decode(t)))
        plans, engine_options = self._workers(n_sets)

        def run_share(worker: int, monitor: Monitor | None) -> None:
            handle, samples = plans[worker]._handle, new("coded_samples", n_samples=n_samples)
            if monitor:
                samples.progress, samples.progress_context = c.tell_monitor, monitor
            with borrowed_engine(engine_options) as engine:
                for index in range(worker, n_sets, len(plans)):
                    if new_weights is not None:
                        set_weights(handle, _address(new_weights, index))
                    setattr(samples, "short_codes" if is_short else "codes", _address(inputs, index))
                    samples.first_sample, samples.warn = first_sample + index * n_samples, NULL if index else visit
                    c.layer_plan_run(engine, handle, samples, _address(counts, index), NULL)

        def run(monitor: Monitor | None) -> None:
            if len(plans) == 1:
                return run_share(0, monitor)
            with ThreadPoolExecutor(len(plans)) as pool:
                list(pool.map(run_share, range(len(plans)), repeat(monitor)))

        self._weights = None
        work = math.prod((n_sets, n_samples, about.n_weights, about.shape.height, about.shape.width, self.length))
        if work > MOST_QUICK_WORK:
            interruptibly(run, shows_progress=False)
        else:
            run(None)
        self._weights, self._is_reviewed = weights if n_sets == 1 else None, True
        warn(warnings)
        return counts.to(codes.device, non_blocking=codes.is_cuda)
