"""A table of all that a model multiplies, simulated or not."""

import math
import re
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.jit._script import ScriptModule
from torch.utils._python_dispatch import TorchDispatchMode

from .._native import c
from ._calls import thread
from ._convert import check_module, evaluating, forwards_in, run_on
from ._product import Product
from ._rules import joined
from ._windows import Windows

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    "product", "simulated", "reason", "scales", "input_scale", "weight_scale", "clipped_inputs", "length", "fan_in",
    "products", "rmse", "relative_rmse",
)  # fmt: skip
# The names of PyTorch's kernels that add up products. Every way of writing one ends in such a kernel.
MULTIPLYING = re.compile(
    r"(^|_)((add|badd)?b?mm|(add)?mv|v?dot|matmul|conv\w*d|conv_tbc|convolution|(bi|tri)?linear|rnn|lstm|gru|attention"
    r"|transformer|cdist|euclidean_dist)(_|$)"
)


class _Survey(TorchDispatchMode):
    """Collects the simulated products, and sees the kernels that PyTorch runs beside them."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.rows: dict[Any, dict[str, Any]] = {}
        self.modules = [""]  # The names of those that are running.
        self._owners = {id(forward.rules): name for name, forward in forwards_in(model).items()}

    def __torch_dispatch__(self, kernel: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
        operation = kernel.__name__.split(".")[0]
        if not thread.is_in_product and MULTIPLYING.search(operation) and "upsample" not in operation:
            if thread.call is None:
                reason = "not converted"
            else:
                reason = "skipped" if thread.call.forward.is_skipped else "no design computes it"
            name = self.modules[-1]
            self.rows[name, operation] = {"product": name, "simulated": False, "reason": f"{reason}: {operation}"}
        return kernel(*arguments, **(keywords or {}))

    def row_of(self, product: Product) -> dict[str, Any]:
        owner = self._owners.get(id(product.rules), self.modules[-1])
        row = {"product": joined(owner, product.own_name), "simulated": not product.rules.skips(product.own_name)}
        return self.rows.setdefault(product, row if row["simulated"] else row | {"reason": "skipped"})

    def note(self, product: Product, x: Tensor, weights: Tensor, windows: Windows, sums: Tensor) -> None:
        row, fan_in = self.row_of(product), weights[0, 0].numel()
        row.update(fan_in=fan_in, products=row.get("products", 0) + fan_in * sums.numel())
        if not row["simulated"]:
            return
        exact = windows.exact(x, weights).double()
        found = sums.numel(), float((sums - exact).square().sum()), float(exact.square().sum())
        row["totals"] = n, errors, squares = [
            sum(pair) for pair in zip(row.get("totals", (0, 0, 0)), found, strict=True)
        ]
        row.update(rmse=math.sqrt(errors / n), relative_rmse=math.sqrt(errors / (squares or math.nan)))
        row["length"] = int(c.options_whole(product.settings().options(), b"length"))
        row["scales"] = "row" if product.has_row_scales else getattr(product.design, "scales", "layer")
        if not product.has_row_scales:
            of_inputs, of_weights = product.fixed_scales(weights, windows)
            row.update(input_scale=float(of_inputs.max()), weight_scale=float(of_weights.max()))
            row["clipped_inputs"] = float((x.abs() > of_inputs.view(-1, 1, 1)).float().mean())


def summary(model: nn.Module, x: Any) -> "pd.DataFrame":
    """A row for each product that the model computes on a batch in evaluation mode, and for each that stays in floating
    point, with the reason. `x` is as `calibrate` in `convert`.

    A product's error is its own, against floating point on the operands that it got. Of several scales, the largest is
    shown.
    """
    check_module(model)
    survey, hooks = _Survey(model), []

    def leave(*_: Any) -> None:
        survey.modules.pop()

    try:
        for name, module in model.named_modules():
            if not isinstance(module, ScriptModule):
                hooks.append(module.register_forward_pre_hook(lambda *_, name=name: survey.modules.append(name)))
                hooks.append(module.register_forward_hook(leave))
        thread.observer = survey
        with torch.inference_mode(False), evaluating(model), survey:  # type: ignore[no-untyped-call]
            run_on(model, x)
    finally:
        thread.observer = None
        for hook in hooks:
            hook.remove()
    named = {row["product"] for row in survey.rows.values()}
    for name, forward in forwards_in(model).items():
        if "" in forward.products and name not in named:
            survey.row_of(forward.products[""]).setdefault("reason", "not reached by this batch")
    import pandas as pd

    return pd.DataFrame(list(survey.rows.values()), columns=list(COLUMNS))
