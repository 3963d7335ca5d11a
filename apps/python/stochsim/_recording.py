"""Runs a circuit's function against the recording of its last build.

Nothing but running a function shows what it would build now, so it runs in every call of the circuit. While its
requests are those of the recording, it gets the recorded results and the library is not called. At the first
difference the library gets the requests so far, and from there on the circuit is built as usual. Either way the
function runs exactly once.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._items import Curve, Items, frozen, value_of
from ._messages import users_frame
from ._model import PythonModel
from ._native import NULL, Handle, c, encode, ffi, made_by, owned
from ._parts import Part, Wire
from ._settings import Settings

T = TypeVar("T")
# The name of one of the builder's calls, its arguments that are not items, and then its frozen ones.
Request = tuple[Any, ...]


class RecordedCall(NamedTuple):
    request: Request
    result: Any
    line: int


def _parts_in(result: Any) -> Iterator[Part]:
    if isinstance(result, Part):
        yield result
    elif isinstance(result, tuple):
        for member in result:
            yield from _parts_in(member)


class Recording:
    """The calls that built a circuit. `remembered` has the results of slow work beside them, such as a module."""

    def __init__(self) -> None:
        self.calls: list[RecordedCall] = []
        self.remembered: dict[Hashable, Any] = {}

    def contents(self) -> list[Any]:
        """The requests as plain values. Parts are numbered as they came, since the library's numbers may change."""
        parts = (part for call in self.calls for part in _parts_in(call.result))
        serials = {part: serial for serial, part in enumerate(parts)}

        def plain(value: Any) -> Any:
            if isinstance(value, tuple | list):
                return [plain(member) for member in value]
            if isinstance(value, Curve):
                return value.samples.astype("<f4").tobytes()
            if isinstance(value, Part):
                return {"part": serials[value]}
            if value is NULL:
                return None
            return float(value) if isinstance(value, int) else value

        return [plain(call.request) for call in self.calls]


class Builder:
    """Serves one run of a circuit's function."""

    def __init__(self, name: str, settings: Settings, last: Recording | None) -> None:
        self._name, self._settings, self._last = name, settings, last or Recording()
        self._expected, self._n_matched = self._last.calls, 0
        self._handle: Handle | None = None
        self._own_parts: set[Part] = set()
        self.recording = Recording()
        self.model: PythonModel | None = None
        self.exact_function: Callable[..., Any] | None = None
        self.is_open = True

    def call(self, name: str, leading: tuple[Any, ...], *arguments: Any) -> Any:
        """Makes the library's call of this name. `leading` has its arguments between the builder and the items."""
        result = self._answer((name, leading, *map(frozen, arguments)))
        return result.copy() if type(result) is np.ndarray else result

    def add_gate(self, name: bytes, a: Any, b: Any) -> Wire:
        """The same as `call` for a gate of two inputs, of which a large circuit has many, in less time."""
        ports = (c.ITEM_LIST, [a, b], 0) if type(a) is type(b) is Wire else frozen([a, b])
        wire: Wire = self._answer(("add_element", (name,), ports, None))
        return wire

    def remember(self, key: Hashable, make: Callable[[], T], is_current: Callable[[T], bool]) -> T:
        """What `make` gave for this key in the last run, if that is still current, and otherwise what it gives now."""
        known: T | None = self.recording.remembered.get(key, self._last.remembered.get(key))
        self.recording.remembered[key] = found = known if known is not None and is_current(known) else make()
        return found

    def finish(self) -> Handle | None:
        """The library's circuit, or None if it would be the one that was recorded."""
        if self._handle is None and 0 < self._n_matched == len(self._expected):
            self._last.remembered = self.recording.remembered
            return None
        return made_by(c.builder_finish, c.circuit_free, self._handle or self._start())

    def _answer(self, request: Request) -> Any:
        index = self._n_matched
        if index < len(self._expected) and (call := self._expected[index])[0] == request:
            self._n_matched = index + 1
            return call[1]
        handle, line = self._handle or self._start(), users_frame()[1]
        return self._record(RecordedCall(request, self._issue(handle, request, line), line))

    def _start(self) -> Handle:
        """Gives a new builder the calls that matched. The function holds their results, so those stay in use."""
        options = self._settings.for_building().options()
        self._handle = owned(c.builder_new(encode(self._name), options), c.builder_free)
        matched, self._expected = self._expected[: self._n_matched], []
        for call in matched:
            self._issue(self._handle, call.request, call.line)
            self._record(call)
        return self._handle

    def _record(self, call: RecordedCall) -> Any:
        self.recording.calls.append(call)
        self._own_parts.update(_parts_in(call.result))
        return call.result

    def _issue(self, handle: Handle, request: Request, line: int) -> Any:
        name, leading, *arguments = request
        items, n_columns = Items(handle, self._own_parts), ffi.new("size_t *")
        if name == "set_model":
            self.model = PythonModel()
            leading = (self.model.callback, NULL, NULL)
        elif name == "add_module":
            leading = (leading[0].handle, leading[1])
        elif name == "read_data":
            leading = (*leading, n_columns)
        given = [items.of(argument) for argument in arguments]
        c.builder_set_line(handle, line)
        item = getattr(c, name)(handle, *leading, *given)
        c.builder_status(handle)
        result: Any = None if item is None else value_of(item)
        is_table = name == "read_data" and 1 < n_columns[0] < result.size
        return result.reshape(-1, n_columns[0]) if is_table else result
