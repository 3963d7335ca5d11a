"""The jobs on pictures: `segment`, `filter` and `score`."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, check_fits, view_of
from ._circuit import BUILT_IN, COST_KEYWORDS, RUN_KEYWORDS, Circuit, load
from ._frames import Frames
from ._mapping import library_named_by, mapped_costs
from ._messages import unknown_name, warn
from ._native import NULL, Handle, Pointer, c, callback, decode, each, ffi, made_by, owned
from ._prepared import Prepared
from ._results import Row, data_frame, rows_of
from ._settings import Settings, keywords_of
from ._stages import Stages
from ._waiting import Monitor, awaited, borrowed_engine, interruptibly

if TYPE_CHECKING:
    import pandas as pd

SEGMENT_KEYWORDS, FILTER_KEYWORDS = (
    RUN_KEYWORDS | keywords_of(c.FOR_FRAMES, c.FOR_MASKS, c.FOR_COSTS),
    RUN_KEYWORDS | keywords_of(c.FOR_FRAMES, c.FOR_FILTERS),
)
SCORE_KEYWORDS = frozenset({"first_frame", "truth_moving", "truth_unscored"})


def texts_of(result: Handle) -> list[str]:
    return [decode(text) for text_at in (c.result_warning_at, c.result_note_at) for text in each(text_at, result)]


class PictureResult:
    """What `segment` and `filter` give. A list of lengths and `trials` each add an axis in front of the pictures."""

    def __init__(self, made: Any, result: Handle, has_curve: bool, costs_by_length: dict[int, Row]) -> None:
        self._made, self._result = made, result if has_curve else None
        self._frame_rows = rows_of(c.result_rows(result))
        self._rows = [row | costs_by_length.get(row["length"], {}) for row in rows_of(c.result_totals(result))]
        self.warnings = texts_of(result)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_result": None} | ({"curve": self.curve} if self._result else {})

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
        """A row for each trial and length, pooled over the frames. `liberty` adds area, delay and energy."""
        return data_frame(self._rows)

    @cached_property
    def curve(self) -> "pd.DataFrame":
        """A row for each threshold on the output's count, pooled over the frames, before any cleaning.

        The scores are against the true masks if there are any, and otherwise against the exact ones.
        """
        if not self._result:
            raise AttributeError("only segment gives a curve")
        table = ffi.new("stochsim_table **")
        c.result_curve(self._result, table)
        return data_frame(rows_of(table[0]))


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


def _run(
    job: Any, prepared: Prepared, settings: Settings, stages: Stages, given: Any, truth: Any, background: Any
) -> PictureResult:
    is_filter = job is c.filter
    is_colour, is_gray = (c.options_whole(prepared.options, name) for name in (b"colour", b"gray"))
    library, map_job = library_named_by(settings), c.map_filter if is_filter else c.map_segmentation
    frames = Frames(given, truth, prepared.options, is_filter, are_kept=bool(library))
    if background is not None:
        frames.add(c.AS_BACKGROUND, background, "background")
    collector = _PictureCollector(prepared, frames, not is_filter and not is_gray, is_colour)

    def work(monitor: Monitor) -> PictureResult:
        experiment = stages.attach(prepared.experiment(monitor))
        c.experiment_on_picture(experiment, collector.visitor, NULL)
        with borrowed_engine(prepared.engine) as engine:

            def map_at(cells: Handle, length: int) -> Handle:
                return made_by(map_job, c.result_free, engine, cells, experiment, frames.handle, length)

            costs = mapped_costs(prepared, library, map_at) if library else {}
            made = ffi.new("stochsim_result **")
            job(engine, experiment, frames.handle, made)
        return PictureResult(collector.arranged(), owned(made[0], c.result_free), not is_filter, costs)

    found = interruptibly(work, settings.shows_progress)
    new_warnings = [text for text in found.warnings if text not in prepared.warnings]
    warn(new_warnings)
    found.warnings = prepared.warnings + new_warnings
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

    `frames` is an array (n, height, width), any iterable of pictures or paths, a folder, a video or a TIFF stack. A
    picture may be in colour (RGB), of uint16, of floats from 0 to 1, or from Pillow. `truth` is a folder, whose files
    are paired with the frames by name or number, or has a true mask, or None, for each frame. `clean` may also be a
    circuit, or a list of stages.
    """
    loaded, stages = load(circuit), Stages(settings, load)
    chosen = Settings(stages.keywords, SEGMENT_KEYWORDS | {"circuit", "background", "truth"})
    return _run(c.segment, loaded._prepared(chosen, ("threshold",)), chosen, stages, frames, truth, background)


def score(masks: Any, truth: Any, **settings: Any) -> dict[str, float]:
    """Scores masks from anywhere against true ones, as `segment` does, pooled over the masks that have a truth.

    Both are given as `segment`'s frames and truth are. A pixel is set from half of full scale up, or at 1 in a mask
    of 0 and 1. Masks in memory are numbered from `first_frame`.
    """
    options = Settings(settings, SCORE_KEYWORDS).options()
    frames = Frames(masks, truth, options, is_filter=False)
    result = awaited(made_by, c.score_masks, c.result_free, options, frames.handle)
    warn(texts_of(result))
    return rows_of(c.result_totals(result))[0]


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
    chosen = Settings(settings, FILTER_KEYWORDS | COST_KEYWORDS | {"circuit", "truth"})
    return _run(c.filter, loaded._prepared(chosen), chosen, Stages({}, load), pictures, truth, None)
