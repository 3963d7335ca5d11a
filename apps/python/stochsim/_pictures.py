"""The jobs on pictures: `segment` and `filter`."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, check_fits, view_of
from ._circuit import BUILT_IN, RUN_KEYWORDS, Circuit, load
from ._frames import Frames, check_numbers_agree, is_path, may_hold_many, pictures_in
from ._messages import unknown_name, warn
from ._native import NULL, Pointer, c, callback, decode, each, made_by
from ._prepared import Prepared
from ._results import Row, data_frame, rows_of
from ._settings import Settings, keywords_of
from ._waiting import Monitor, borrowed_engine, interruptibly

if TYPE_CHECKING:
    import pandas as pd

SEGMENT_KEYWORDS, FILTER_KEYWORDS = (
    RUN_KEYWORDS | keywords_of(c.FOR_FRAMES, c.FOR_MASKS),
    RUN_KEYWORDS | keywords_of(c.FOR_FRAMES, c.FOR_FILTERS),
)


class PictureResult:
    """What `segment` and `filter` give. A list of lengths and `trials` each add an axis in front of the pictures."""

    def __init__(self, made: Any, frame_rows: list[Row], rows: list[Row], warnings: list[str]) -> None:
        self._made, self._frame_rows, self._rows, self.warnings = made, frame_rows, rows, warnings

    def __repr__(self) -> str:
        return f"<PictureResult of {self._rows[0]['frames']} frame{'s' * (self._rows[0]['frames'] != 1)}>"

    @property
    def masks(self) -> Array:
        """A mask of bool for each frame that has as many frames before it as the circuit reads."""
        if getattr(self._made, "dtype", None) != bool:  # noqa: E721
            raise AttributeError("only segment makes masks, and not with gray=True; see .pictures")
        masks: Array = self._made
        return masks

    @cached_property
    def pictures(self) -> Any:
        """The pictures in uint8, as the command would write them. If their sizes differ, this is a list of arrays."""
        return self._made * np.uint8(255) if hasattr(self, "masks") else self._made

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each frame, with the columns of the command's CSV."""
        return data_frame(self._frame_rows)

    @cached_property
    def totals(self) -> "pd.DataFrame":
        """A row for each trial and length, pooled over the frames."""
        return data_frame(self._rows)


class _PictureCollector:
    """Copies the pictures that a job makes. They arrive in order of frame, then trial, then length."""

    def __init__(self, prepared: Prepared, frames: Frames, are_masks: bool, is_colour: bool) -> None:
        self._prepared, self._frames, self._is_colour = prepared, frames, is_colour
        self._dtype, self._n_copies = bool if are_masks else np.uint8, prepared.n_trials * len(prepared.lengths)
        self._first_position = c.options_whole(prepared.options, b"first-frame")
        self._stack: Array = np.empty(0)
        self._n_stacked = 0
        self._others: list[Array] = []
        self.visitor = callback("picture_visitor", self._take, on_failure=False)

    def _take(self, _context: Pointer, made: Pointer) -> bool:
        picture = view_of(made.picture.pixels, (made.picture.height, made.picture.width), np.uint8)
        if self._is_colour:
            picture = np.moveaxis(picture.reshape(3, -1, made.picture.width), 0, -1)
        index, count = made.position - self._first_position, self._frames.count
        if count and not self._n_stacked:
            check_fits(float(count - index) * self._n_copies * picture.size, "these pictures")
            self._stack = np.empty(((count - index) * self._n_copies, *picture.shape), self._dtype)
        if not self._others and self._n_stacked < len(self._stack) and picture.shape == self._stack.shape[1:]:
            self._stack[self._n_stacked] = picture
            self._n_stacked += 1
        else:
            self._others.append(picture.astype(self._dtype, order="C"))
        return True

    def _as_asked(self, pictures: Array) -> Array:
        by_frame = pictures.reshape(-1, self._prepared.n_trials, len(self._prepared.lengths), *pictures.shape[1:])
        return self._prepared.as_asked(by_frame.swapaxes(0, 2))

    def arranged(self) -> Any:
        if not self._others:
            return self._as_asked(self._stack[: self._n_stacked])
        pictures = [*self._stack[: self._n_stacked], *self._others]
        if len({picture.shape for picture in pictures}) == 1:
            return self._as_asked(np.stack(pictures))
        starts = range(0, len(pictures), self._n_copies)
        by_frame = [np.stack(pictures[start : start + self._n_copies]) for start in starts]
        return [self._as_asked(own).squeeze(-own.ndim) for own in by_frame]


def _run(job: Any, prepared: Prepared, settings: Settings, given: Any, truth: Any, background: Any) -> PictureResult:
    is_filter = job is c.filter
    position, is_colour, is_gray = (
        c.options_whole(prepared.options, name) for name in (b"first-frame", b"colour", b"gray")
    )
    truths = None if truth is None else pictures_in(truth, is_filter)
    pictures = pictures_in(given, is_filter)
    if truths is not None and is_path(truth) and os.path.isdir(truth) and isinstance(pictures, list | tuple):
        check_numbers_agree(pictures, truths)
    frames = Frames(pictures, truths, position, is_colour)
    if background is not None:
        frames.add(c.AS_BACKGROUND, background, "background")
    collector = _PictureCollector(prepared, frames, not is_filter and not is_gray, is_colour)

    def work(monitor: Monitor) -> PictureResult:
        experiment = prepared.experiment(monitor)
        c.experiment_on_picture(experiment, collector.visitor, NULL)
        with borrowed_engine(prepared.engine) as engine:
            result = made_by(job, c.result_free, engine, experiment, frames.handle)
        notes = [decode(note) for note in each(c.result_note_at, result)]
        return PictureResult(
            collector.arranged(), rows_of(c.result_rows(result)), rows_of(c.result_totals(result)), notes
        )

    found = interruptibly(work, settings.shows_progress)
    warn(found.warnings)
    found.warnings = prepared.warnings + found.warnings
    return found


def segment(
    frames: Any,
    circuit: str | os.PathLike[str] | Circuit = "fsm",
    *,
    background: Any = None,
    truth: Any = None,
    **settings: Any,
) -> PictureResult:
    """Finds what moves, as `stochsim segment` does, and takes its flags as keywords.

    `frames` is an array (n, height, width), any iterable of pictures or paths, or a folder. A picture may be in
    colour (RGB), of uint16, of floats from 0 to 1, or from Pillow. `truth` has a true mask, or None, for each frame.
    """
    loaded = load(circuit)
    chosen = Settings(settings, SEGMENT_KEYWORDS | {"circuit", "background", "truth"})
    prepared = loaded._prepared(chosen, ("threshold",))
    try:
        return _run(c.segment, prepared, chosen, frames, truth, background)
    except ValueError as cause:
        if not may_hold_many(frames):
            raise
        raise ValueError(
            f"{cause}. Only the command reads a video or a TIFF stack by its name; give its frames as arrays, "
            "or a Pillow image of several pages"
        ) from None


def filter(
    filter: str | os.PathLike[str] | Circuit,
    pictures: Any,
    *,
    circuit: str | None = None,
    truth: Any = None,
    **settings: Any,
) -> PictureResult:
    """Filters one picture or many, as `stochsim filter` does. The result always has an axis of pictures.

    `circuit` is a built-in filter's form, such as "binary". `truth` has the clean pictures.
    """
    if circuit not in (None, "stochastic"):
        forms = [name.partition("-")[2] for name in BUILT_IN if name.startswith(f"{filter}-")]
        if circuit not in forms:
            raise unknown_name(f"form of {filter}", circuit, forms)
        filter = f"{filter}-{circuit}"
    loaded = load(filter)
    chosen = Settings(settings, FILTER_KEYWORDS | {"circuit", "truth"})
    return _run(c.filter, loaded._prepared(chosen), chosen, pictures, truth, None)
