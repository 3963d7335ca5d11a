"""Errors and warnings."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from ._native import NOT_FOUND, c, encode

_OWN_FOLDER = str(Path(__file__).parent)


class StochsimWarning(UserWarning):
    """The simulator doubts a set-up, or has something to say of its input."""


class UnknownNameError(TypeError, ValueError):
    """A keyword, parameter, input or wire that does not exist."""


def unknown_name(what: str, typed: object, known: Iterable[str], advice: str = "") -> UnknownNameError:
    names = list(known)
    distance, nearest = min(
        ((c.name_distance(encode(str(typed)), encode(name)), name) for name in names), default=(NOT_FOUND, "")
    )
    listed = ", ".join(names[:30]) + ", ..." * (len(names) > 30)
    hint = f"did you mean {nearest!r}?" if distance != NOT_FOUND else f"there are {listed or 'none'}"
    return UnknownNameError(f"unknown {what} {typed!r}; {hint}" + (f" ({advice})" if advice else ""))


def users_frame() -> tuple[int, int]:
    """Finds the user's own code on the stack, and gives its depth from the caller and its line."""
    frame, depth = sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_OWN_FOLDER):
        frame, depth = frame.f_back, depth + 1
    return depth, frame.f_lineno


def warn(texts: Iterable[str]) -> None:
    for text in texts:
        warnings.warn(text, StochsimWarning, stacklevel=users_frame()[0])
