"""A run of a built circuit that is ready to start."""

import numpy as np

from ._arrays import Array
from ._built import Built
from ._native import NULL, Handle, c, callback, decode, owned
from ._settings import Settings
from ._waiting import Monitor, awaited


class Prepared:
    """Settings that have been checked against a circuit."""

    def __init__(self, built: Built, settings: Settings) -> None:
        self.settings = settings
        self.built, self.options, self.engine = built, settings.options(), settings.of_scope(c.FOR_ENGINES)
        self.first_trial, self.n_trials, length = (
            int(c.options_whole(self.options, name)) for name in (b"trial", b"trials", b"length")
        )
        asked = [built.fixed_length or length for length in settings.lengths or [length]]
        self.lengths = sorted(set(asked))
        self._places = None if settings.lengths is None else np.searchsorted(self.lengths, asked)
        self._has_trial_axis = "trials" in settings
        self.unmonitored = self.experiment(None)
        self.warnings: list[str] = []
        self.most_quick_lanes = -1  # A run of up to this many lanes ends so soon that it needs no thread of its own.

    def review(self) -> None:
        found: dict[str, None] = {}
        visit = callback("text_visitor", lambda _, text: found.setdefault(decode(text)))
        awaited(c.review, self.unmonitored, visit, NULL)
        self.warnings += found

    def experiment(self, monitor: Monitor | None) -> Handle:
        made = owned(c.experiment_new(self.built.handle, self.options), c.experiment_free, self.built, monitor)
        c.experiment_set_lengths(made, self.lengths, len(self.lengths))
        if monitor:
            c.experiment_on_progress(made, c.tell_monitor, monitor)
        return made

    def as_asked(self, array: Array) -> Array:
        """Turns the leading axes, of distinct lengths and of trials, into those that the caller asked for."""
        array = array if self._has_trial_axis else array[:, 0]
        return array[0, ...] if self._places is None else array[self._places]
