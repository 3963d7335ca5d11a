"""A sweep's CSV file. One call's rows are added in one write, and say how many they are, so a kill loses none that
was finished and leaves none half done."""

import csv
import fcntl
import io
import itertools
import os
import tempfile
from pathlib import Path

KEY, N_ROWS = "sweep_key", "sweep_rows"
TextRow = dict[str, str]


def _csv_text(columns: list[str], rows: list[TextRow], with_header: bool = True) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    if with_header:
        writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


class Store:
    """With no path, the rows are only kept in memory."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.rows: dict[str, list[TextRow]] = {}
        self._columns: list[str] = []
        self._path = None if path is None else Path(path).resolve()
        self._file: io.BufferedRandom | None = None
        self._is_tidy = False
        if self._path:
            self._hold(self._path.open("ab+"))
            self._read(self._path)

    def _hold(self, file: io.BufferedRandom) -> None:
        """A lock of this kind is not inherited, so workers that outlive a killed sweep do not hold it."""
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            file.close()
            raise RuntimeError(f"{self._path}: another sweep is writing this file") from None
        self.close()
        self._file = file

    def _read(self, path: Path) -> None:
        assert self._file
        self._file.seek(0)
        data = self._file.read()
        text = data[: data.rfind(b"\n") + 1].decode("utf-8-sig")
        while text.count('"') % 2:
            text = text[: text.rfind("\n", 0, -1) + 1]
        reader = csv.DictReader(io.StringIO(text, newline=""))
        self._columns = list(reader.fieldnames or [])
        if data and not {KEY, N_ROWS} <= set(self._columns):
            self.close()
            raise ValueError(f"{path}: was not written by sc.sweep, or has lost its column {KEY}; choose another name")
        for row in reader:
            if None in row or None in row.values():
                self.close()
                raise ValueError(f"{path}: line {reader.line_num} does not have a cell for each column")
            self.rows.setdefault(row[KEY], []).append(row)
        self.rows = {key: rows for key, rows in self.rows.items() if len(rows) == float(rows[0][N_ROWS])}

    def _write_anew(self, path: Path) -> None:
        descriptor, temporary = tempfile.mkstemp(".tmp", f".{path.name}.", path.parent)
        file = open(descriptor, "ab+")  # noqa: SIM115
        try:
            file.write(_csv_text(self._columns, list(itertools.chain(*self.rows.values()))).encode())
            file.flush()
            os.fsync(descriptor)
            os.fchmod(descriptor, path.stat().st_mode)
            self._hold(file)
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)

    def add(self, key: str, rows: list[TextRow]) -> None:
        self.rows[key] = rows = [row | {KEY: key, N_ROWS: str(len(rows))} for row in rows]
        added = [name for name in dict.fromkeys(itertools.chain(*rows)) if name not in self._columns]
        self._columns += added
        if self._path and (added or not self._is_tidy):
            self._write_anew(self._path)
            self._is_tidy = True
        elif self._file:
            self._file.write(_csv_text(self._columns, rows, with_header=False).encode())
            self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
