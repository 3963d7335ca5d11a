"""Keeps two studies out of one table. A seed fixes every result, so a stored call that is computed again and gives
other numbers shows that something has changed, whatever it is."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from ._messages import warn
from ._store import Store, StoredCall
from ._sweep_calls import Call, call_key, spelling_of, text_of
from ._sweep_csv import NUMBER, TextRow
from ._sweep_reads import Reads, changed_reads, text_of_reads

MOST_PROBES = 8
# These say where a row was made, and would make equal sweeps differ.
OF_THE_MACHINE = ("version", "engine", "seconds")

Compute = Callable[[Iterable[str]], Iterator[tuple[str, list[TextRow]]]]


def _is_same(stored: str, fresh: str) -> bool:
    """A spreadsheet may have respelt the stored cell, or rounded it to six digits or more."""
    if stored == fresh or (fresh in ("True", "False") and stored.title() == fresh):
        return True
    if not (NUMBER.fullmatch(stored.strip()) and NUMBER.fullmatch(fresh)):
        return stored.split() == fresh.split()
    old, new = Decimal(stored), Decimal(fresh)
    if old == new or not (old.is_finite() and new.is_finite()) or fresh.lstrip("-").isdigit():
        return old == new
    n_digits = len(old.as_tuple().digits)
    is_rounded = n_digits >= 6 and Decimal(f"{new:.{n_digits - 1}e}") == old
    return is_rounded or math.isclose(old, new, rel_tol=1e-12)


def _difference(stored: list[TextRow], fresh: list[TextRow], settings: Call, may_add_columns: bool) -> str:
    """The first result that differs, in words, or else nothing."""
    if len(stored) != len(fresh):
        return f"the number of rows was {len(stored)} and is now {len(fresh)}"
    for old, new in zip(stored, fresh, strict=True):
        for name, cell in new.items():
            is_compared = name not in (*settings, *OF_THE_MACHINE, "warning") and (name in old or not may_add_columns)
            if is_compared and not _is_same(old.get(name, ""), cell):
                return f"{name} was {old.get(name) or 'empty'} and is now {cell or 'empty'}"
    return ""


def _numbers_in(version: str) -> list[int]:
    return [int(part) for part in version.split(".")] if re.fullmatch(r"\d+\.\d+\.\d+", version) else []


def _probes_among(keys: list[str], calls: dict[str, Call]) -> list[str]:
    """The first and the last call, and others to try each value that is no number, as those often choose what runs."""
    probes: list[str] = []
    tried: set[tuple[str, str]] = set()
    for place, key in enumerate([keys[0], keys[-1], *keys]):
        choices = {(name, value.stored) for name, value in calls[key].items() if isinstance(value.stored, str)}
        if key not in probes and len(probes) < MOST_PROBES and (place < 2 or choices - tried):
            probes.append(key)
            tried |= choices
    return probes


class Resumption:
    """Matches a sweep's calls with the stored ones. `done` has those that count as finished, by key."""

    def __init__(self, store: Store, calls: dict[str, Call], reads: Reads, version: str) -> None:
        self._store, self._calls, self._reads, self._version = store, calls, reads, version
        store.restore_case(next(iter(calls.values())))
        stored = {call.key: call for call in store.calls if not call.superseded}
        self._match_by_names(stored)
        self.done = {key: stored[key] for key in calls if key in stored}
        studies = [int(float(call.study)) for call in store.calls if NUMBER.fullmatch(call.study)]
        self._study = str(max(studies, default=0) + 1)
        self._reads_text = text_of_reads(reads)

    def _is_older(self, call: StoredCall) -> bool:
        return _numbers_in(call.version) < _numbers_in(self._version)

    def _match_by_names(self, stored: dict[str, StoredCall]) -> None:
        """The keys of release 1.1.0 hold other digests of circuits and networks, and its cells only their names."""
        unmatched = [call for key, call in stored.items() if key not in self._calls and call.version == "1.1.0"]
        if not unmatched:
            return
        names = list(next(iter(self._calls.values())))
        by_names = {
            call_key({name: value.name for name, value in call.items()}): key
            for key, call in self._calls.items()
            if any(value.name != value.stored for value in call.values())
        }
        for call in reversed(unmatched):
            cells = {name: call.rows[0].get(name, "") for name in names}
            labels = {name: _label_in(cell) for name, cell in cells.items()}
            if key := by_names.get(call_key(labels)):
                stored.setdefault(key, call)

    def _refusal(self, changed: list[str], finding: str = "") -> ValueError:
        cause = " and ".join(changed) or "the function, something that it reads, or a stored cell"
        advice = "" if changed else ", or give repeatable=False if the function's results differ from call to call"
        return ValueError(
            f"{self._store.path} holds another study: {cause} {'have' if changed[1:] else 'has'} changed{finding}. "
            f"Use a new file{advice}"
        )

    def _changed_reads(self, calls: Iterable[StoredCall]) -> list[str]:
        texts = {call.reads for call in calls if not call.superseded and not self._is_older(call)}
        return sorted({name for text in texts for name in changed_reads(text, self._reads)})

    def check(self, compute: Compute | None) -> None:
        """Refuses a file of another study. `compute` gives the rows of some calls, if they are repeatable."""
        current = {key: call for key, call in self.done.items() if not self._is_older(call)}
        changed = self._changed_reads(current.values() if current else self._store.calls)
        if changed and not (compute and current):
            raise self._refusal(changed)
        if compute:
            self._probe(current, compute, changed)
            self._recompute_older(compute)

    def _probe(self, current: dict[str, StoredCall], compute: Compute, changed: list[str]) -> None:
        """Rows that were stored with none in common have not been compared, so each such group has its own probes.

        A change to what the function reads may be harmless, but only computing every call again can show that.
        """
        groups: dict[str, list[str]] = {}
        for key, call in current.items():
            groups.setdefault(call.study, []).append(key)
        probes = [key for keys in groups.values() for key in _probes_among(keys, self._calls)]
        for key, rows in compute(dict.fromkeys([*probes, *current] if changed else probes)):
            if difference := _difference(current[key].rows, rows, self._calls[key], may_add_columns=False):
                place = ", ".join(f"{name}={text_of(value.label)}" for name, value in self._calls[key].items())
                raise self._refusal(changed, f". For {place}, {difference}")
        self._study = next(iter(groups), self._study)
        if changed or len(groups) > 1:
            # Calls outside this sweep were not computed, so they keep the digests that they were made with.
            for call in current.values():
                call.reads = self._reads_text
            for call in self._store.calls:
                call.study = self._study if call.study in groups and not self._is_older(call) else call.study
            self._store.note_change()

    def _recompute_older(self, compute: Compute) -> None:
        """A correction may change any row of an older release, so all are computed again, once."""
        older = {key: call for key, call in self.done.items() if self._is_older(call)}
        reasons = []
        for key, rows in compute(older):
            old = older[key]
            if difference := _difference(old.rows, rows, self._calls[key], may_add_columns=True):
                old.superseded = f"does not reproduce in {self._version}: {difference}"
                reasons.append(difference)
                self.done[key] = self._stored(key, rows)
                self._store.note_change(self.done[key])
            else:
                old.rows = [
                    kept | {name: cell for name, cell in new.items() if not kept.get(name)}
                    for kept, new in zip(old.rows, rows, strict=True)
                ]
                old.key, old.version, old.reads, old.study = key, self._version, self._reads_text, self._study
                self._store.note_change()
        if reasons:
            counts = f"{len(reasons)} of the {len(older)} calls that an older release stored in {self._store.path}"
            warn([f"{counts} give other results now ({reasons[0]}); their rows are marked superseded, and replaced"])

    def _stored(self, key: str, rows: list[TextRow]) -> StoredCall:
        return StoredCall(key, rows, self._version, self._reads_text, self._study)

    def add(self, key: str, rows: list[TextRow]) -> None:
        self.done[key] = self._stored(key, rows)
        self._store.add(self.done[key])


def _label_in(cell: str) -> str:
    """The spelling of the setting that a cell shows."""
    if cell.title() in ("True", "False"):
        return cell.lower()
    return spelling_of(float(cell)) if NUMBER.fullmatch(cell) and not cell.lstrip("-").isdigit() else cell
