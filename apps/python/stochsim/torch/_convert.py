"""Converting a model, changing its settings, and giving back its floating-point form."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.jit._script import ScriptModule

from ..nn import Design
from ..nn._torch_model import SCALES_ATTRIBUTE, copy_of
from ._calls import thread
from ._forward import SimulatedForward, forward_of, layer_sizes
from ._layers import Conv1d, Conv2d, Linear, binary_design
from ._rules import check_globs, check_settings, joined
from ._windows import Windows

SIMULATED_CLASSES = {nn.Linear: Linear, nn.Conv1d: Conv1d, nn.Conv2d: Conv2d}
FLOAT_CLASSES: dict[type, type] = {simulated: plain for plain, simulated in SIMULATED_CLASSES.items()}
# A product has its name only once it has run, so a glob is checked against the first few that each module could have.
LIKELY_PRODUCTS = [f"{kind}{number}" for kind in ("matmul", "convolution") for number in range(1, 10)]


def check_module(model: Any) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"the model must be a torch.nn.Module, not {type(model).__name__}")


def forwards_in(model: nn.Module) -> dict[str, SimulatedForward]:
    return {name: forward for name, module in model.named_modules() if (forward := forward_of(module))}


def _may_multiply(module: nn.Module) -> bool:
    """PyTorch's own modules with no children have no products that could be simulated, apart from its layers."""
    is_own_leaf = type(module).__module__.startswith("torch.nn.") and next(module.children(), None) is None
    return not isinstance(module, ScriptModule) and bool(layer_sizes(module) or not is_own_leaf)


def _possible_names(model: nn.Module) -> list[str]:
    modules = dict(model.named_modules())
    owners = [name for name, module in modules.items() if _may_multiply(module) and type(module) not in FLOAT_CLASSES]
    return [*modules, *(joined(name, product) for name in owners for product in LIKELY_PRODUCTS)]


def unconvert(model: nn.Module) -> None:
    for forward in forwards_in(model).values():
        forward.remove()
        forward.module.__class__ = FLOAT_CLASSES.get(type(forward.module), type(forward.module))


def into_float_form(model: nn.Module) -> tuple[Design | None, tuple[int, ...] | None]:
    """Unconverts a model for `from_torch`, leaving each layer's scales on it. Gives its design and input shape."""
    forwards = forwards_in(model)
    layers = {name: forward for name, forward in forwards.items() if "" in forward.products}
    if skipped := [name for name, forward in layers.items() if forward.is_skipped]:
        raise ValueError(f"a network simulates all its layers, and this model skips {', '.join(skipped)}")
    designs = {forward.design for forward in layers.values()}
    if len(designs) > 1:
        raise ValueError(f"a network has one design, and this model has {' and '.join(sorted(map(repr, designs)))}")
    for forward in layers.values():
        product, weights = forward.products[""], forward.module.weight.detach()
        if product.scales:
            shaped = weights.reshape(1, *weights.shape[:2], -1, 1)
            scales = product.fixed_scales(shaped, Windows(n_groups=getattr(forward.module, "groups", 1)))
            vars(forward.module)[SCALES_ATTRIBUTE] = dict(zip(("input_scales", "weight_scales"), scales, strict=True))
    unconvert(model)
    return next(iter(designs), None), forwards[""].input_shape if "" in forwards else None


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    modes = [(module, module.training) for module in model.modules()]
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        for module, is_training in modes:
            module.training = is_training


def run_on(model: nn.Module, batch: Any) -> None:
    """A batch is the model's one argument, a tuple of its arguments, or a mapping of its keywords."""
    if isinstance(batch, np.ndarray):
        like = next(model.parameters(), torch.zeros(1))
        batch = torch.tensor(batch, dtype=like.dtype if batch.dtype.kind == "f" else None, device=like.device)
    if isinstance(batch, Mapping):
        model(**batch)
    else:
        model(*(batch if isinstance(batch, tuple) else (batch,)))


def _calibrate(model: nn.Module, batch: Any) -> None:
    try:
        thread.is_calibrating = True
        with evaluating(model):
            run_on(model, batch)
    finally:
        thread.is_calibrating = False


def convert(
    model: nn.Module,
    design: Design | None = None,
    *,
    calibrate: Any = None,
    skip: Iterable[str] | str = (),
    **settings: Any,
) -> nn.Module:
    """A copy of the model in which a binary design, `Hybrid` unless another is given, computes the products.

    `calibrate` is a batch on which the layers' scales are fixed: the model's argument, a tuple of its arguments, or a
    dict of its keywords. `skip` names or globs the modules and products that stay in floating point. The other keywords
    are those of `configure`.
    """
    check_module(model)
    if isinstance(model, ScriptModule) or hasattr(model, "_orig_mod"):
        raise TypeError("a scripted or compiled model hides its products; convert the module that it was made from")
    if any(isinstance(parameter, nn.parameter.UninitializedParameter) for parameter in model.parameters()):
        raise ValueError("the model has lazy layers; call it once before it is converted")
    design, skipped = binary_design(design, calibrate is not None), [skip] if isinstance(skip, str) else list(skip)
    model = copy_of(model)
    unconvert(model)
    check_globs("skip", skipped, _possible_names(model))
    for name, module in model.named_modules():
        if _may_multiply(module) or not name:
            forward = SimulatedForward(module, name, design, dict.fromkeys(skipped, True))
            if not forward.is_skipped:
                module.__class__ = SIMULATED_CLASSES.get(type(module), type(module))
    configure(model, **settings)
    if calibrate is not None:
        _calibrate(model, calibrate)
    return model


def configure(model: nn.Module, **settings: Any) -> None:
    """Changes settings of the simulated products in a model, and leaves the others as they are.

    The keywords are length, source, data, seed, trial, fault_rate, fault_model, fault_sites, engine, device, threads
    and vector, as in `Network.run`. None restores a default. A dict, such as {"*.attn.*": 256, "*": 64}, gives each
    product the value of the first glob that matches its name or that of a module around it.
    """
    check_module(model)
    forwards = forwards_in(model)
    if not forwards:
        raise ValueError("this model has no simulated products; sc.torch.convert returns a copy that has")
    check_settings(settings, _possible_names(model))
    layers = [forward.products[""] for forward in forwards.values() if "" in forward.products]
    # Layers that were made one by one all have the number 0, and so would have like faults.
    if len({layer.number for layer in layers}) < len(layers):
        for number, layer in enumerate(layers):
            layer.number = number
    for name, forward in forwards.items():
        forward.rules.update(name, settings)
        for product in forward.products.values():
            product.forget_settings()
