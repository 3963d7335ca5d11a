"""The C library, through cffi, which releases the GIL for each call.

The declarations come from the public headers when the package is built. Names lose their prefix here: `c.count` is
stochsim_count, `c.MAX_LENGTH` is STOCHSIM_MAX_LENGTH, and `new("monitor")` makes a stochsim_monitor.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any, TypeAlias

try:
    from ._declarations import ffi as _ffi
except ModuleNotFoundError as cause:
    raise ImportError("stochsim needs cffi; install it, and for a build in place, run make again") from cause

Pointer: TypeAlias = Any  # To C memory. It also gives a structure's members.
Handle: TypeAlias = Any  # A pointer that frees its C object once it is no longer used.

ffi: Any = _ffi
NULL: Pointer = ffi.NULL
NOT_FOUND = int(ffi.cast("size_t", -1))

_ERROR = ffi.typeof("stochsim_error *")
_pending = threading.local()


def decode(text: Pointer) -> str:
    decoded: str = ffi.string(text).decode(errors="backslashreplace")
    return decoded


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected text, not {type(text).__name__}")
    if "\0" in text:
        raise ValueError(f"{text!r} has a null character")
    return text.encode(errors="surrogateescape")


class _Checked:
    """A call that returns a status. It supplies the last argument, the error, and raises any failure."""

    def __init__(self, function: Any) -> None:
        self.function = function

    def __call__(self, *arguments: object) -> None:
        error = ffi.new(_ERROR)
        status = self.function(*arguments, error)
        if status != c.OK:
            kind = {c.INVALID: ValueError, c.NO_MEMORY: MemoryError}.get(status, RuntimeError)
            raise vars(_pending).pop("failure", None) or kind(decode(error.message))


class _Library:
    def __init__(self, path: Path) -> None:
        # The library's threads may outlast Python's objects at exit, so it is never unloaded.
        self._library = ffi.dlopen(str(path), os.RTLD_NOW | os.RTLD_NODELETE)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._library, ("STOCHSIM_" if name.isupper() else "stochsim_") + name)
        if not name.isupper():
            kind = ffi.typeof(found)
            if kind.result.cname == "stochsim_status" and kind.args[-1:] == (_ERROR,):
                found = _Checked(found)
        setattr(self, name, found)
        return found


c: Any = _Library(Path(__file__).with_name("libstochsim.so"))


def new(structure: str, **members: object) -> Pointer:
    """The other members are zero. It does not keep alive what its members point to."""
    return ffi.new(f"stochsim_{structure} *", members)


def members_of(structure: Pointer) -> dict[str, Any]:
    return {name: getattr(structure, name) for name, _ in ffi.typeof(structure).item.fields}


def union_in(structure: Any) -> Pointer:
    """The member `as` of a cell or an item, which the caller keeps alive."""
    name = ffi.typeof(structure).cname.removeprefix("struct ")
    return ffi.cast(f"{name}_union *", ffi.addressof(structure, "as_integer"))


def owned(made: Pointer, free: Callable[[Pointer], None], *needs: object) -> Handle:
    """Takes over a new C object. The handle keeps `needs` alive, since the object may point to them."""
    if not made:
        raise MemoryError
    return ffi.gc(made, lambda made, _needs=needs: free(made))


def made_by(make: _Checked, free: Callable[[Pointer], None], *arguments: object, needs: object = None) -> Handle:
    """Makes a call that gives a new object through its next argument. The handle keeps these and `needs` alive."""
    place = ffi.new(ffi.typeof(make.function).args[-2])
    make(*arguments, place)
    return owned(place[0], free, arguments, needs)


def _keep_failure(_: type, failure: BaseException, traceback: TracebackType) -> None:
    _pending.failure = failure.with_traceback(traceback)


def callback(kind: str, function: Callable[..., object], on_failure: object = None) -> Pointer:
    """A Python function for the library to call, which the caller keeps alive.

    An exception cannot pass through C. The callback returns `on_failure`, and the call that then fails raises it.
    """
    handling = {} if on_failure is None else {"error": on_failure, "onerror": _keep_failure}
    return ffi.callback(f"stochsim_{kind} *", function, **handling)


def visited_pairs(each_pair: Callable[..., object], *arguments: object) -> list[tuple[str, str]]:
    """The pairs of texts that a call gives to its visitor, such as each site's name and class."""
    pairs = []
    visit = callback("site_visitor", lambda _, first, second: pairs.append((decode(first), decode(second))))
    each_pair(*arguments, visit, NULL)
    return pairs


def each(member_at: Callable[..., Pointer], *arguments: object) -> Iterator[Pointer]:
    """The members of a list, from a call that gives NULL past its end."""
    return itertools.takewhile(bool, (member_at(*arguments, index) for index in itertools.count()))


_libc = ffi.dlopen(None)


def written_by(write: Callable[..., object], n_files: int = 1) -> list[str]:
    """The texts that a call writes to its FILE arguments."""
    buffers = [(ffi.new("char **"), ffi.new("size_t *")) for _ in range(n_files)]
    files = [_libc.open_memstream(text, size) for text, size in buffers]
    try:
        if all(files):
            write(*files)
    finally:
        are_whole = [bool(file) and not (_libc.ferror(file) | _libc.fclose(file)) for file in files]
        texts = [decode(text[0]) if text[0] else "" for text, _ in buffers]
        for text, _ in buffers:
            _libc.free(text[0])
    if not all(are_whole):
        raise MemoryError
    return texts
