"""Tells whether the files that something was made from have changed since."""

import hashlib
import time
from collections.abc import Iterable
from os import fsdecode
from pathlib import Path

from ._native import Pointer, ffi


def _digest_of_file(path: Path) -> bytes | None:
    try:
        return hashlib.sha256(path.read_bytes()).digest()
    except OSError:
        return None


class FilesRead:
    """The contents of some files that the library has read since `start_ns`."""

    def __init__(self, paths: Iterable[Pointer] = (), start_ns: int = 0) -> None:
        self._digests: dict[Path, bytes | None] = {}
        for path in (Path(fsdecode(ffi.string(text))) for text in paths):
            digest = _digest_of_file(path)
            # The library may have seen the older contents of a file that was written meanwhile.
            is_in_doubt = digest is not None and start_ns <= path.stat().st_mtime_ns <= time.time_ns()
            self._digests[path] = b"" if is_in_doubt else digest

    def are_unchanged(self) -> bool:
        return all(_digest_of_file(path) == digest for path, digest in self._digests.items())
