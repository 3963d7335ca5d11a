"""A network, or one layer of it, as an ordinary circuit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._built import Built
from .._circuit import Circuit
from .._digests import digest_of
from .._native import c, encode, made_by
from .._settings import Settings
from .._waiting import awaited

if TYPE_CHECKING:
    from ._network import Network


class FlatNetwork(Circuit):
    def __init__(self, network: "Network", layer: str | None) -> None:
        super().__init__("network", None)
        self._network, self._layer = network, layer

    def __reduce__(self) -> tuple[Any, ...]:
        return FlatNetwork, (self._network, self._layer)

    def _digest(self, keywords: Mapping[str, Any] | None = None) -> str:
        return digest_of(self._network._digest(), self._layer)

    def _build(self, settings: Settings, last: Built | None) -> Built:
        network, _ = self._network._prepared(dict(settings.of_scope(c.FOR_BUILDING), data=settings.data))
        # The masks and scales of a binary design are those of the run's first trial, and of its longest length.
        chosen = dict(settings.of_scope(c.FOR_NUMBERS) + settings.of_scope(c.FOR_RUNS))
        chosen |= {"length": str(max(settings.lengths))} if settings.lengths else {}
        numbers = {
            name: chosen[name]
            for name in ("length", "seed", "trial")
            if name in chosen and self._network.design.is_binary
        }
        if last and last.made_from == (network, numbers):
            return last
        options = settings.for_building().options()
        for name, text in numbers.items():
            c.options_set(options, encode(name), encode(text))
        handle = awaited(
            made_by,
            c.circuit_from_network,
            c.circuit_free,
            network.handle,
            self._network._index_of(self._layer),
            options,
        )
        return Built(self.name, handle, made_from=(network, numbers))
