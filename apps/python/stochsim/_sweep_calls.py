"""The calls of a sweep: each combination of its settings, with the key that finds its rows in a later process."""

import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sized
from typing import Any, NamedTuple

import numpy as np

from ._settings import as_text
from ._sweep_csv import KEY_LENGTH

MOST_CALLS = 10_000_000


class Value(NamedTuple):
    """One value of a setting."""

    given: Any
    name: object
    """A number, or a text that names a circuit or a network but not its contents."""
    label: object
    """What the table shows: the name, unless another value of the setting has it too."""
    stored: object
    """What the file shows, with a digest of each circuit and network."""


Call = dict[str, Value]


def text_of(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else repr(float(cell))
    return "" if cell is None else str(cell).encode(errors="backslashreplace").decode()


def spelling_of(label: object) -> str:
    """The spelling is the same for equal numbers, such as 0 and 0.0."""
    return as_text(label) or text_of(label)


def has_digest(value: object) -> bool:
    """Whether it is a circuit or a network. Networks are imported late, so this does not name their class."""
    return any(
        kind.__module__.startswith(f"{__package__}.") and "_digest" in vars(kind) for kind in type(value).__mro__
    )


def digest_of_array(value: Any) -> str:
    array = np.asarray(value.detach() if hasattr(value, "requires_grad") else value)
    return hashlib.sha256(repr(array.tolist()).encode() if array.dtype == object else array.tobytes()).hexdigest()


def _name_of(design: Any) -> str:
    return str(getattr(design, "name", design))


def _name_and_digest_of(design: Any) -> str:
    return f"{_name_of(design)} {design._digest()[:12]}"


def _label_of(value: Any, describe: Callable[[Any], str]) -> object:
    """`describe` gives the text for a circuit or a network."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if has_digest(value):
        return describe(value)
    if isinstance(value, Mapping):
        return ",".join(f"{name}={text_of(_label_of(value[name], describe))}" for name in sorted(value))
    if isinstance(value, list | tuple):
        return "(" + ",".join(text_of(_label_of(member, describe)) for member in value) + ")"
    if hasattr(value, "__array__"):
        return f"array {tuple(np.shape(value))} {digest_of_array(value)[:12]}"
    return getattr(value, "__qualname__", None) or str(value)


def _is_told_by_label(value: Any) -> bool:
    """Whether equal labels mean equal values. Two circuits may have one digest, and differ with other parameters."""
    if isinstance(value, Mapping | list | tuple):
        return all(map(_is_told_by_label, value.values() if isinstance(value, Mapping) else value))
    return value is None or isinstance(value, str | int | float | np.generic | np.ndarray)


def _axis_of(name: str, given: Any) -> list[Value]:
    values: dict[str, Value] = {}
    for value in given:
        plain = _label_of(value, _name_of)
        own = Value(value, plain, plain, _label_of(value, _name_and_digest_of))
        if values.setdefault(spelling_of(own.stored), own).given is not value and not _is_told_by_label(value):
            raise ValueError(f"two values of {name} are both called {plain!r}; give each a name of its own")
    n_uses = Counter(spelling_of(own.name) for own in values.values())
    return [own._replace(label=own.stored) if n_uses[spelling_of(own.name)] > 1 else own for own in values.values()]


def _length_of(values: Sized) -> int:
    try:
        return len(values)
    except OverflowError:  # A range can be longer than any list.
        return MOST_CALLS + 1


def _within_limit(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each setting's values. Those of known length are counted first, so an endless iterator is read the least."""
    listed: dict[str, Any] = {}
    for name, given in settings.items():
        is_one = isinstance(given, str | bytes | Mapping) or getattr(given, "ndim", 1) != 1
        listed[name] = [given] if is_one or not hasattr(given, "__iter__") else given
    n_calls = 1
    for name in sorted(listed, key=lambda name: not isinstance(listed[name], Sized)):
        if not isinstance(listed[name], Sized):
            listed[name] = list(itertools.islice(listed[name], MOST_CALLS // n_calls + 1))
        n_calls *= _length_of(listed[name])
        if not n_calls:
            raise ValueError(f"{name} has no values")
        if n_calls > MOST_CALLS:
            raise ValueError(f"a sweep is limited to {MOST_CALLS:,} calls, and the values of {name} take it past that")
    return listed


def call_key(labels: Mapping[str, object]) -> str:
    spelt = repr(sorted((name, spelling_of(label)) for name, label in labels.items()))
    return "x" + hashlib.sha256(spelt.encode()).hexdigest()[: KEY_LENGTH - 1]


def calls_of(settings: Mapping[str, Any], are_stored: bool) -> dict[str, Call]:
    """Gives the calls by their keys, with the last setting changing fastest."""
    axes = {name: _axis_of(name, given) for name, given in _within_limit(settings).items()}
    for name, axis in axes.items() if are_stored else ():
        for label in (value.stored for value in axis if " at 0x" in text_of(value.stored)):
            raise ValueError(f"to resume, every value needs a lasting name, which is not so for {name}={label}")
    calls = (dict(zip(axes, combination, strict=True)) for combination in itertools.product(*axes.values()))
    return {call_key({name: value.stored for name, value in call.items()}): call for call in calls}
