"""The nodes of quantised models, in ONNX's own pairs of QuantizeLinear and DequantizeLinear, and in QONNX."""

from typing import Any

import numpy as np

from .._arrays import Array
from ._layers import Quantise, Rescale
from ._network import Network
from ._onnx_axes import Variable
from ._onnx_nodes import NodeReader
from ._onnx_tensors import require

QONNX_ROUNDINGS = {
    b"ROUND": "half_to_even",
    b"HALF_EVEN": "half_to_even",
    b"HALF_UP": "half_from_zero",
    b"HALF_DOWN": "half_to_zero",
    b"FLOOR": "floor",
    b"CEIL": "ceiling",
    b"DOWN": "to_zero",
    b"UP": "from_zero",
}
# By ONNX's number for a type.
INTEGER_TYPES = {2: np.uint8, 3: np.int8, 4: np.uint16, 5: np.int16}


def _rounded(values: Array, low: float, high: float, rounding: str) -> Array:
    """The library rounds weights too, so that there is one rule."""
    flat, piece = np.ravel(values), 1 << 16
    network = Network([Quantise(1, 0, low, high, rounding)], input_shape=piece)
    return network.exact(np.resize(flat, (-(-flat.size // piece), piece))).ravel()[: flat.size].reshape(values.shape)


def _by_axis(x: Any, numbers: Any, axis: int) -> Array:
    require(
        isinstance(numbers, np.ndarray) and numbers.ndim <= 1, "it needs one constant scale, or one for each channel"
    )
    rank = x.rank if isinstance(x, Variable) else x.ndim
    return np.asarray(
        numbers.reshape([1] * (axis % rank) + [-1] + [1] * (rank - 1 - axis % rank))
        if numbers.size > 1
        else numbers.reshape(())
    )


class QuantisedNodeReader(NodeReader):
    """The whole numbers between a QuantizeLinear and its DequantizeLinear get a layer only if others read them."""

    def on_QuantizeLinear(
        self, x: Any, scale: Any, zero: Any = None, *, axis: int = 1, saturate: int = 1, output_dtype: int = 0
    ) -> Any:
        zero = np.zeros((), INTEGER_TYPES.get(output_dtype or 2, float)) if zero is None else self.constant(zero)
        require(zero.dtype in INTEGER_TYPES.values(), "it must give integers of 8 or 16 bits")
        low, high = np.iinfo(zero.dtype).min, np.iinfo(zero.dtype).max
        steps, zeros = (_by_axis(x, numbers, axis).astype(float) for numbers in (scale, zero))
        if not isinstance(x, Variable):
            x, steps, zeros = self.tensors.broadcast(x, steps, zeros)
            whole = _rounded(x / steps, -np.inf, np.inf, "half_to_even") + zeros
            return np.asarray(np.clip(whole, low, high).astype(zero.dtype))
        x, steps, zeros = self.by_channel(x, steps, zeros)
        require(np.all(zeros == zeros[0]), "its channels must share one zero point")
        rounded = self.add_for_each(Quantise(steps, 0, low - zeros[0], high - zeros[0]), x)
        return self.add_for_each(Rescale(1 / steps, zeros), rounded)._replace(is_integer=True)

    def on_DequantizeLinear(self, x: Any, scale: Any, zero: Any = None, *, axis: int = 1) -> Any:
        steps, zeros = (
            _by_axis(x, numbers, axis).astype(float) for numbers in (scale, np.zeros(()) if zero is None else zero)
        )
        if not isinstance(x, Variable):
            require(x.dtype.kind in "iu", "it must take integers")
            x, steps, zeros = self.tensors.broadcast(x, steps, zeros)
            return np.asarray((x - zeros) * steps)
        x, steps, zeros = self.by_channel(x._replace(is_integer=False), steps, zeros)
        before = self.graph.layers.get(x.layer)
        if (
            isinstance(before, Rescale)
            and np.array_equal(before.weights, 1 / steps)
            and np.array_equal(before.bias, zeros)
        ):
            return x._replace(layer=before.inputs[0])
        return self.add_for_each(Rescale(steps, -zeros * steps), x)

    def on_Quant(
        self,
        x: Any,
        scale: Any,
        zero: Any,
        bits: Any,
        *,
        signed: int = 1,
        narrow: int = 0,
        rounding_mode: bytes = b"ROUND",
    ) -> Any:
        require(self.constant(bits).size == 1 and 1 <= bits.item() <= 32, "it needs one width, of up to 32 bits")
        require(rounding_mode.upper() in QONNX_ROUNDINGS, f"its rounding mode {rounding_mode!r} is unknown")
        n_values, rounding = 2.0 ** bits.item(), QONNX_ROUNDINGS[rounding_mode.upper()]
        if signed and n_values == 2:
            require(not self.constant(zero).any(), "with one bit and a sign, its zero point must be 0")
            return self.on_BipolarQuant(x, scale)
        low, high = (narrow - n_values / 2, n_values / 2 - 1) if signed else (0, n_values - 1 - narrow)
        if not isinstance(x, Variable):
            x, steps, zeros = (numbers.astype(float) for numbers in self.tensors.broadcast(x, scale, zero))
            return np.asarray((_rounded(x / steps + zeros, low, high, rounding) - zeros) * steps)
        x, steps, zeros = self.by_channel(x, scale, zero)
        return self.add_for_each(Quantise(steps, zeros, low, high, rounding), x)

    on_IntQuant = on_Quant

    def on_BipolarQuant(self, x: Any, scale: Any) -> Any:
        if not isinstance(x, Variable):
            x, steps = self.tensors.broadcast(x, scale)
            return np.asarray(np.where(x >= 0, 1.0, -1.0) * steps)
        x, steps = self.by_channel(x, scale)
        signs = self.add_for_each(Quantise(2 * steps, 0, -1, 0, "floor"), x)
        return self.add_for_each(Rescale(np.ones_like(steps), steps), signs)
