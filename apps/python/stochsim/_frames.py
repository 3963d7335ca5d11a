"""Hands users' pictures to the library, which turns them into grey levels as it does for files."""

import os
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from ._arrays import Array, as_array, pointer_to, require, view_of
from ._messages import warn
from ._native import NULL, Handle, Pointer, c, callback, decode, each, encode, ffi, made_by, new, owned

_NO_MORE = object()


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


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
    """The pictures of a sequence, or of a Pillow image with pages. A single picture or path becomes a list of one.

    With `may_be_one`, an array of three axes whose last has 1, 3 or 4 members is one picture with channels.
    """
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


def _are_paths(pictures: Iterable[Any]) -> bool:
    return isinstance(pictures, list | tuple) and bool(pictures) and all(map(is_path, pictures))


class Frames:
    """The library's frames. Files are decoded ahead by its threads, and other pictures are pulled as it needs them.

    `truth` is a path, whose pictures the library pairs with the frames, or else has a member for each frame.
    """

    def __init__(self, given: Any, truth: Any, options: Handle, is_filter: bool, are_kept: bool = False) -> None:
        self.handle, self._options = owned(c.frames_new(), c.frames_free), options
        self._footage = made_by(c.footage_new, c.footage_free, options, not is_filter)
        self._first_position, self._is_colour = (c.options_whole(options, name) for name in (b"first-frame", b"colour"))
        self.n_added, self._is_added = 0, ffi.new("bool *")
        pictures = pictures_in(given, is_filter)
        self._pictures: Iterator[Any] | None = None  # It stays None if the library has listed them.
        if _are_paths(pictures):
            if is_path(given):
                os.stat(given)  # A mistyped name raises Python's own error.
            paths = [ffi.new("char[]", encode(os.fspath(path))) for path in pictures]
            c.list_frames(self._footage, paths, len(paths), True)
            self.count: int | None = c.count_listed_frames(self._footage) or None
        else:
            self._pictures, self.count = iter(pictures), len(pictures) if isinstance(pictures, Sized) else None
        self._truths = self._truths_in_order(truth, is_filter)
        warn(decode(note) for note in each(c.footage_note_at, self._footage))
        self._puller = callback("frame_puller", self._pull, on_failure=c.INVALID)
        if are_kept or (self._pictures is None and self.count):
            while self._add_next():
                pass
        else:
            c.pull_frames(self.handle, self._puller, NULL, truth is not None)
            c.expect_frames(self.handle, self.count or 0)

    def _truths_in_order(self, truth: Any, is_filter: bool) -> Iterator[Any] | None:
        """Frames in memory have no names, so they take a folder's pictures in order if there is one for each."""
        if not is_path(truth):
            return None if truth is None else iter(pictures_in(truth, is_filter))
        c.list_truths(self._footage, encode(os.fspath(truth)))
        paths = [os.fsdecode(ffi.string(path)) for path in each(c.listed_truth_at, self._footage)]
        return iter(paths) if self._pictures is not None and len(paths) == self.count else None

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

    def _add_frame(self) -> bool:
        if self._pictures is None:
            c.add_listed_frame(self._footage, self.handle, self._is_added)
            return bool(self._is_added[0])
        picture = next(self._pictures, _NO_MORE)
        if picture is not _NO_MORE:
            self.add(c.AS_FRAME, picture, f"frames[{self.n_added}]")
        return picture is not _NO_MORE

    def _add_next(self) -> bool:
        is_added = self._add_frame()
        if self._truths is None and is_added:
            c.add_listed_truth(self._footage, self.handle)
        elif self._truths is None:
            c.check_pairing(self._footage)
        elif is_added == ((truth := next(self._truths, _NO_MORE)) is _NO_MORE):
            raise ValueError("truth must have a picture, or None, for each frame, the first ones too")
        elif is_added and truth is not None:
            self.add(c.AS_TRUTH, truth, f"truth[{self.n_added}]")
        self.n_added += is_added
        return is_added

    def read(self, index: int) -> Array:
        """A frame's grey levels. Ask for the frames in order."""
        picture = new("picture")
        c.read_frame(self.handle, self._options, index, picture)
        if not picture.pixels:
            raise ValueError(f"there is no frame {index}; give the frames that the result was made from")
        levels = view_of(picture.pixels, (picture.height, picture.width), np.uint8).copy()
        c.picture_free(picture)
        return levels

    def _pull(self, *_: Pointer) -> Any:
        self._add_next()
        return c.OK
