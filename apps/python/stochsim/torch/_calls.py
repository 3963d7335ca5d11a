"""The calls of converted modules that are under way on a thread. They give each product its name and its state."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor

from ._product import Occasion, Product
from ._windows import Windows

if TYPE_CHECKING:
    from ._forward import SimulatedForward


class Observer(Protocol):
    def note(self, product: Product, x: Tensor, weights: Tensor, windows: Windows, sums: Tensor) -> None:
        """Is told of each product that was computed."""


class _Thread(threading.local):
    def __init__(self) -> None:
        self.call: Call | None = None  # The innermost. It is None while a product is being computed.
        self.is_in_product = False
        self.is_calibrating = False
        self.observer: Observer | None = None


thread = _Thread()


def is_recomputing() -> bool:
    """Whether this is the backward pass, in which a checkpoint runs a step's forward pass again."""
    try:
        # The engine takes a callback only during a backward pass. No version of PyTorch has a public way to ask.
        torch.autograd.Variable._execution_engine.queue_callback(lambda: None)
    except RuntimeError:
        return False
    return True


@contextmanager
def inside_product() -> Iterator[None]:
    """The operations that compute a product are not themselves the model's products."""
    outer = thread.call, thread.is_in_product
    try:
        thread.call, thread.is_in_product = None, True
        yield
    finally:
        thread.call, thread.is_in_product = outer


def in_full_precision(x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    dtype = torch.float64 if x.dtype == torch.float64 else torch.float32
    return x.to(dtype), weights.to(dtype)


class Call:
    def __init__(self, forward: "SimulatedForward", outer: "Call | None") -> None:
        self.forward = forward
        self._n_products = Counter[str]()
        # A product that is used again in one pass goes on with further samples, and so with other faults.
        self._n_samples: Counter[Product] = outer._n_samples if outer else Counter()

    def _product_of(self, kind: str, weights: Tensor, given: Tensor) -> Product:
        own = self.forward.own_product(weights, given)
        if own and not self._n_products["own"]:
            self._n_products["own"] += own.rules is self.forward.rules
            return own
        self._n_products[kind] += 1
        return self.forward.further_product(f"{kind}{self._n_products[kind]}")

    def compute(
        self, kind: str, x: Tensor, weights: Tensor, windows: Windows, given: Tensor, are_stored: bool
    ) -> Tensor:
        """The operands are as _windows describes. `given` are the weights as the model gave them."""
        product, dtype = self._product_of(kind, weights, given), x.dtype
        step = self.forward.step if self.forward.module.training else 0
        with inside_product():
            if product.rules.skips(product.own_name):
                sums = windows.exact(x, weights)
            elif thread.is_calibrating:
                sums = windows.exact(x, weights)
                if product.scales:
                    product.scales.calibrate(*in_full_precision(x, weights), windows)
            else:
                x, weights = in_full_precision(x, weights)
                if step and product.scales and not is_recomputing():
                    product.scales.follow(x, weights, windows, step)
                occasion = Occasion(step, self._n_samples[product], self.forward.step > 0)
                self._n_samples[product] += x.shape[0] * x.shape[1]
                sums = product.simulate(x, weights, windows, are_stored, occasion)
            if thread.observer:
                thread.observer.note(product, x, weights, windows, sums)
        return sums.to(dtype)
