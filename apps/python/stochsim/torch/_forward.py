"""A converted module runs its own forward pass, while PyTorch hands each product in it to the simulator."""

import inspect
import types
import zlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from ..nn import Design, Scmp
from ._calls import Call, is_recomputing, thread
from ._operations import OPERATIONS
from ._product import Product
from ._rules import Rules, joined
from ._scales import FixedScales

# The attribute of a module that holds its SimulatedForward. Others may wrap `forward` again.
ATTRIBUTE = "_stochsim"
STEP_KEY = "stochsim_step"


def _multi_head_attention(*arguments: Any, **keywords: Any) -> Any:
    """PyTorch hands its multi-head attention to a mode as a whole. This copy does not, and so shows its products."""
    whole = functional.multi_head_attention_forward
    names = whole.__globals__ | {"has_torch_function": lambda _: False}
    opened = types.FunctionType(whole.__code__, names, None, whole.__defaults__, whole.__closure__)
    opened.__kwdefaults__ = whole.__kwdefaults__
    with _Products():  # type: ignore[no-untyped-call]
        return opened(*arguments, **keywords)


class _Products(TorchFunctionMode):
    """While a mode is active, PyTorch's transformer layers also leave their fused kernels, which hide products."""

    def __torch_function__(
        self, function: Any, _: Any, arguments: tuple[Any, ...] = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        keywords, operation, call = keywords or {}, OPERATIONS.get(function), thread.call
        if operation and call and not call.forward.is_skipped and keywords.get("out") is None:
            result = operation(call, *arguments, **{name: value for name, value in keywords.items() if name != "out"})
            if result is not None:
                return result
        elif function is functional.multi_head_attention_forward and call and not call.forward.is_skipped:
            return _multi_head_attention(*arguments, **keywords)
        return function(*arguments, **keywords)


def _intercepting() -> AbstractContextManager[Any]:
    modes = _get_current_function_mode_stack()  # type: ignore[no-untyped-call]
    context: Any = nullcontext if any(isinstance(mode, _Products) for mode in modes) else _Products
    return cast(AbstractContextManager[Any], context())


def layer_sizes(module: Any) -> tuple[int, int] | None:
    """The input channels and the outputs of a layer whose weights can be simulated. None for other modules."""
    if isinstance(module, nn.Linear):
        return module.in_features, module.out_features
    if isinstance(module, nn.Conv1d | nn.Conv2d):
        return module.in_channels, module.out_channels
    # Hugging Face's Conv1D is a linear layer whose weights go by input first.
    if type(module).__name__ == "Conv1D" and hasattr(module, "nf"):
        return module.weight.shape[0], module.nf
    return None


def forward_of(module: nn.Module) -> "SimulatedForward | None":
    found: SimulatedForward | None = vars(module).get(ATTRIBUTE)
    return found


class SimulatedForward:
    """Takes the place of one module's `forward`, and holds that module's settings and products.

    Hooks could not do this, since they would leave the mode active after Ctrl-C, and a call of `forward` skips them.
    """

    def __init__(self, module: Any, name: str, design: Design, skip: Mapping[str, bool]) -> None:
        self.module, self.name, self.design, self.rules = module, name, design, Rules()
        self.rules.update(name, {"skip": skip})
        self.is_skipped = self.rules.skips("")
        self.step = 0  # The calls so far in training mode.
        self.input_shape: tuple[int, ...] | None = None  # That of a sample in the last call from outside the model.
        self.products: dict[str, Product] = {}  # By their names inside the module. A layer's own has none.
        self._sizes, self._replaced = layer_sizes(module), vars(module).get("forward")
        if self._sizes:
            is_fixed = not (self.is_skipped or isinstance(design, Scmp) or getattr(design, "scales", None) == "row")
            scales = FixedScales(module, design, *self._sizes) if is_fixed else None
            self.products[""] = Product(name, "", 0, design, self.rules, scales)
            self._n_weights = module.weight.numel()
        vars(module).update({ATTRIBUTE: self, "forward": self})
        self._hook_keys = (
            module._register_state_dict_hook(self._save_step).id,
            module._register_load_state_dict_pre_hook(self._load_step).id,
        )

    def remove(self) -> None:
        module, own = self.module, self.products.get("")
        del module._state_dict_hooks[self._hook_keys[0]], module._load_state_dict_pre_hooks[self._hook_keys[1]]
        del vars(module)[ATTRIBUTE], vars(module)["forward"]
        if self._replaced:
            vars(module)["forward"] = self._replaced
        if own and own.scales:
            own.scales.remove()

    # The step is among a state_dict's metadata, so that a module without fixed scales has the keys that it had.
    def _save_step(self, _module: nn.Module, _state: Any, _prefix: str, metadata: dict[str, Any]) -> None:
        metadata[STEP_KEY] = self.step

    def _load_step(self, _state: Any, _prefix: str, metadata: dict[str, Any], *_: Any) -> None:
        self.step = metadata.get(STEP_KEY, self.step)

    def _original(self) -> Callable[..., Any]:
        return self._replaced or types.MethodType(type(self.module).forward, self.module)

    @property
    def __signature__(self) -> inspect.Signature:
        """Hugging Face's models choose their arguments by it."""
        return inspect.signature(self._original())

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        outer = thread.call
        self.step += self.module.training and not is_recomputing()
        if outer is None and arguments and isinstance(arguments[0], Tensor) and not arguments[0].is_nested:
            self.input_shape = tuple(arguments[0].shape[1:])
        try:
            thread.call = Call(self, outer)
            with _intercepting():
                return self._original()(*arguments, **keywords)
        finally:
            thread.call = outer

    def own_product(self, weights: Tensor, given: Tensor) -> Product | None:
        """The product of the layer that has these weights. MultiheadAttention uses a child's without calling it."""
        if self._sizes:
            return (
                self.products[""] if (weights.shape[1], weights.numel()) == (self._sizes[1], self._n_weights) else None
            )
        owners = (forward_of(child) for child in self.module.children() if child._parameters.get("weight") is given)
        return next((owner.products.get("") for owner in owners if owner), None)

    def further_product(self, own_name: str) -> Product:
        if own_name not in self.products:
            name = joined(self.name, own_name)
            # Layers are numbered from 0, as in a network, and these from far above them.
            number = zlib.crc32(name.encode()) | 1 << 31
            self.products[own_name] = Product(name, own_name, number, self.design, self.rules)
        return self.products[own_name]
