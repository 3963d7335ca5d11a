"""Digests of contents, which are equal in every process."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.shape, hashlib.sha256(value.astype("<f8").tobytes()).hexdigest()
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return [(name, _plain(value[name])) for name in sorted(value)]
    return [_plain(member) for member in value] if isinstance(value, list | tuple | range) else value


def digest_of(*contents: Any) -> str:
    """The contents are arrays, lists and dicts of values whose `repr` shows all of them."""
    return hashlib.sha256(repr(_plain(contents)).encode()).hexdigest()
