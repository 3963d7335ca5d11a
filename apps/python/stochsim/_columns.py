"""Tables and rows whose members have names, such as a DataFrame or a Series. They are matched by those names."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any


def is_series(given: Any) -> bool:
    return hasattr(given, "iloc") and not hasattr(given, "columns")


def names_in(given: Any) -> list[Any] | None:
    """The columns of a DataFrame or a structured array, or the labels of a Series. None for anything else."""
    if is_series(given):
        return list(given.index)
    names = getattr(getattr(given, "dtype", None), "names", None) or getattr(given, "columns", None)
    return None if names is None else list(names)


def check_once_each(wanted: Collection[str], names: Sequence[Any], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1 and name in wanted:
            raise ValueError(f"{what} has {count} columns called {name!r}")


def as_table(given: Any) -> Any:
    """A list of a DataFrame's rows becomes a DataFrame again. Anything else stays as it is."""
    if not (isinstance(given, list | tuple) and given and all(map(is_series, given))):
        return given
    import pandas as pd

    return pd.DataFrame(list(given))


def column_names(given: Any) -> tuple[str, ...] | None:
    """The names of a DataFrame's columns. As in scikit-learn, columns that are only numbered have none."""
    names = tuple(getattr(given, "columns", ()))
    return names if any(isinstance(name, str) for name in names) else None


def with_columns(given: Any, wanted: Sequence[str] | None, what: str) -> Any:
    """The wanted columns of a DataFrame, in their order. Without names on both sides, it stays as it is."""
    names = column_names(given)
    if names is None or wanted is None or names == tuple(wanted):
        return given
    check_once_each(set(wanted), names, what)
    present = set(names)
    for missing in (name for name in wanted if name not in present):
        raise ValueError(f"{what} has no column {missing!r}; columns are matched by name, and an array's by position")
    if len(set(wanted)) < len(wanted):
        raise ValueError(f"the columns of {what} cannot be matched by name, since two inputs have the same name")
    return given[list(wanted)]
