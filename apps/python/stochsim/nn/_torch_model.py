"""A copy of a PyTorch module in double precision, against which its import is checked."""

import copy
from typing import Any

import numpy as np

from .._arrays import Array, Shape
from ._designs import Design

# A layer of a model that sc.torch has converted has the keywords of its scales here, once it is back in floating point.
SCALES_ATTRIBUTE = "_stochsim_scales"


def copy_of(model: Any) -> Any:
    """Pruning and the older weight_norm keep a weight that a hook computes, which deepcopy would refuse."""
    import torch

    tensors = (value for part in model.modules() for value in vars(part).values() if isinstance(value, torch.Tensor))
    return copy.deepcopy(model, {id(tensor): tensor.detach().clone() for tensor in tensors if not tensor.is_leaf})


def in_doubles(model: Any) -> tuple[Any, Design | None, Shape | None]:
    """The copy, and if sc.torch has converted the model, its design and the shape of its latest sample."""
    import torch
    from torch.nn.utils.prune import BasePruningMethod
    from torch.nn.utils.spectral_norm import SpectralNorm
    from torch.nn.utils.weight_norm import WeightNorm

    from ..torch._convert import into_float_form

    own = copy_of(model).cpu().double().eval()
    for part in own.modules():
        for key, hook in list(part._forward_pre_hooks.items()):
            if isinstance(hook, BasePruningMethod | WeightNorm | SpectralNorm):
                hook(part, ())
                del part._forward_pre_hooks[key]
    design, shape = into_float_form(own)
    is_one_layer = type(own).__module__.startswith("torch.nn") and not isinstance(own, torch.nn.Sequential)
    return torch.nn.Sequential(own) if is_one_layer or not list(own.children()) else own, design, shape


def outputs_of(model: Any, samples: Array) -> Array:
    import torch

    class StayingDouble(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
            return arguments[0].double() if function is torch.Tensor.float else function(*arguments, **keywords or {})

    with torch.no_grad(), StayingDouble():  # type: ignore[no-untyped-call]
        return np.asarray(model(torch.tensor(samples)))


def advice_for(model: Any) -> str:
    """A trace does not show everything, such as a hook, or a tensor that is changed in place through a view of it."""
    hooked = [
        name or "the model" for name, part in model.named_modules() if part._forward_hooks or part._forward_pre_hooks
    ]
    if hooked:
        return f"; a trace does not see the hooks on {', '.join(hooked)}, so put what they do into forward()"
    training = [name or "the model" for name, part in model.named_modules() if part.training]
    if training:
        return f"; eval() leaves {', '.join(training)} in training mode"
    return "; export it, and see from_onnx"
