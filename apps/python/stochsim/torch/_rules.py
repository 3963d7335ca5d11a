"""Settings that differ between the products of a model. A glob selects the products whose name it matches, and all
those inside a module whose name it matches."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._messages import unknown_name
from .._settings import Settings, as_text

FAULT_KEYWORDS = frozenset({"fault_rate", "fault_model", "fault_sites"})
KEYWORDS = FAULT_KEYWORDS | {"length", "source", "data", "seed", "trial", "engine", "device", "threads", "vector"}
DEFAULT_CLASSES = ("inputs", "weights", "products")
CLASSES = (*DEFAULT_CLASSES, "counter", "state", "memory")


def joined(*names: str) -> str:
    return ".".join(name for name in names if name)


def selects(glob: str, name: str) -> bool:
    return name == glob or fnmatchcase(name, glob) or fnmatchcase(name, glob + ".*")


def _classes_in(term: str, name: str) -> tuple[str, ...]:
    """The classes of a product's fault sites that one term of `fault_sites` selects."""
    if term == "all" or term in CLASSES:
        return CLASSES if term == "all" else (term,)
    if term == "default" or selects(term, name):
        return DEFAULT_CLASSES
    return tuple(kind for kind in CLASSES if "." in term and selects(term, joined(name, kind)))


def _terms_of(sites: Any) -> list[str]:
    return re.split(r"\+", as_text(sites) or "")


def _by_glob(keyword: str, given: Any) -> Mapping[str, Any]:
    return given if isinstance(given, Mapping) and keyword != "data" else {"*": given}


def check_globs(what: str, globs: Iterable[str], names: list[str]) -> None:
    for glob in globs:
        if not isinstance(glob, str) or not any(selects(glob, name) for name in names):
            raise unknown_name(f"module or product in {what},", glob, filter(None, names))


def check_settings(keywords: Mapping[str, Any], names: list[str]) -> None:
    """`names` are all that the model's modules and products may have."""
    for keyword, given in keywords.items():
        if keyword not in KEYWORDS:
            raise unknown_name("keyword", keyword, sorted(KEYWORDS))
        check_globs(keyword, _by_glob(keyword, given), names)
        for value in _by_glob(keyword, given).values():
            settings = Settings({keyword: value}, KEYWORDS)
            settings.options()
            if settings.lengths:
                raise ValueError("a model runs at one length at a time; sc.sweep takes lists")
            for term in _terms_of(value) if "fault_sites" in settings else ():
                if not any(_classes_in(term, name) for name in names):
                    raise unknown_name("fault site", term, ["default", "all", *CLASSES, *filter(None, names)])


class _Rule(NamedTuple):
    module: str  # The module's name in the model that was configured.
    glob: str
    value: Any


class Rules:
    """The settings of one module's products. For each keyword, the first rule that selects a product holds."""

    def __init__(self) -> None:
        self._rules: dict[str, list[_Rule]] = {}

    def update(self, module: str, keywords: Mapping[str, Any]) -> None:
        for keyword, given in keywords.items():
            rules = [_Rule(module, *pair) for pair in _by_glob(keyword, given).items()] + self._rules.get(keyword, [])
            last = next((index for index, rule in enumerate(rules) if selects(rule.glob, rule.module)), len(rules))
            self._rules[keyword] = rules[: last + 1]

    def _find(self, keyword: str, product: str) -> _Rule | None:
        rules = self._rules.get(keyword, ())
        return next((rule for rule in rules if selects(rule.glob, joined(rule.module, product))), None)

    def skips(self, product: str) -> bool:
        return self._find("skip", product) is not None

    def settings(self, product: str, fault_classes: Iterable[str]) -> Settings:
        """`product` is its name inside the module. It has fault sites of the given classes only."""
        found = {keyword: self._find(keyword, product) for keyword in sorted(KEYWORDS)}
        keywords = {keyword: rule.value for keyword, rule in found.items() if rule and rule.value is not None}
        name = joined(found["fault_sites"].module, product) if found["fault_sites"] else ""
        terms = _terms_of(keywords.get("fault_sites", "default"))
        struck = [kind for kind in fault_classes if any(kind in _classes_in(term, name) for term in terms)]
        if not struck or not keywords.get("fault_rate"):
            return Settings({key: value for key, value in keywords.items() if key not in FAULT_KEYWORDS}, KEYWORDS)
        return Settings(keywords | {"fault_sites": struck}, KEYWORDS)
