"""Circuits, whether from Python, from Lua or built in."""

import functools
import math
import os
import sys
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _simulation
from ._arrays import Array, pointer_to
from ._built import Built
from ._digests import digest_of
from ._drawing import draw_svg
from ._files import FilesRead
from ._inputs import GivenInputs, points_of, points_with
from ._mapping import costs_on_points, library_named_by
from ._messages import unknown_name, warn
from ._modules import Module, module
from ._native import NULL, c, decode, each, encode, ffi, made_by, members_of, new, visited_pairs, written_by
from ._parts import building
from ._prepared import Prepared
from ._recording import Builder
from ._results import Counts, Result
from ._settings import Settings, as_text, as_whole, keywords_of, own_copy
from ._signatures import signature_of
from ._simulation import Batch, Passes, Simulation
from ._stages import Stages
from ._waiting import Monitor, awaited, borrowed_engine, interruptibly

BUILDING_KEYWORDS = keywords_of()
HARDWARE_KEYWORDS = keywords_of(c.FOR_RUNS)
SIMULATION_KEYWORDS = keywords_of(c.FOR_RUNS, c.FOR_ENGINES, also=["progress"]) - {"length"}
RUN_KEYWORDS = SIMULATION_KEYWORDS | {"length", "trials"}
COST_KEYWORDS = keywords_of(c.FOR_COSTS)
MODULE_OPTIONS = ("top", "clock", "reset", "include", "liberty")
MOST_KEPT_BUILDS = 64
QUICK_SECONDS = 0.02

BUILT_IN = [decode(topic.name) for item_at in (c.element_at, c.built_in_at) for topic in each(item_at)]
BUILT_IN += sorted({name.partition("-")[0] for name in BUILT_IN} - set(BUILT_IN))


def _batch(n_lanes: int, first_lane: int, total_lanes: int | None, prepared: Prepared) -> Batch:
    first = as_whole(first_lane, "first_lane", 0, c.MAX_LANES)
    if total_lanes is not None:
        return first, as_whole(total_lanes, "total_lanes", first + n_lanes, c.MAX_LANES)
    if first and prepared.first_trial + prepared.n_trials > 1:
        raise ValueError("a batch of a later trial needs total_lanes, the lanes of one whole trial")
    return first, first + n_lanes


class Circuit:
    """A description, from `@sc.circuit` or `sc.load`. It is built again only if it has changed.

    The methods' keywords are the command's flags with _ for -, such as length, source, seed, fault_rate and engine.
    `params` is a dict of the circuit's parameters, and `data` of its tables. With equal inputs and keywords, a run
    gives the same bits on every engine and machine.
    """

    def __init__(self, name: str, origin: Callable[..., object] | Module | bytes | None) -> None:
        self.name, self._origin = name, origin
        self._builds: dict[Hashable, Built] = {}
        self._prepare = functools.lru_cache(MOST_KEPT_BUILDS)(self._prepare_anew)
        if callable(origin) and not isinstance(origin, Module):
            self.__doc__ = origin.__doc__ or self.__doc__

    def __repr__(self) -> str:
        return f"<Circuit {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpickle, (self.name, cloudpickle.dumps(self._origin))

    def _digest(self, keywords: Mapping[str, Any] | None = None) -> str:
        """A digest of what it builds now with these keywords, of which it ignores any that do not affect that.

        If it cannot be built with them, the digest covers only its name and what was read from its file.
        """
        contents: list[Any] = [self.name if self._origin is None else None if self._is_python() else self._origin]
        try:
            built = self._built(
                Settings({k: v for k, v in (keywords or {}).items() if k in BUILDING_KEYWORDS}, BUILDING_KEYWORDS)
            )
        except Exception:
            return digest_of(self.name, contents)
        if self._is_python():
            return digest_of(built.made_from.contents(), built.probe_model())
        return digest_of(contents, c.circuit_summary(built.handle).modules_digest)

    def _is_python(self) -> bool:
        return callable(self._origin) and not isinstance(self._origin, Module)

    def _built(self, settings: Settings) -> Built:
        """The circuit as it is now. This runs a Python circuit's function, so a public call asks only once."""
        last = self._builds.get(settings.building_key)
        built = self._build(settings, last)
        if built is not last:
            # The dict is replaced whole, so that other threads never see it change.
            others = [pair for pair in self._builds.items() if pair[1] is not last][1 - MOST_KEPT_BUILDS :]
            self._builds = dict([*others, (settings.building_key, built)])
            if last:
                self._prepare.cache_clear()
        return built

    def _build(self, settings: Settings, last: Built | None) -> Built:
        """Gives `last`, which was built with the same settings, if nothing has changed since."""
        if callable(self._origin) and not isinstance(self._origin, Module):
            return self._describe(self._origin, settings, last)
        if last and last.made_from.are_unchanged():
            return last
        return self._load(self._origin, settings.for_building())

    def _describe(self, function: Callable[..., object], settings: Settings, last: Built | None) -> Built:
        signature = signature_of(function)
        given = {name: own_copy(value) for name, value in settings.params.items()}
        known = signature.defaults | given
        arguments = {name: known[name] for name in signature.names if name in known}
        if signature.takes_any_keyword:
            arguments |= given
        builder = Builder(self.name, settings, last.made_from if last else None)
        token = building.set(builder)
        try:
            for name, value in arguments.items():
                builder.call("add_param", (encode(name),), as_text(value) or "", None)
            function(**arguments)
        finally:
            builder.is_open = False
            building.reset(token)
        handle = builder.finish()
        built = last if handle is None else Built(self.name, handle, builder.model, builder.recording)
        assert built
        if built.model and builder.exact_function is not None:
            built.model.function = builder.exact_function
        return built

    def _load(self, origin: Module | bytes | None, settings: Settings) -> Built:
        options, name, start = settings.options(), encode(self.name), time.time_ns()
        for param, value in settings.params.items():
            if value is not None and as_text(value) is None:
                raise TypeError(f"the parameter {param!r} of {self.name} must be a number, a text or a list of numbers")
        if isinstance(origin, Module):
            handle = awaited(made_by, c.circuit_from_module, c.circuit_free, origin.handle, options)
        elif origin is None:
            handle = awaited(made_by, c.circuit_from_name, c.circuit_free, name, options)
        else:
            handle = awaited(made_by, c.circuit_from_lua, c.circuit_free, name, origin, len(origin), options)
        for line in each(c.printed_at, handle):
            print(decode(line), file=sys.stderr)
        # Lua reads its modules whenever it is built. A Module stays as it was read.
        files = FilesRead(each(c.file_at, handle), start) if isinstance(origin, bytes) else FilesRead()
        built = Built(self.name, handle, made_from=files)
        built.is_combinational_module = isinstance(origin, Module) and not origin._has_flip_flops
        return built

    def _prepare_anew(self, built: Built, settings: Settings, job_params: tuple[str, ...]) -> Prepared:
        """`job_params` are parameters that the job reads itself if the circuit has no exact model."""
        prepared = Prepared(built, settings)
        for unknown in sorted(
            settings.params.keys() - built.params.keys() - set(() if built.has_exact else job_params)
        ):
            if unknown not in settings.shortcuts:
                raise unknown_name(f"parameter of {self.name}", unknown, built.params)
            prepared.warnings.append(f"{unknown} has no effect on {self.name}")
        prepared.review()
        return prepared

    def _prepared(self, settings: Settings, job_params: tuple[str, ...] = (), built: Built | None = None) -> Prepared:
        prepared = self._prepare(built or self._built(settings), settings, job_params)
        warn(prepared.warnings)
        return prepared

    def _with_inputs(
        self, inputs: Any, keywords: dict[str, Any], allowed: frozenset[str]
    ) -> tuple[Settings, Prepared, GivenInputs]:
        settings = Settings(keywords, allowed)
        built = self._built(settings)
        given = GivenInputs(built, {} if inputs is None else inputs, built.inputs)
        if given.bits and keywords.get("length") is None:
            settings = Settings(keywords | {"length": max(bits.shape[-1] for bits in given.bits.values())}, allowed)
        return settings, self._prepared(settings, built=built), given

    def run(
        self, inputs: Any = None, *, first_lane: int = 0, total_lanes: int | None = None, **settings: Any
    ) -> Result:
        """Simulates a lane for each element of the inputs, which are broadcast together, in C order.

        `inputs` is a dict or a DataFrame. A list of lengths and `trials` each add an axis in front. For one batch
        of a larger job give `first_lane`, and past the first trial also `total_lanes`. With `liberty`, the result's
        table has the area, delay and energy on these inputs.
        """
        chosen, prepared, given = self._with_inputs(inputs, settings, RUN_KEYWORDS | COST_KEYWORDS)
        n_lanes, library = math.prod(given.shape), library_named_by(chosen)
        batch = _batch(n_lanes, first_lane, total_lanes, prepared)
        if library and (given.bits or not n_lanes):
            raise ValueError("liberty needs inputs that are values, and at least one lane")
        if given.bits:
            return _simulation.count_with_bits(Passes(prepared, given.shape, batch, chosen.shows_progress), given)
        counts, codes = _simulation.empty_counts(prepared, n_lanes), given.spread(given.shape)

        def count(monitor: Monitor | None) -> None:
            experiment = prepared.experiment(monitor) if monitor else prepared.unmonitored
            start = time.perf_counter()
            with borrowed_engine(prepared.engine) as engine:
                c.count(engine, experiment, n_lanes, *batch, pointer_to(codes), pointer_to(counts))
            if n_lanes and time.perf_counter() - start < QUICK_SECONDS:
                prepared.most_quick_lanes = max(prepared.most_quick_lanes, n_lanes)

        if n_lanes <= prepared.most_quick_lanes:
            count(None)
        else:
            interruptibly(count, chosen.shows_progress)
        counted = Counts(prepared, prepared.lengths, given.shape, codes, counts)
        if not library:
            return Result(counted)
        points = points_with(prepared.built, codes)
        return Result(counted, awaited(costs_on_points, prepared, library, prepared.unmonitored, points))

    def streams(
        self,
        inputs: Any = None,
        *,
        wires: Sequence[str] | str | None = None,
        packed: bool = False,
        first_lane: int = 0,
        total_lanes: int | None = None,
        **settings: Any,
    ) -> dict[str, Array]:
        """The bits that `run` counts, or those of the named wires, with time last.

        A bus has an axis for its bits before that. `packed` gives bytes, as from np.packbits. Faults in a counter
        change a count, but not these bits.
        """
        chosen, prepared, given = self._with_inputs(inputs, settings, RUN_KEYWORDS)
        if chosen.lengths:
            raise ValueError("streams takes one length")
        names = list(prepared.built.outputs) if wires is None else [wires] if isinstance(wires, str) else wires
        batch = _batch(math.prod(given.shape), first_lane, total_lanes, prepared)
        return _simulation.record_streams(
            Passes(prepared, given.shape, batch, chosen.shows_progress), given, names, packed
        )

    def signal(self, inputs: Any, *, first_lane: int = 0, total_lanes: int | None = None, **settings: Any) -> Result:
        """Takes axis 0 as successive samples of `length` cycles, with state and sources running on."""
        chosen, prepared, given = self._with_inputs(inputs, settings | {"signal": True}, RUN_KEYWORDS | {"signal"})
        if not given.shape:
            raise ValueError("a signal's inputs need an axis of samples")
        batch = _batch(math.prod(given.shape[1:]), first_lane, total_lanes, prepared)
        return _simulation.count_samples(Passes(prepared, given.shape[1:], batch, chosen.shows_progress), given)

    def start(
        self,
        lanes: int | Sequence[int] = 1,
        *,
        length: int | None = None,
        sample_length: int | None = None,
        first_lane: int = 0,
        total_lanes: int | None = None,
        **settings: Any,
    ) -> Simulation:
        """A simulation of a number or a shape of lanes.

        `length` is the total of all its advances, which counter faults and a ramp with no period need. A circuit
        for signals needs `sample_length` in its place.
        """
        chosen = Settings(settings, SIMULATION_KEYWORDS)
        reviewed = {"length": sample_length or length, "signal": sample_length is not None}
        prepared = self._prepared(Settings(settings | reviewed, RUN_KEYWORDS | {"signal"}))
        shape = tuple(as_whole(n, "lanes", 1, c.MAX_LANES) for n in np.atleast_1d(lanes))
        batch = _batch(math.prod(shape), first_lane, total_lanes, prepared)
        built, as_built = prepared.built, chosen.for_building()

        def check_model() -> None:
            if self._build(as_built, built) is not built:
                raise ValueError(
                    f"{self.name} has changed since this simulation started, so its exact model is another circuit's; "
                    "start a new simulation, or read `exact` before the change"
                )

        return Simulation(prepared, shape, batch, length, sample_length, chosen.shows_progress, check_model)

    def _at_one_length(self, keywords: dict[str, Any], allowed: frozenset[str] = HARDWARE_KEYWORDS) -> Prepared:
        settings = Settings(keywords, allowed)
        if settings.lengths:
            raise ValueError("this takes one length")
        return self._prepared(settings)

    def ports(self, **settings: Any) -> tuple[list[str], list[str]]:
        """The names of its inputs, and the names of its outputs."""
        built = self._built(Settings(settings, HARDWARE_KEYWORDS))
        return list(built.inputs), list(built.outputs)

    def cost(self, inputs: Any = None, *, synthesise: bool = False, **settings: Any) -> dict[str, Any]:
        """Estimates of gates, flip-flops and switching, as in the command's CSV.

        `synthesise` adds the counts of Yosys. With `clean`, they are of the circuit and those stages together.
        `liberty` adds area, delay and energy on that cell library, for `inputs` or else for uniform random ones.
        """
        stages = Stages(settings, load)
        allowed = keywords_of(c.FOR_RUNS, c.FOR_COSTS, also=["synthesise", "clean"])
        prepared = self._at_one_length(stages.keywords, allowed)
        circuit, options, lane, shared = prepared.built.handle, prepared.options, new("cost"), new("shared_cost")
        library, is_cleaned = library_named_by(prepared.settings), stages.keywords["clean"] not in (None, "none")
        if inputs is not None and (is_cleaned or not library):
            raise ValueError("cost takes inputs only with liberty, and without clean")
        if not is_cleaned:
            awaited(c.estimate_shared_cost, circuit, options, lane, shared)
        elif synthesise:
            raise ValueError("synthesise counts one module, so it takes no clean; give it each stage in turn")
        else:
            experiment = stages.attach(prepared.experiment(None))
            awaited(c.estimate_segment_cost, experiment, prepared.lengths[0], lane, shared)
        found = members_of(lane) | members_of(shared)
        if synthesise:
            counts = ffi.new("uint64_t[2]")
            awaited(c.synthesise, circuit, options, counts, counts + 1)
            found |= {"synthesised_gates": counts[0], "synthesised_flip_flops": counts[1]}
        if library:
            experiment = stages.attach(prepared.experiment(None))
            points = NULL if inputs is None else points_of(prepared.built, inputs)
            found |= awaited(costs_on_points, prepared, library, experiment, points)[prepared.lengths[0]]
        return found

    def sites(self, fault_sites: Any = "all", **settings: Any) -> dict[str, str]:
        """The class of each fault site, by name: all of them, or those that `fault_sites` selects."""
        prepared = self._at_one_length({"fault_sites": fault_sites} | settings)
        return dict(awaited(visited_pairs, c.each_site, prepared.built.handle, prepared.options))

    def to_verilog(
        self,
        folder: str | os.PathLike[str] | None = None,
        inputs: Any = None,
        *,
        overwrite: bool = False,
        **settings: Any,
    ) -> str:
        """The module's text. With a folder, it also writes NAME.v there, and NAME_tb.v, which replays one lane.

        That lane's inputs are `inputs`, and otherwise half way. A file that stochsim did not write is replaced only
        with `overwrite`, and one that the circuit was built from never is.
        """
        prepared, name = self._at_one_length(settings, HARDWARE_KEYWORDS | {"overwrite"}), Path(self.name).stem
        built = prepared.built
        halves = {port: c.input_value(declared, 0.5) for port, declared in built.inputs.items()}
        given = GivenInputs(built, {} if inputs is None else inputs, (), may_be_bits=False)
        if given.shape:
            raise ValueError("a test bench takes one number for each input")
        codes = given.spread((), onto=GivenInputs(built, halves, ()).spread(()))

        def write(module: object, bench: object) -> None:
            c.write_verilog(built.handle, prepared.options, encode(name), pointer_to(codes), module, bench)

        module, bench = awaited(written_by, write, 2)
        if folder is not None:
            os.makedirs(folder, exist_ok=True)
            texts = {Path(folder, f"{name}.v"): module, Path(folder, f"{name}_tb.v"): bench}
            for path in texts:
                c.check_export_path(built.handle, os.fsencode(path), bool(overwrite))
            for path, text in texts.items():
                path.write_text(text, "utf-8")
        return module

    def to_dot(self, **settings: Any) -> str:
        """A drawing of the circuit, as text for Graphviz."""
        built = self._built(Settings(settings, HARDWARE_KEYWORDS))
        return written_by(lambda file: c.write_dot(built.handle, file))[0]

    def _repr_svg_(self) -> str | None:
        try:
            return draw_svg(self.to_dot())
        except (TypeError, ValueError):  # It needs parameters or data, or its first run will say what is wrong.
            return None


def _unpickle(name: str, origin: bytes) -> Circuit:
    import cloudpickle

    return Circuit(name, cloudpickle.loads(origin))


def circuit(function: Callable[..., object]) -> Circuit:
    """Makes a circuit of a function that describes it. The function's keyword arguments are its parameters."""
    if not callable(function):
        raise TypeError("sc.circuit takes a function; sc.load takes a name or a file")
    return Circuit(getattr(function, "__name__", "circuit"), function)


def load(name: str | os.PathLike[str] | Circuit, **module_options: Any) -> Circuit:
    """An element or a built-in circuit by its name, or a file, which is read now.

    That is Lua, or else a hardware design, which takes `top`, `clock`, `reset`, `include` and `liberty` as `sc.module`
    does.
    """
    for unknown in sorted(module_options.keys() - set(MODULE_OPTIONS)):
        raise unknown_name("keyword", unknown, MODULE_OPTIONS, "a circuit's parameters go to each run, in params")
    if module_options or (not isinstance(name, Circuit) and c.is_module_file(encode(os.fspath(name)))):
        return Circuit(os.fspath(name), module(name, **module_options))  # type: ignore[arg-type]
    if isinstance(name, Circuit):
        return name
    if isinstance(name, str) and name in BUILT_IN:
        return _built_in(name)
    if isinstance(name, str) and name.replace("-", "_").isidentifier() and not os.path.isfile(name):
        raise unknown_name("circuit", name, BUILT_IN)
    with open(os.fspath(name), "rb") as file:
        return Circuit(os.fspath(name), file.read((16 << 20) + 1))


@functools.cache
def _built_in(name: str) -> Circuit:
    return Circuit(name, None)
