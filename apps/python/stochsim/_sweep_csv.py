"""The text of a sweep's file. It is written as the command writes CSV, and read as a spreadsheet may have saved it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

KEY, N_ROWS = "sweep_key", "sweep_rows"
KEY_LENGTH = 21
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|-?inf")
NUMBER_WITH_COMMA = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")
TextRow = dict[str, str]


def _is_formula(text: str) -> bool:
    """Apostrophes in front do not count, so that a text which looks escaped is escaped too, and reads back the same."""
    bare = text.lstrip("'")
    return bare.startswith(tuple("=+-@\t\r")) and not NUMBER.fullmatch(bare)


def _written(text: str) -> str:
    text = "'" + text if _is_formula(text) else text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,"\r\n ;\t]', text) else text


def unescaped(text: str) -> str:
    return text.removeprefix("'") if _is_formula(text) else text


def lines_of(rows: Iterable[Iterable[str]]) -> bytes:
    return "".join(",".join(map(_written, row)) + "\r\n" for row in rows).encode()


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it ends."""
    is_padded = bool(re.search(rf'{delimiter} +"?{KEY}', text, re.IGNORECASE))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=is_padded)
    return ((reader.line_num, cells) for cells in reader if "".join(cells).strip())


def _delimiter_of(text: str) -> str:
    for delimiter in ",;\t":
        names = next((cells for _, cells in _records(text, delimiter)), list[str]())
        if {KEY, N_ROWS} <= {name.strip().lower() for name in names}:
            return delimiter
    found = re.search(rf"{KEY}\W+{N_ROWS}|{N_ROWS}\W+{KEY}", text, re.IGNORECASE)
    if found and (n_above := len(text[: found.end()].splitlines()) - 1):
        raise ValueError(f"its header is on line {n_above + 1}; delete the lines above that")
    if found:
        raise ValueError("its cells must be separated by commas, semicolons or tabs")
    raise ValueError(f"was not written by sc.sweep, or has lost its column {KEY} or {N_ROWS}; choose another name")


def _text_in(data: bytes) -> str:
    """A kill may have cut the last character in two."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as cause:
        if cause.reason == "unexpected end of data":
            return data.decode("utf-8-sig", "ignore")
        raise ValueError("is not UTF-8 text; save it as CSV in UTF-8, or choose another name") from None


def _row_of(names: list[str], cells: list[str], line: int) -> TextRow:
    if any(cells[len(names) :]) or any(names[len(cells) :]):
        raise ValueError(f"line {line} has {len(cells)} cells, but the header has {len(names)}")
    row = {name: cell for name, cell in zip(names, cells, strict=False) if name or cell}
    row[KEY] = row[KEY].strip().lower()
    if len(row[KEY]) != KEY_LENGTH or not NUMBER.fullmatch(row[N_ROWS].strip()):
        raise ValueError(f"line {line} has lost its {KEY} or {N_ROWS}, or is no row of a sweep")
    return row


def _use_decimal_points(records: list[tuple[int, list[str]]]) -> None:
    """A spreadsheet that writes decimal commas does so in every number."""
    if not any("." in cell and NUMBER.fullmatch(cell) for _, cells in records for cell in cells):
        for _, cells in records:
            cells[:] = [cell.replace(",", ".") if NUMBER_WITH_COMMA.fullmatch(cell) else cell for cell in cells]


def read_rows(data: bytes) -> tuple[list[TextRow], bool]:
    """The rows, still escaped, and whether the header's case was changed; its names are then in lower case.

    A last row that a kill has cut short is left out.
    """
    text = re.sub(r"\Asep=.[\r\n]", "\n", _text_in(data))
    if not text.strip():
        return [], False
    usual_limit = csv.field_size_limit(len(text))
    try:
        delimiter = _delimiter_of(text)
        (_, names), *records = _records(text, delimiter)
    except csv.Error as cause:
        raise ValueError(f"is not a CSV file ({cause}); choose another name") from None
    finally:
        csv.field_size_limit(usual_limit)
    if KEY not in names:
        names = [name.strip() for name in names]
    has_lost_case = KEY not in names
    names = [name.lower() for name in names] if has_lost_case else names
    for name in {name for name in names if name and names.count(name) > 1}:
        raise ValueError(f"has two columns called {name!r}")
    if delimiter != ",":
        _use_decimal_points(records)
    rows = [_row_of(names, cells, line) for line, cells in records[:-1]]
    for line, cells in records[-1:]:
        try:
            rows.append(_row_of(names, cells, line))
        except ValueError:
            ends_in_quotes = text.count('"') % 2 and not re.search(r"x[0-9a-f]{20}", cells[-1])
            if text.endswith(("\r", "\n")) and not ends_in_quotes:
                raise
    return rows, has_lost_case
