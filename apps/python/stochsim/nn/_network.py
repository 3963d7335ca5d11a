"""Networks: a floating-point model, and the design that computes it."""

import fnmatch
import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _metrics
from .._arrays import Array, Shape, as_array, as_doubles, check_fits, pointer_to
from .._built import Built
from .._circuit import BUILDING_KEYWORDS, RUN_KEYWORDS, Circuit, load
from .._columns import as_table, column_names, with_columns
from .._digests import digest_of
from .._mapping import borrowed_library, library_named_by
from .._messages import unknown_name
from .._model import computed_now
from .._native import NULL, Pointer, c, decode, ffi, new, visited_pairs
from .._results import Row, data_frame, measure_errors
from .._settings import SHORTCUTS, Settings, as_text, as_whole
from .._waiting import awaited
from ._built import BuiltNetwork, NetworkRun
from ._designs import Design, Hybrid, Margin, SplitOr, UGemm
from ._flat import FlatNetwork
from ._graph import resolved
from ._layers import Activation, AveragePool, Clip, Conv, Dense, Flatten, Layer, MaxPool, Sigmoid, layers_in_networks
from ._results import NetworkResult

if TYPE_CHECKING:
    import pandas as pd

NETWORK_KEYWORDS = RUN_KEYWORDS - {"params", "empty_classes", *SHORTCUTS}
CALIBRATED_COLUMNS = ("input_scale", "input_offset", "weight_scale", "output_scale", "output_offset", "clipped_weights")
MOST_HELD_VALUES = 1 << 24


class Network:
    """A list of layers, computed by a design: `Hybrid` unless another is given.

    The samples of `calibrate` choose its scales, clipping and states; with none, weights are taken as they are.
    `input_shape` is that of one sample, channels first; it is needed only where the layers and samples do not show it.
    `classes` are the labels of the outputs, if those are not 0, 1, 2 and so on; a regressor has none, ().
    A DataFrame's columns are matched to `input_names`, which are by default the columns of `calibrate`.

    The methods' keywords are those of `Circuit.run`, such as length, source, seed, trials, fault_rate and engine.
    The source is Sobol's unless another is given. In a binary design, `length` may be a dict from layers' names or
    globs to their lengths, in which the first match counts.
    `first_sample` continues a job in batches. With equal samples and keywords, a run gives the same bits on every
    engine and machine, however it is cut into batches.
    """

    def __init__(
        self,
        layers: Iterable[Layer],
        design: Design | None = None,
        calibrate: Any = None,
        *,
        input_shape: int | Sequence[int] | None = None,
        classes: Any = None,
        input_names: Iterable[str] | None = None,
    ) -> None:
        self._layers, self._design = (
            tuple(resolved(layers, isinstance(design, SplitOr))),
            Hybrid() if design is None else design,
        )
        layers_in_networks.update(self._layers)
        if not isinstance(self.design, Design):
            raise TypeError(f"design must be one such as sc.nn.Hybrid() or sc.nn.UGemm(), not {design!r}")
        if not self.layers:
            raise ValueError("a network needs a layer")
        self.classes = None if classes is None else np.array(classes)
        calibrate = as_table(calibrate)
        self.input_names = column_names(calibrate) if input_names is None else tuple(input_names)
        if input_shape is None and isinstance(self.layers[0], Dense):
            input_shape = self.layers[0].weights.shape[1]
        self.input_shape = None if input_shape is None else self._checked(np.ravel(input_shape).tolist())
        self._build = functools.lru_cache(4)(self._build_anew)
        self._calibration = None if calibrate is None else self._shaped(calibrate, "calibrate").copy()
        if self._calibration is not None and not len(self._calibration):
            raise ValueError("calibrate has no samples")
        if self.input_shape:
            self._prepared({})

    @property
    def layers(self) -> tuple[Layer, ...]:
        """The layers, with rescalings folded in. They cannot be changed, but another network can be made of them."""
        return self._layers

    @property
    def design(self) -> Design:
        return self._design

    def __repr__(self) -> str:
        return f"<Network of {len(self.layers)} layers, as {self.design!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        make = functools.partial(
            Network, input_shape=self.input_shape, classes=self.classes, input_names=self.input_names
        )
        return make, (self.layers, self.design, self._calibration)

    def _checked(self, sizes: Sequence[Any]) -> Shape:
        if not 1 <= len(sizes) <= 3:
            raise ValueError(f"a sample has 1 to 3 axes, channels first, not the shape {tuple(sizes)}")
        ranks = [layer.weights.ndim for layer in self.layers if isinstance(layer, Conv)]
        lacks_channels = bool(ranks) and len(sizes) == ranks[0] - 2
        return (1,) * lacks_channels + tuple(as_whole(size, "a sample's size", 1, 2**31) for size in sizes)

    def _samples(self, given: Any) -> Array:
        """Checks and converts samples. If the input's shape is not known yet, the first samples that fit give it."""
        known, samples = self.input_shape, self._shaped(given, "x")
        try:
            if known is None:
                self._prepared({})
        except BaseException:
            self.input_shape = None
            self._build.cache_clear()
            raise
        return samples

    def _in_order(self, given: Any, name: str) -> Any:
        return with_columns(as_table(given), self.input_names, name)

    def _shaped(self, given: Any, name: str) -> Array:
        samples = as_doubles(self._in_order(given, name), name)
        if samples.ndim < 2:
            raise ValueError(f"{name} must have an axis of samples first, but has the shape {samples.shape}")
        shape, found = self.input_shape or self._checked(samples.shape[1:]), samples.shape[1:]
        is_flat = math.prod(found) == math.prod(shape) and 1 in (len(found), len(shape))
        if not is_flat and [n for n in found if n != 1] != [n for n in shape if n != 1]:
            raise ValueError(f"{name} must be samples of the shape {shape}, channels first, but is {samples.shape}")
        self.input_shape = shape
        return samples

    def _build_anew(self, circuits: tuple[Built, ...], _models: tuple[bytes, ...]) -> BuiltNetwork:
        if self.input_shape is None:
            raise ValueError("this network does not know its input's shape yet; give input_shape")
        built = BuiltNetwork(self.layers, self.design, self.input_shape, self._calibration, circuits)
        n_classes = max(math.prod(built.shapes[-1]), 2)
        if self.classes is not None and self.classes.shape not in [(n_classes,), (0,)]:
            raise ValueError(
                f"the outputs stand for {n_classes} classes, but classes has the shape {self.classes.shape}"
            )
        return built

    def _settings_for(self, layer: Activation, settings: Settings) -> Settings:
        keywords: dict[str, Any] = {"source": "sobol"} if isinstance(self.design, UGemm) else {}
        keywords |= dict(
            settings.of_scope(c.FOR_BUILDING), params=layer.params, data=settings.data | (layer.data or {})
        )
        return Settings(keywords, BUILDING_KEYWORDS)

    def _circuit_of(self, layer: Activation, settings: Settings) -> Built:
        circuit, own = load(layer.circuit), self._settings_for(layer, settings)
        return circuit._prepare(circuit._built(own), own, ()).built

    def _lengths_of_layers(self, lengths: Mapping[str, Any]) -> Array:
        """Layers that make no streams get 0."""
        timed = [str(layer.name) for layer in self.layers if isinstance(layer, Dense | Conv | Activation)]
        found: dict[str, int] = {}
        for pattern, length in lengths.items():
            matching = [name for name in timed if pattern == name or fnmatch.fnmatchcase(name, str(pattern))]
            if not matching:
                raise unknown_name("layer with streams,", str(pattern), timed)
            found = dict.fromkeys(matching, as_whole(length, "length", 1, c.MAX_LENGTH)) | found
        if missing := [name for name in timed if name not in found]:
            raise ValueError(f"length has no entry for layer {missing[0]!r}; '*' matches all the others")
        return np.array([found.get(str(layer.name), 0) for layer in self.layers], float)

    def _prepared(
        self, keywords: dict[str, Any], first_sample: int = 0, allowed: frozenset[str] = NETWORK_KEYWORDS
    ) -> tuple[BuiltNetwork, NetworkRun]:
        """The network is built again if one of its circuits has changed, or an exact model that calibrates it."""
        given = keywords.get("length")
        lengths = self._lengths_of_layers(given) if isinstance(given, Mapping) else None
        settings = Settings(keywords if lengths is None else keywords | {"length": lengths.max()}, allowed)
        circuits = tuple(self._circuit_of(layer, settings) for layer in self.layers if isinstance(layer, Activation))
        models = () if self._calibration is None else tuple(circuit.probe_model() for circuit in circuits)
        return self._build(circuits, models), NetworkRun(settings, self.design, first_sample, lengths)

    def _digest(self) -> str:
        """A digest of all that fixes its results, apart from a call's own arguments."""

        def contents_of(layer: Layer) -> dict[str, Any]:
            if not isinstance(layer, Activation):
                return vars(layer)
            circuit = load(layer.circuit)._digest({"params": layer.params, "data": layer.data})
            params = {name: as_text(value) for name, value in (layer.params or {}).items()}
            return vars(layer) | {"circuit": circuit, "params": params}

        layers = [(type(layer).__name__, contents_of(layer)) for layer in self.layers]
        return digest_of(layers, repr(self.design), self._calibration, self.classes, self.input_names)

    def _index_of(self, layer: str | None) -> int:
        names = [str(own.name) for own in self.layers]
        if layer is not None and layer not in names:
            raise unknown_name("layer", layer, names)
        return len(names) - 1 if layer is None else names.index(layer)

    def summary(self, **settings: Any) -> "pd.DataFrame":
        """A row for each layer: its hardware, and the scales, states and clipping that were chosen for it.

        A stream of value v stands for the model's offset + scale * v. Products are for one sample and cycle. Channel
        scales and corrections are arrays. They are those of a run with these keywords, such as `length` and `source`.
        """
        built, run = self._prepared(settings)
        run.one_length()
        of_run = built.scales(run) if self.design.is_binary else [{}] * len(self.layers)
        return data_frame(
            [
                {"layer": layer.name, "kind": type(layer).__name__, "hardware": decode(s.hardware), "shape": shape}
                | {"fan_in": s.fan_in or None, "products": s.n_products, "states": s.n_states or None}
                | {name: getattr(s, name) for name in CALIBRATED_COLUMNS}
                | ({"chunks": s.n_chunks or None, "correction": None} | own if own else {})
                for layer, s, shape, own in zip(self.layers, built.summaries, built.shapes, of_run, strict=True)
            ]
        )

    def exact(self, x: Any, *, layer: str | None = None) -> Array:
        """The floating-point model's outputs, or the results of one layer."""
        inputs = self._samples(x)
        return self._prepared({})[0].exact(inputs, [self._index_of(layer)])[0]

    def _values(
        self, built: BuiltNetwork, run: NetworkRun, inputs: Array, index: int, counts: Array | None = None
    ) -> Array:
        values = built.empty((len(run.trials), len(run.lengths), len(inputs)), index, float)

        def work(engine: Any, samples: Pointer, trial: int, _: slice) -> None:
            counted = NULL if counts is None else pointer_to(counts[trial])
            built.simulate(
                engine, run, samples, new("layer_result", layer=index, counts=counted, values=pointer_to(values[trial]))
            )

        run.in_pieces(inputs, len(inputs), work)
        return values

    def run(self, x: Any, *, layer: str | None = None, first_sample: int = 0, **settings: Any) -> NetworkResult:
        """Simulates the samples, and gives the outputs, or the results of one layer.

        Where streams pass between the layers, a list of lengths costs one run of the longest.
        """
        given = as_array(self._in_order(x, "x"), "x")
        inputs, index = self._samples(given), self._index_of(layer)
        built, run = self._prepared(settings, first_sample)
        leading = (len(run.trials), len(run.lengths), len(inputs))
        counts = built.empty(leading, index, np.int32) if built.summaries[index].has_counts else None
        values = self._values(built, run, inputs, index, counts)
        # The caller may change its array before `exact` is read.
        kept = inputs.copy() if np.may_share_memory(inputs, given) else inputs

        def exact() -> Array:
            return built.exact(kept, [index], run.settings.shows_progress)[0]

        has_python_model = any(circuit.model for circuit in built.circuits)
        return NetworkResult(run, values, counts, computed_now(exact) if has_python_model else exact)

    def streams(
        self, x: Any, *, layer: str | None = None, packed: bool = False, first_sample: int = 0, **settings: Any
    ) -> Array:
        """The bits that `run` counts, with time last. `packed` gives bytes, as from np.packbits."""
        inputs, index = self._samples(x), self._index_of(layer)
        built, run = self._prepared(settings, first_sample)
        length, shape = run.one_length(), (len(run.trials), len(inputs), *built.shapes[index])
        check_fits(math.prod(shape) * (length + 32) * 1.25, "these streams")
        words = np.empty((*shape, -(-length // 32)), "<u4")

        def work(engine: Any, samples: Pointer, trial: int, _: slice) -> None:
            built.simulate(engine, run, samples, new("layer_result", layer=index, streams=pointer_to(words[trial])))

        run.in_pieces(inputs, len(inputs), work)
        bits = np.unpackbits(words.view(np.uint8), axis=-1, count=length, bitorder="little").view(bool)
        return run.as_asked(np.packbits(bits, axis=-1) if packed else bits, has_lengths=False)

    def _threshold(self) -> float:
        """The value of a single output that divides its two classes."""
        passing = (Flatten, Clip, MaxPool, AveragePool)
        deciding = next((layer for layer in reversed(self.layers) if not isinstance(layer, passing)), None)
        return 0.5 if isinstance(deciding, Sigmoid) else 0

    def _check_has_classes(self) -> None:
        if self.classes is not None and not self.classes.size:
            raise ValueError("a regressor has no classes; run(x).value has its outputs")

    def _classes_of(self, values: Array, n_leading: int) -> Array:
        outputs = values.reshape(*values.shape[:n_leading], math.prod(values.shape[n_leading:]))
        indices = (outputs[..., 0] > self._threshold()).astype(int) if outputs.shape[-1] == 1 else outputs.argmax(-1)
        return np.asarray(indices if self.classes is None else self.classes[indices])

    def predict(
        self, x: Any, *, stop: Margin | None = None, return_cycles: bool = False, first_sample: int = 0, **settings: Any
    ) -> Array | tuple[Array, Array]:
        """Each sample's class: that of its largest output, or of the first on a tie. One output decides between two.

        With `stop`, a sample ends as soon as it is decided. `return_cycles` also gives the cycles that each took, so
        it saved `length` less those. A binary design runs again at each length, and all those cycles count.
        """
        self._check_has_classes()
        inputs, last = self._samples(x), len(self.layers) - 1
        built, run = self._prepared(settings, first_sample)
        if stop is None:
            classes = self._classes_of(self._values(built, run, inputs, last), 3)
            cycles = np.broadcast_to(run.lengths.astype(np.int64)[:, np.newaxis], classes.shape)
            return (run.as_asked(classes), run.as_asked(cycles).copy()) if return_cycles else run.as_asked(classes)
        if not isinstance(stop, Margin):
            raise TypeError(f"stop must be an sc.nn.Margin, not {stop!r}")
        run.lengths = np.array(stop._lengths(run.one_length()), np.uint32)
        margin, values = float(stop.margin), built.empty((len(run.trials), len(inputs)), last, float)
        spent = np.empty(values.shape[:2], np.int64)

        def work(engine: Any, samples: Pointer, trial: int, _: slice) -> None:
            targets = pointer_to(values[trial]), pointer_to(spent[trial])
            c.network_decide(engine, built.handle, run.options, samples, margin, *targets)

        run.in_pieces(inputs, len(inputs), work)
        classes = run.as_asked(self._classes_of(values, 2), has_lengths=False)
        return (classes, run.as_asked(spent, has_lengths=False)) if return_cycles else classes

    def score(self, x: Any, labels: Any, *, stop: Margin | None = None, **settings: Any) -> float | Array:
        """The share of the samples whose class is their label: a float, or an array over lengths and trials."""
        self._check_has_classes()
        inputs, truth = self._samples(x), np.asarray(labels)
        truth = truth[:, 0] if truth.shape[1:] == (1,) else truth
        if truth.shape != (len(inputs),) or not len(inputs):
            raise ValueError(f"there are {len(inputs)} samples, and the labels have the shape {truth.shape}")
        n_outputs = math.prod(self._prepared({})[0].shapes[-1])
        known = range(max(n_outputs, 2)) if self.classes is None else self.classes.tolist()
        for unknown in set(truth.tolist()) - set(known):
            raise ValueError(f"the label {unknown!r} is no class of this network; those are {known}")
        shares = np.mean(self.predict(inputs, stop=stop, return_cycles=False, **settings) == truth, axis=-1)
        return np.asarray(shares) if np.ndim(shares) else float(shares)

    def layer_errors(self, x: Any, *, first_sample: int = 0, **settings: Any) -> "pd.DataFrame":
        """Each layer's errors against the floating-point model, in its units, in a row for each length and trial.

        They include those that earlier layers passed on. `relative_rmse` is `rmse` over the values' root mean square.
        """
        inputs = self._samples(x)
        built, run = self._prepared(settings, first_sample)
        indices = [i for i, summary in enumerate(built.summaries) if summary.has_values]
        # Where one piece of hardware computes several layers, only the last of them gets a row.
        indices = list({built.summaries[i].carrier: i for i in indices}.values())
        sums = np.zeros((len(run.trials), len(run.lengths), len(indices), 5))
        largest = np.zeros(sums.shape[:3])
        exact_of_piece: list[Array] = []

        def work(engine: Any, samples: Pointer, trial: int, piece: slice) -> None:
            values = [built.empty((len(run.lengths), samples.n_samples), i, float) for i in indices]
            wanted = (
                new("layer_result", layer=i, values=pointer_to(found)) for i, found in zip(indices, values, strict=True)
            )
            built.simulate(engine, run, samples, *wanted)
            if trial == 0:
                exact_of_piece.clear()  # Before the next is made, as each may be large.
                exact_of_piece.extend(built.exact(inputs[piece], indices))
            for place, exact in enumerate(exact_of_piece):
                for length, found in enumerate(values[place]):
                    e = measure_errors(found, exact)
                    means = np.nan_to_num([1, e.mae, e.rmse**2, e.bias])
                    sums[trial, length, place] += [*(means * e.n_scored), np.nansum(exact**2)]
                    largest[trial, length, place] = np.fmax(largest[trial, length, place], e.max_error)

        n_values = sum(math.prod(built.shapes[i]) for i in indices) * (len(run.lengths) + 1)
        run.in_pieces(inputs, MOST_HELD_VALUES // n_values, work)
        rows: list[Row] = []
        for length, trial, place in np.ndindex(len(run.lengths), len(run.trials), len(indices)):
            n_scored, *totals = sums[trial, length, place]
            mae, squares, bias, own_squares = np.array(totals) / (n_scored or math.nan)
            rows.append(
                {
                    "length": int(run.lengths[length]),
                    "trial": run.trials[trial],
                    "layer": self.layers[indices[place]].name,
                }
                | {"mae": mae, "rmse": math.sqrt(squares), "bias": bias}
                | {"max_error": largest[trial, length, place] if n_scored else None}
                | {"relative_rmse": math.sqrt(squares / (own_squares or math.nan))}
            )
        return data_frame(rows)

    def stability(
        self,
        x: Any,
        *,
        threshold: float = 0.05,
        normalised: bool = False,
        layer: str | None = None,
        first_sample: int = 0,
        **settings: Any,
    ) -> Array:
        """`sc.stability` of each output's stream, against the floating-point model. The threshold is in the
        stream's own units, and the model's value is clipped to its range."""
        inputs, index = self._samples(x), self._index_of(layer)
        built, run = self._prepared(settings, first_sample)
        s, found = built.summaries[index], []
        step = max(8 * MOST_HELD_VALUES // (math.prod(built.shapes[index]) * run.one_length() * len(run.trials)), 1)
        for start in range(0, max(len(inputs), 1), step):
            some = inputs[start : start + step]
            bits = self.streams(some, layer=layer, first_sample=run.first_sample + start, **settings)
            exact = np.clip((built.exact(some, [index], False)[0] - s.output_offset) / s.output_scale, -s.is_bipolar, 1)
            found.append(
                _metrics.stability(bits, exact, threshold, "bipolar" if s.is_bipolar else "unipolar", normalised)
            )
        return np.concatenate(found, axis=int("trials" in run.settings))

    def sites(self, fault_sites: Any = "all") -> dict[str, str]:
        """The class of each fault site, by name: all of them, or those that `fault_sites` selects."""
        built, run = self._prepared({"fault_sites": fault_sites})
        return dict(visited_pairs(c.network_each_site, built.handle, run.options))

    def cost(self, **settings: Any) -> "pd.DataFrame":
        """Estimated gates and flip-flops of fully parallel hardware: a row for each layer, and one for the sources.

        `liberty` adds the area and delay on that cell library, and the energy of one sample.
        """
        built, run = self._prepared(settings, allowed=NETWORK_KEYWORDS | {"liberty", "period"})
        run.one_length()
        names, library = [*(layer.name for layer in self.layers), "sources"], library_named_by(run.settings)
        costs, mapped = ffi.new("stochsim_cost[]", len(names)), ffi.new("stochsim_mapped_cost[]", len(names))

        def estimate() -> None:
            with borrowed_library(library) if library else nullcontext(NULL) as cells:
                c.map_network(cells, built.handle, run.options, costs, mapped)

        awaited(estimate)
        return data_frame(
            [
                {"layer": name}
                | {part: getattr(cost, part) for part in ("gates", "flip_flops", "ideal_sources")}
                | {part: getattr(own, part) for part in ("area_um2", "delay_ns", "energy_pj") if library}
                for name, cost, own in zip(names, costs, mapped, strict=True)
            ]
        )

    def to_circuit(self, layer: str | None = None) -> Circuit:
        """The same hardware as an ordinary circuit, which exports to Verilog. In a binary design it is one layer.

        Its inputs x0, x1, ... take (x - input_offset) / input_scale, as in the summary for the keywords of its run.
        `Hybrid`'s take magnitudes, and negative0, negative1, ... are 1 for a minus sign. Its outputs y0, y1, ... are in
        the model's units. With row scales, it takes each chunk over its largest magnitude, and gives each chunk's sum
        on that scale. With any source but "random", and no faults, it gives this network's bits.
        """
        self._index_of(layer)
        return FlatNetwork(self, layer)
