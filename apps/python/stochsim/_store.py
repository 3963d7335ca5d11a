"""A sweep's stored rows. One call's rows are added in one write, and say how many they are, so a kill loses no call
that was finished and leaves none half done."""

import fcntl
import io
import itertools
import os
import re
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ._sweep_csv import KEY, N_ROWS, TextRow, lines_of, read_rows, unescaped

VERSION, SUPERSEDED, READS, STUDY = "version", "superseded", "sweep_reads", "sweep_study"
# The key is last and has a fixed length, so a row that was cut short always shows it.
OWN_COLUMNS = (VERSION, SUPERSEDED, READS, STUDY, N_ROWS, KEY)
CLASHING = re.compile(f"(in_)*({'|'.join(OWN_COLUMNS)})", re.IGNORECASE)
SECONDS_BETWEEN_REWRITES = 5


@dataclass(eq=False)
class StoredCall:
    """One call's rows, which have its settings and results. The other members are the file's own columns."""

    key: str
    rows: list[TextRow]
    version: str
    reads: str = ""
    study: str = ""
    superseded: str = ""


def _column_for(name: str) -> str:
    return "in_" + name if CLASHING.fullmatch(name) else name


def _name_for(column: str) -> str:
    return column.removeprefix("in_") if CLASHING.fullmatch(column) else column


def _in_todays_format(row: TextRow) -> TextRow:
    """Release 1.1.0 escaped nothing, and had no columns of its own but the key and the number of rows."""
    if STUDY in row:
        return {unescaped(name): unescaped(cell) for name, cell in row.items()}
    renamed = {name if name in (KEY, N_ROWS) else _column_for(name): cell for name, cell in row.items()}
    return renamed | {VERSION: "1.1.0"}


def _calls_in(rows: list[TextRow]) -> list[StoredCall]:
    grouped: dict[tuple[str, str], list[TextRow]] = {}
    for row in rows:
        grouped.setdefault((row[KEY], row.get(SUPERSEDED, "").strip()), []).append(row)
    calls = []
    for (key, superseded), own in grouped.items():
        n_wanted = float(own[0][N_ROWS])
        if not superseded and len(own) < n_wanted and own[-1] is rows[-1]:
            continue  # A kill came in the middle of its write.
        if not superseded and len(own) != n_wanted:
            superseded = f"the call gave {n_wanted:g} rows, but the file had {len(own)}"
        cells = [{_name_for(name): cell for name, cell in row.items() if name not in OWN_COLUMNS} for row in own]
        version, reads, study = (own[0].get(name, "").strip() for name in (VERSION, READS, STUDY))
        calls.append(StoredCall(key, cells, version, reads, study, superseded))
    return calls


class Store:
    """With no path, the rows are only kept in memory. Call `note_change` after changing a stored call."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.calls: list[StoredCall] = []
        self.path = None if path is None else Path(path).resolve()
        self._file: io.BufferedRandom | None = None
        self._written_names: list[str] | None = None  # Rows are appended only under a header that we have written.
        self._names_without_case: set[str] = set()
        self._has_changed, self._written_at = False, time.monotonic()
        if self.path:
            self._read(self.path)

    def _lock(self, file: io.BufferedRandom) -> None:
        """A lock of this kind is not inherited, so workers that outlive a killed sweep do not hold it."""
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            file.close()
            raise RuntimeError(f"{self.path}: another sweep is writing this file") from None

    def _read(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise ValueError(f"{path}: is not a regular file, so it cannot keep a sweep's rows")
        file = path.open("ab+")
        self._lock(file)
        file.seek(0)
        try:
            rows, has_lost_case = read_rows(file.read())
        except ValueError as cause:
            file.close()
            raise ValueError(f"{path}: {cause}") from None
        self._file, self.calls = file, _calls_in([_in_todays_format(row) for row in rows])
        self._names_without_case = set(self._names()) if has_lost_case else set()

    def restore_case(self, names: Iterable[str]) -> None:
        """If the header was saved in capitals, columns get back the spelling of the settings and results named."""
        spellings = {name.lower(): name for name in names if name.lower() in self._names_without_case}
        self._names_without_case -= spellings.keys()
        for call in self.calls if spellings else ():
            call.rows = [{spellings.get(name, name): cell for name, cell in row.items()} for row in call.rows]

    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for call in self.calls for row in call.rows for name in row))

    def _lines_of(self, call: StoredCall, names: list[str]) -> bytes:
        own = call.version, call.superseded, call.reads, call.study, str(len(call.rows)), call.key
        return lines_of([*(row.get(name, "") for name in names), *own] for row in call.rows)

    def _rewrite(self) -> None:
        if not self.path or not self._file:
            return
        names = self._names()
        descriptor, temporary = tempfile.mkstemp(".tmp", f".{self.path.name}.", self.path.parent)
        file = open(descriptor, "ab+")  # noqa: SIM115
        try:
            file.write(lines_of([[*map(_column_for, names), *OWN_COLUMNS]]))
            file.writelines(self._lines_of(call, names) for call in self.calls)
            file.flush()
            os.fsync(descriptor)
            os.fchmod(descriptor, os.fstat(self._file.fileno()).st_mode)
            self._lock(file)
            os.replace(temporary, self.path)
        finally:
            Path(temporary).unlink(missing_ok=True)
        self._file.close()
        self._file, self._written_names = file, names
        self._has_changed, self._written_at = False, time.monotonic()

    def note_change(self, *added: StoredCall) -> None:
        """A change needs the whole file written again, so changes are saved together, with the calls that they add."""
        self.calls += added
        self._has_changed = True
        if time.monotonic() - self._written_at > SECONDS_BETWEEN_REWRITES:
            self._rewrite()

    def add(self, call: StoredCall) -> None:
        self.calls.append(call)
        names = self._written_names
        if self._has_changed or names is None or not set(itertools.chain(*call.rows)) <= set(names):
            self._rewrite()
        elif self._file:
            self._file.write(self._lines_of(call, names))
            self._file.flush()

    def close(self) -> None:
        try:
            if self._has_changed:
                self._rewrite()
        finally:
            if self._file:
                self._file.close()
