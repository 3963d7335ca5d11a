"""PyTorch's functions that multiply and add, in terms of a module's products.

Each takes the call that is under way and then the function's own arguments. It returns None to leave them to PyTorch:
where they are no sum of products, or are wrong, so that PyTorch gives its usual error.
"""

import math
import string
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ._calls import Call
from ._windows import Windows


def are_plain(*operands: Any) -> bool:
    """Whether these are dense tensors of real numbers, with values and at least one axis."""
    return all(
        isinstance(t, Tensor) and t.is_floating_point() and t.layout == torch.strided and not (t.is_nested or t.is_meta)
        for t in operands
    ) and all(t.ndim and t.numel() and t.device == operands[0].device for t in operands)


def _is_parameter(tensor: Tensor) -> bool:
    return isinstance(tensor if tensor._base is None else tensor._base, nn.Parameter)


def _dense(call: Call, x: Tensor, weights: Tensor, are_stored: bool) -> Tensor:
    """The weights go by output, then input."""
    rows, shaped = x.reshape(1, -1, x.shape[-1], 1, 1), weights.reshape(1, *weights.shape, 1, 1)
    return call.compute("matmul", rows, shaped, Windows(), weights, are_stored).reshape(*x.shape[:-1], len(weights))


def linear(call: Call, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor | None:
    if not (are_plain(input, weight) and weight.ndim == 2 and input.shape[-1] == weight.shape[1]):
        return None
    sums = _dense(call, input, weight, True)
    return sums if bias is None else sums + bias.to(sums.dtype)


def _pair(given: int | Sequence[int], n_axes: int, least: int) -> tuple[int, ...]:
    sizes = [given] if isinstance(given, int) else list(given)
    return (least,) * (2 - n_axes) + tuple(sizes * (n_axes // len(sizes)))


def convolution(
    call: Call,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] | str = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Tensor | None:
    n_axes = weight.ndim - 2
    if not (are_plain(input, weight) and n_axes in (1, 2) and input.ndim - n_axes in (1, 2)):
        return None
    if input.shape[-1 - n_axes] != weight.shape[1] * groups or len(weight) % groups:
        return None
    size, dilations = _pair(weight.shape[2:], n_axes, 1), _pair(dilation, n_axes, 1)
    if isinstance(padding, str):
        totals = [step * (n - 1) * (padding == "same") for n, step in zip(size, dilations, strict=True)]
        sides = (*(total // 2 for total in totals), *(total - total // 2 for total in totals))
    else:
        sides = _pair(padding, n_axes, 0) * 2
    windows = Windows(size, _pair(stride, n_axes, 1), sides, dilations, groups)
    x = input.reshape(1, -1, weight.shape[1] * groups, *_pair(input.shape[-n_axes:], n_axes, 1))
    if min(windows.output_size(x)) < 1:
        return None
    sums = call.compute("convolution", x, weight.reshape(1, *weight.shape[:2], *size), windows, weight, True)
    sums = sums.reshape(*input.shape[: -1 - n_axes], len(weight), *sums.shape[-n_axes:])
    return sums if bias is None else sums + bias.to(sums.dtype).view(-1, *[1] * n_axes)


def multiply(call: Call, a: Tensor, b: Tensor, are_stored: bool) -> Tensor:
    """a @ b, for operands that fit. The rows of a are the inputs, and the columns of b are the weights."""
    if b.ndim == 1:
        return multiply(call, a, b.unsqueeze(1), are_stored).squeeze(-1)
    if b.ndim == 2:
        return _dense(call, a, b.T, are_stored)
    if a.ndim == 1:
        return multiply(call, a.unsqueeze(0), b, are_stored).squeeze(-2)
    leading, (n_rows, n_places), n_columns = (
        torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]),  # type: ignore[no-untyped-call]
        a.shape[-2:],
        b.shape[-1],
    )
    n_sets, n_groups = leading[0], math.prod(leading[1:])
    rows = a.expand(*leading, -1, -1).reshape(n_sets, n_groups, n_rows, n_places).transpose(1, 2)
    weights = b.transpose(-1, -2).expand(*leading, -1, -1).reshape(n_sets, -1, n_places, 1, 1)
    x, windows = rows.reshape(n_sets, n_rows, -1, 1, 1), Windows(n_groups=n_groups)
    sums = call.compute("matmul", x, weights, windows, b, are_stored).reshape(n_sets, n_rows, n_groups, n_columns)
    return sums.transpose(1, 2).reshape(*leading, n_rows, n_columns).contiguous()


def can_multiply(a: Tensor, b: Tensor) -> bool:
    return are_plain(a, b) and a.shape[-1] == b.shape[-min(b.ndim, 2)]


def _with_weights_second(call: Call, a: Tensor, b: Tensor, is_a_stored: bool, is_b_stored: bool) -> Tensor:
    if not is_a_stored or is_b_stored:
        return multiply(call, a, b, is_b_stored)
    first, second = (operand.transpose(-1, -2) if operand.ndim > 1 else operand for operand in (b, a))
    sums = multiply(call, first, second, True)
    return sums.transpose(-1, -2).contiguous() if min(a.ndim, b.ndim) > 1 else sums


def matmul(call: Call, input: Tensor, other: Tensor) -> Tensor | None:
    # An outer product adds nothing up. Models use it for angles and positions, which no design would compute.
    if not can_multiply(input, other) or (input.shape[-1] == 1 and not _is_parameter(other)):
        return None
    return _with_weights_second(call, input, other, _is_parameter(input), _is_parameter(other))


def product_of_two(call: Call, *operands: Tensor, **named: Tensor) -> Tensor | None:
    """Serves mm, bmm, mv and dot, whose operands have different names."""
    return matmul(call, *operands, *named.values()) if len(operands) + len(named) == 2 else None


def added_product(
    call: Call, input: Tensor, *operands: Tensor, beta: float = 1, alpha: float = 1, **named: Tensor
) -> Tensor | None:
    """Serves addmm, baddbmm and addmv."""
    sums = product_of_two(call, *operands, **dict(sorted(named.items())))
    if sums is None:
        return None
    sums = sums if alpha == 1 else sums * alpha
    return sums + (input if beta == 1 else input * beta).to(sums.dtype) if beta else sums


def _subscripts(equation: str, a: Tensor, b: Tensor) -> tuple[str, str, str]:
    """The letters of each operand's axes and of the result's. The axes of an ellipsis get letters that are free."""
    operands, arrow, result = equation.replace(" ", "").partition("->")
    free = "".join(letter for letter in string.ascii_letters if letter not in equation)
    terms = operands.split(",")
    hidden = [
        free[: max(t.ndim - len(term) + 3, 0) * ("..." in term)][::-1] for term, t in zip(terms, (a, b), strict=True)
    ]
    if not arrow:
        result = "..." + "".join(
            sorted(letter for letter in operands if letter.isalpha() and operands.count(letter) == 1)
        )
    first, second = (term.replace("...", letters) for term, letters in zip(terms, hidden, strict=True))
    return first, second, result.replace("...", max(hidden, key=len))


def einsum(call: Call, equation: Any, *operands: Any) -> Tensor | None:
    tensors = operands[0] if len(operands) == 1 and isinstance(operands[0], list | tuple) else operands
    if not (isinstance(equation, str) and equation.count(",") == 1 and len(tensors) == 2 and are_plain(*tensors)):
        return None
    a, b = tensors
    first, second, result = _subscripts(equation, a, b)
    summed = [letter for letter in first if letter in second and letter not in result]
    shared = [letter for letter in result if letter in first and letter in second]
    rows, columns = ([k for k in result if k in own and k not in shared] for own in (first, second))
    orders = shared + rows + summed, shared + summed + columns
    # An axis that is repeated, or summed in one operand only, is no product of matrices.
    if (len(first), len(second)) != (a.ndim, b.ndim) or [sorted(order) for order in orders] != [
        sorted(first),
        sorted(second),
    ]:
        return None
    if len({*first}) < len(first) or len({*second}) < len(second) or len(result) != len(shared + rows + columns):
        return None
    are_stored = _is_parameter(a), _is_parameter(b)
    a, b = a.permute([first.index(k) for k in orders[0]]), b.permute([second.index(k) for k in orders[1]])
    n_shared, n_summed = len(shared), len(summed)
    places = b.shape[n_shared : n_shared + n_summed]
    if a.shape[a.ndim - n_summed :] != places or math.prod(places) == 1:
        return None
    sizes = *a.shape[n_shared : a.ndim - n_summed], *b.shape[n_shared + n_summed :]
    a, b = a.reshape(*a.shape[:n_shared], -1, math.prod(places)), b.reshape(*b.shape[:n_shared], math.prod(places), -1)
    sums = _with_weights_second(call, a, b, *are_stored)
    return sums.reshape((*sums.shape[:-2], *sizes)).permute([(shared + rows + columns).index(k) for k in result])


def attention(
    call: Call,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor | None:
    """scaled_dot_product_attention, as two products with a softmax in floating point between them."""
    if not are_plain(query, key, value) or min(query.ndim, key.ndim, value.ndim) < 2:
        return None
    if query.shape[-1] != key.shape[-1] or key.shape[-2] != value.shape[-2]:
        return None
    if enable_gqa:
        key, value = (part.repeat_interleave(query.shape[-3] // part.shape[-3], -3) for part in (key, value))
    # In half precision the scores could overflow before they are scaled.
    dtype = query.dtype
    query, key, value = (part.to(torch.promote_types(dtype, torch.float32)) for part in (query, key, value))
    scores = multiply(call, query, key.transpose(-1, -2), False) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        scores = scores.masked_fill(scores.new_ones(scores.shape[-2:], dtype=torch.bool).triu(1), -math.inf)
    if attn_mask is None:
        shares = scores.softmax(-1)
    else:
        scores = scores.masked_fill(~attn_mask, -math.inf) if attn_mask.dtype == torch.bool else scores + attn_mask
        is_blind = scores.amax(-1, keepdim=True) == -math.inf
        shares = scores.masked_fill(is_blind, 0).softmax(-1).masked_fill(is_blind, 0)
    return multiply(call, functional.dropout(shares, dropout_p) if dropout_p else shares, value, False).to(dtype)


def _reflected_matmul(call: Call, right: Tensor, left: Tensor) -> Tensor | None:
    return matmul(call, left, right)


def _functions(*names: str) -> list[Any]:
    owners = torch, Tensor, torch.linalg, functional
    return [getattr(owner, name) for owner in owners for name in names if hasattr(owner, name)]


OPERATIONS: dict[Any, Any] = {
    **dict.fromkeys(_functions("linear"), linear),
    **dict.fromkeys(_functions("conv1d", "conv2d"), convolution),
    **dict.fromkeys(_functions("matmul", "__matmul__"), matmul),
    **dict.fromkeys(_functions("__rmatmul__"), _reflected_matmul),
    **dict.fromkeys(_functions("mm", "bmm", "mv", "dot"), product_of_two),
    **dict.fromkeys(_functions("addmm", "baddbmm", "addmv"), added_product),
    **dict.fromkeys(_functions("einsum"), einsum),
    **dict.fromkeys(_functions("scaled_dot_product_attention"), attention),
}
