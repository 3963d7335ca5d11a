"""The keyword `clean`, whose stages may be the user's own circuits."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ._native import Handle, c, decode, each, encode
from ._settings import Settings


class Stages:
    """`clean` is text as for the command, a circuit, a circuit's file, or a list of those.

    `load` is `sc.load`. `keywords` are the call's, with the stages as text.
    """

    def __init__(self, keywords: Mapping[str, Any], load: Callable[[Any], Any]) -> None:
        clean = keywords.get("clean")
        stages = clean if isinstance(clean, list | tuple) else [] if clean is None else [clean]
        self._load, self._circuits, self._built = load, dict[str, Any](), list[object]()
        self.keywords = {**keywords, "clean": "+".join(map(self._name_of, stages)) or None}

    def _name_of(self, stage: Any) -> str:
        if isinstance(stage, str):
            return stage
        if not isinstance(stage, os.PathLike) and not hasattr(stage, "_built"):
            raise TypeError(f"a stage of clean is text such as 'majority:5', a circuit or a path, not {stage!r}")
        circuit = self._load(stage)
        name = re.sub("[+:]", "_", circuit.name) + "()" * ("." not in circuit.name)
        while self._circuits.setdefault(name, circuit) is not circuit:
            name += "'"
        return name

    def attach(self, experiment: Handle) -> Handle:
        """Gives the experiment its circuits, which last as long as this object. They take `source` and `data`."""
        own = {name: self.keywords.get(name) for name in ("source", "data")}
        for name in {decode(name) for name in each(c.experiment_missing_stage, experiment)}:
            built = (self._circuits.get(name) or self._load(name))._built(Settings(own, frozenset(own)))
            self._built.append(built)
            c.experiment_set_stage(experiment, encode(name), built.handle)
        return experiment
