"""Hands users' pictures to the library, which turns them into grey levels as it does for files."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sized
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array, as_array, pointer_to, require
from ._native import NULL, Pointer, c, callback, encode, new, owned

PICTURE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pbm", ".pnm")
_NO_MORE = object()


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def may_hold_many(given: Any) -> bool:
    """Whether it names one file that could be a video or a stack of pages."""
    is_file = is_path(given) and os.path.isfile(given)
    return is_file and Path(given).suffix.lower() not in set(PICTURE_EXTENSIONS) - {".tif", ".tiff"}


def _is_pillow(given: object) -> bool:
    return hasattr(given, "getbands")


def samples_of(picture: Any, name: str) -> Array:
    """The picture's samples of 8 or 16 bits, indexed by row, column and channel."""
    is_deep = _is_pillow(picture) and picture.mode.startswith("I")
    if _is_pillow(picture) and not is_deep and picture.mode not in ("L", "F"):
        picture = picture.convert("RGBA")
    array = as_array(picture, name)
    if array.ndim not in (2, 3) or not array.size or array.shape[2:] > (4,):
        raise ValueError(f"{name} must have the shape (height, width) or (height, width, channels), not {array.shape}")
    if array.dtype.kind == "f":
        require((array >= 0) & (array <= 1), array, name, "from 0 to 1, as it is not of whole numbers")
        array, is_deep = np.rint(array.astype(float) * 65535), True
    elif array.dtype.kind == "b":
        array = array * np.uint8(255)
    elif array.dtype.str[1:] == "u2":
        is_deep = True
    elif array.dtype != np.uint8:
        most = 65535 if is_deep else 255
        require((array >= 0) & (array <= most), array, name, f"from 0 to {most} (16 bits go in uint16)")
    array = np.atleast_3d(array)
    return np.ascontiguousarray(array[..., : 3 if array.shape[2] >= 3 else 1], ">u2" if is_deep else np.uint8)


def pictures_in(given: Any, may_be_one: bool) -> Iterable[Any]:
    """The pictures of a sequence, a folder or a Pillow image with pages. A single picture becomes a list of one.

    With `may_be_one`, an array of three axes whose last has 1, 3 or 4 members is one picture with channels.
    """
    if is_path(given) and stat.S_ISDIR(os.stat(given).st_mode):
        paths = [
            path for path in Path(given).iterdir() if path.suffix.lower() in PICTURE_EXTENSIONS and path.name[0] != "."
        ]
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(30), path.name))
    if _is_pillow(given) and getattr(given, "n_frames", 1) > 1:
        from PIL import ImageSequence

        return (page.copy() for page in ImageSequence.Iterator(given))
    given = as_array(given, "frames") if hasattr(given, "detach") else given
    shape = tuple(getattr(given, "shape", ()))
    is_of_rows = isinstance(given, list) and bool(given) and isinstance(given[0], list) and np.ndim(given[0]) == 1
    is_in_colour = may_be_one and len(shape) == 3 and shape[2] in (1, 3, 4)
    pictures: Iterable[Any] = (
        [given] if is_path(given) or _is_pillow(given) or len(shape) == 2 or is_of_rows or is_in_colour else given
    )
    return pictures


def check_numbers_agree(frames: Iterable[Any], truths: Iterable[Any]) -> None:
    """A folder's true masks are paired with the frames in order. This refuses them if their numbers disagree."""
    for pair in zip(frames, truths, strict=False):
        numbers = [{int(digits) for digits in re.findall(r"\d+", Path(path).stem)} for path in pair if is_path(path)]
        if len(numbers) == 2 and all(numbers) and not numbers[0] & numbers[1]:
            raise ValueError(
                f"{pair[1]} would be the truth of {pair[0]}; give a list, with None for frames without one"
            )


class Frames:
    """The library's frames. Files are decoded ahead by its threads, and other pictures are pulled as it needs them."""

    def __init__(
        self,
        pictures: Iterable[Any],
        truths: Iterable[Any] | None,
        first_position: int,
        is_colour: bool,
        are_kept: bool = False,
    ) -> None:
        self.handle = owned(c.frames_new(), c.frames_free)
        self.count = len(pictures) if isinstance(pictures, Sized) else None
        self.n_added, self._first_position, self._is_colour = 0, first_position, is_colour
        self._pictures: Iterator[Any] = iter(pictures)
        self._truths = None if truths is None else iter(truths)
        are_pulled = not are_kept and not (isinstance(pictures, list | tuple) and all(map(is_path, pictures)))
        self._puller = callback("frame_puller", self._pull, on_failure=c.INVALID)
        if are_pulled:
            c.pull_frames(self.handle, self._puller, NULL, truths is not None)
            c.expect_frames(self.handle, self.count or 0)
        while not are_pulled and self._add_next():
            pass

    def add(self, role: int, picture: Any, name: str) -> None:
        add_plain = (c.add_frame, c.add_truth, c.set_background)[role]
        if is_path(picture):
            add_plain(self.handle, encode(os.fspath(picture)), NULL)
            return
        samples = samples_of(picture, name)
        height, width, n_channels = samples.shape
        if role == c.AS_FRAME:
            name = f"frame{self._first_position + self.n_added:06}"
        if samples.dtype == np.uint8 and n_channels == 1 and not self._is_colour:
            add_plain(self.handle, encode(name), new("picture", width=width, height=height, pixels=pointer_to(samples)))
        else:
            header = f"P{5 if n_channels == 1 else 6} {width} {height} {256**samples.itemsize - 1}\n"
            file = header.encode() + samples.tobytes()
            c.add_encoded(self.handle, role, encode(name), file, len(file))

    def _add_next(self) -> bool:
        picture = next(self._pictures, _NO_MORE)
        truth = None if self._truths is None else next(self._truths, _NO_MORE)
        if picture is _NO_MORE and (self._truths is None or truth is _NO_MORE):
            return False
        if picture is _NO_MORE or truth is _NO_MORE:
            raise ValueError("truth must have a picture, or None, for each frame, the first ones too")
        self.add(c.AS_FRAME, picture, f"frames[{self.n_added}]")
        if truth is not None:
            self.add(c.AS_TRUTH, truth, f"truth[{self.n_added}]")
        self.n_added += 1
        return True

    def _pull(self, *_: Pointer) -> Any:
        self._add_next()
        return c.OK
